"""Everything that `benchmark` has to say, worked out from a run's results."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tabduel.analysis.benchmark import curves
from tabduel.analysis.benchmark.across import Across
from tabduel.analysis.benchmark.ensembles import Ensembles
from tabduel.analysis.benchmark.importance import hyperparameter_importance
from tabduel.analysis.benchmark.runs import averaged_runs, with_normalised
from tabduel.analysis.benchmark.verdict import verdict_over_tasks
from tabduel.analysis.verdict import Verdict
from tabduel.analysis.why.answer import Answer
from tabduel.analysis.why.many_tasks import answer_for_tasks
from tabduel.papers import PAPERS, Paper
from tabduel.store.records import AS_IS
from tabduel.store.results import Results
from tabduel.store.spec import BenchmarkSpec
from tabduel.store.state import Effort
from tabduel.tables.table import Task


@dataclass(frozen=True)
class Entry:
    """Normalised test scores, averaged over tasks. None unless every task has one."""

    model: str
    family: str
    default: float | None
    tuned: float | None
    trials: int  # on the task where it had fewest
    tasks: int
    search_seconds: float


@dataclass(frozen=True)
class Benchmark:
    spec: BenchmarkSpec
    budget: Effort
    paper: Paper
    tasks: list[Task]  # without their features
    absent: list[str]  # the catalogue's tasks that the data folder lacked
    earlier: list[str]  # the tasks that the latest command did not name
    runs: pd.DataFrame
    best_runs: pd.DataFrame  # per task and model, the best on validation
    verdict: Verdict
    suite_verdicts: dict[str, Verdict]
    leaderboard: list[Entry]
    curves: pd.DataFrame  # by suite, model and iteration
    time_curves: pd.DataFrame
    task_curves: pd.DataFrame  # raw scores, by task, model and iteration
    left_out: dict[str, list[str]]  # per suite, the models that lack one of its tasks
    importance: pd.DataFrame
    ensembles: Ensembles
    ranked: pd.DataFrame  # the best runs, and on request the weighted ensembles
    across: Across | None
    fits: pd.DataFrame
    versions: dict[str, list[str]]
    why: Answer | None
    display_names: dict[str, str]  # for every model in `fits`; most are the model's own name

    @classmethod
    def of(cls, results: Results[BenchmarkSpec]) -> Self:
        state, paper, every_view = results.state, PAPERS[results.spec.paper], averaged_runs(results)
        runs = every_view[every_view.view == AS_IS]
        if runs.empty:
            raise results.no_result()
        runs = with_normalised(runs, paper.scoring)
        ensembles = Ensembles.of(results, paper.scoring, runs)
        best = runs.loc[runs.groupby(["task", "model"]).validation_loss.idxmin()]
        ranked = best
        if state.rank_ensembles:
            ranked = pd.concat([best, ensembles.scores.query("weighted == True")])
        reach = runs.groupby(["suite", "model"]).task.nunique().unstack(fill_value=0)
        whole = reach.eq(runs.groupby("suite").task.nunique(), axis=0)
        return cls(
            spec=results.spec,
            budget=state.search_effort,
            paper=paper,
            tasks=list(results.tasks.values()),
            absent=[name for name in state.absent if name not in results.tasks],
            earlier=list(state.earlier),
            runs=runs,
            best_runs=best,
            verdict=verdict_over_tasks(runs),
            suite_verdicts={
                suite: verdict_over_tasks(each) for suite, each in runs.groupby("suite")
            },
            leaderboard=_leaderboard(runs, best),
            curves=_suite_curves(runs, curves.by_iteration),
            time_curves=_suite_curves(runs, curves.by_time),
            task_curves=_task_curves(runs),
            left_out={
                suite: list(row.index[~row]) for suite, row in whole.iterrows() if not row.all()
            },
            importance=hyperparameter_importance(runs),
            ensembles=ensembles,
            ranked=ranked,
            across=Across.of(runs, ranked),
            fits=results.fits_of(AS_IS),
            versions=results.versions,
            why=answer_for_tasks(every_view, state.probes) if state.probes else None,
            display_names=results.display_names,
        )


def _suite_curves(runs: pd.DataFrame, draw: Callable[..., pd.DataFrame]) -> pd.DataFrame:
    """A mean over other tasks would not be comparable, so a model needs all of a suite's."""
    tables = [
        draw(tasks, np.random.default_rng(0)).assign(suite=suite, model=model)
        for suite, each in runs.groupby("suite")
        for model, tasks in curves.searches(each).items()
        if len(tasks) == each.task.nunique()
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _task_curves(runs: pd.DataFrame) -> pd.DataFrame:
    floored = runs.assign(raw=runs.test.clip(lower=0))  # R² has no lower bound
    tables = [
        pd.DataFrame({"task": task, "model": model, "score": search.exact(search.length)})
        for model, tasks in curves.searches(floored, "raw").items()
        for task, search in tasks.items()
    ]
    table = pd.concat(tables)
    return table.assign(iteration=table.index + 1).reset_index(drop=True)


def _leaderboard(runs: pd.DataFrame, best: pd.DataFrame) -> list[Entry]:
    def mean(rows: pd.DataFrame) -> float | None:
        return float(rows.score.mean()) if len(rows) == runs.task.nunique() else None

    entries = [
        Entry(
            model=model,
            family=each.family.iloc[0],
            default=mean(each[each.config == 0]),
            tuned=mean(best[best.model == model]),
            trials=int(each.groupby("task").size().min()),
            tasks=each.task.nunique(),
            search_seconds=float((each.seconds * each.folds).sum()),
        )
        for model, each in runs.groupby("model")
    ]
    return sorted(entries, key=lambda entry: np.inf if entry.tuned is None else -entry.tuned)
