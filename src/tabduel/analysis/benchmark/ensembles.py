"""Each task's fixed ensembles, from the stored predictions of every model's best run."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import pandas as pd

from tabduel.analysis.benchmark.runs import RUN
from tabduel.analysis.blends import WITH_XGBOOST, blends, line_ups, subset_curves
from tabduel.papers.scoring import Scoring
from tabduel.store.records import AS_IS, Key
from tabduel.store.results import Results

COLUMNS = ["task", "model", "weighted", "test", "error", "test_loss", "weights"]


@dataclass(frozen=True)
class Ensembles:
    scores: pd.DataFrame  # by task and `model`, which names the ensemble
    subsets: pd.DataFrame  # by task, order and size
    members: list[str]

    @classmethod
    def of(cls, results: Results, scoring: Scoring, runs: pd.DataFrame) -> Self:
        kept = Counter(key.trial for key in results.predicted)
        keys = runs[RUN].itertuples(index=False, name=None)
        runs = runs[runs.folds == [kept[key] for key in keys]]
        best = runs.loc[runs.groupby(["task", "model"]).validation_loss.idxmin()]
        # An ensemble has the same members on every task, so a model that lacks one stays out.
        best = best[best.groupby("model").task.transform("size") == best.task.nunique()]
        families = dict(zip(best.model, best.family, strict=True))
        growing = line_ups(families).get(WITH_XGBOOST, list(families))
        rows, subsets = [], []
        for task in results.tasks.values() if len(families) > 1 else ():
            metric, folds = scoring.metric(task), range(len(task.split.folds))
            members = {
                run.model: [
                    results.predictions(Key(task.name, AS_IS, run.model, run.config, fold))
                    for fold in folds
                ]
                for run in best[best.task == task.name].itertuples()
            }
            if not members:
                continue
            for each in blends(task, metric, members, families):
                figures = each.score, pd.Series(each.scores).sem(), metric.loss(each.score)
                rows.append((task.name, each.name, each.weighted, *figures, each.weights))
            curves = subset_curves(task, metric, {model: members[model] for model in growing})
            subsets.append(curves.assign(task=task.name))
        return cls(
            pd.DataFrame(rows, columns=COLUMNS),
            pd.concat(subsets) if subsets else pd.DataFrame(),
            list(families),
        )
