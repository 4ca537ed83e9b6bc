"""The probes on a benchmark: costs in points, and the paper's normalised figures."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tabduel.analysis.benchmark.curves import searches
from tabduel.analysis.why.answer import Answer, has_other_basis, measure
from tabduel.analysis.why.probe_scores import READ_AT, USUALLY_READ_AT, ManyTasks
from tabduel.papers import GRINSZTAJN
from tabduel.store.records import AS_IS
from tabduel.store.state import ProbePlan

SHUFFLES = 30
SMALL = 0.002  # of accuracy or R²


def answer_for_tasks(runs: pd.DataFrame, plan: ProbePlan) -> Answer | None:
    """`runs` holds every view's."""
    if not runs.model[runs.view == "control"].isin(plan.models).any():
        return None
    scores = ManyTasks(runs, plan)
    if scores.table.empty:
        return None
    control = runs[(runs.view == "control") & runs.model.isin(plan.models)]
    merit = (
        control.groupby(["model", "family", "task"]).validation.max().groupby(["model", "family"])
    )
    order = merit.agg(["size", "mean"]).sort_values(["size", "mean"], ascending=False)
    answer = measure(scores, plan, dict(order.index.tolist()), SMALL)
    whole = scores.runs.merge(scores.table[["probe", "task"]].drop_duplicates())
    tables = [
        _normalised(probe, each)
        for probe, each in whole.groupby("probe")
        if probe != "removed_only"
    ]
    searched = runs[runs.view == AS_IS]
    return replace(
        answer,
        retuned=bool(whole.config.any()),
        outdated=has_other_basis(plan, searched.model.unique().tolist())
        or not set(searched.task) <= plan.tasks.keys(),
        normalised=pd.concat([*tables, *_kept_and_removed(whole)]),
    )


def _normalised(probe: str, runs: pd.DataFrame) -> pd.DataFrame:
    """One pool per task, over models and levels: a pool per level would hide the drop."""
    score = GRINSZTAJN.scoring.normalised(runs)
    return _spread(probe, runs.assign(score=score), READ_AT.get(probe, USUALLY_READ_AT))


def _kept_and_removed(runs: pd.DataFrame) -> list[pd.DataFrame]:
    """Trees on the kept and on the removed columns, from chance at 0 to the best run at 1."""
    removed = runs[runs.probe == "removed_only"]
    kept = runs[
        (runs.probe == "removal") & runs.model.isin(removed.model) & runs.task.isin(removed.task)
    ]
    both = pd.concat([kept, removed[removed.task.isin(kept.task)]], ignore_index=True)
    chance = np.where(both.classification, 0.5, 0)
    best = both.groupby("task").test.transform("max")
    both = both.assign(score=(both.test - chance) / (best - chance))[best > chance]
    names = {"removal": "kept", "removed_only": "removed"}
    return [_spread(names[probe], each, USUALLY_READ_AT) for probe, each in both.groupby("probe")]


def _spread(probe: str, runs: pd.DataFrame, step: int) -> pd.DataFrame:
    """The mean over tasks at `step`, and its range over shuffles of the search order."""
    random, rows = np.random.default_rng(0), []
    for level, each in runs.groupby("level"):
        for model, tasks in searches(each).items():
            curves = [search.shuffled(random, step, SHUFFLES)[:, -1] for search in tasks.values()]
            means = np.mean(curves, axis=0)
            rows.append((probe, level, model, means.mean(), means.min(), means.max(), len(tasks)))
    return pd.DataFrame(rows, columns=["probe", "level", "model", "mean", "min", "max", "tasks"])
