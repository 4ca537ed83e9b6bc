"""The fixed ensembles of Shwartz-Ziv and Armon, and their subset experiment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from tabduel.metrics import Metric, metrics_for
from tabduel.store.records import Predictions
from tabduel.tables.table import Task

CLASSICAL = ("xgboost", "svm", "catboost")
WITH_XGBOOST = "networks + xgboost"
ORDERS = BY_LOSS, BY_UNCERTAINTY, AT_RANDOM = ("validation loss", "per-row uncertainty", "random")
MOST_SUBSETS = 30  # of one size, for the mean over random choices

Members = Mapping[str, Sequence[Predictions]]  # per model, its best configuration's, by fold


@dataclass(frozen=True)
class Blend:
    line_up: str
    weighted: bool  # by the inverse of each member's validation loss; otherwise uniform
    scores: list[float]  # per fold, on test rows
    weights: dict[str, float]  # the mean over folds

    @property
    def name(self) -> str:
        return f"{self.line_up} ({'weighted' if self.weighted else 'uniform'})"

    @property
    def score(self) -> float:
        return float(np.mean(self.scores))


def line_ups(families: Mapping[str, str]) -> dict[str, list[str]]:
    """The ensembles that these models can make, each of at least two."""
    networks = [model for model, family in families.items() if family == "networks"]
    named = {"networks": networks}
    if "xgboost" in families:
        named[WITH_XGBOOST] = [*networks, "xgboost"]
    if set(CLASSICAL) <= set(families):
        named["classical"] = list(CLASSICAL)
    if all(set(models) != set(families) for models in named.values()):
        named["all models"] = list(families)
    return {name: models for name, models in named.items() if len(models) > 1}


def _score(task: Task, metric: Metric, rows: np.ndarray, predicted: np.ndarray) -> float:
    return metric.score(task.table.target[rows], predicted, task.table.weights_at(rows))


def _folds(task: Task, members: Members) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Per fold: each member's validation log loss or RMSE, their test predictions, those rows."""
    loss = metrics_for(bool(task.table.schema.classes))[0]
    for fold, *predictions in zip(task.split.folds, *members.values(), strict=True):
        losses = [_score(task, loss, fold.validation, each.validation) for each in predictions]
        yield np.array(losses), np.stack([each.test for each in predictions]), fold.test


def blends(
    task: Task, metric: Metric, members: Members, families: Mapping[str, str]
) -> list[Blend]:
    found = []
    for line_up, models in line_ups({model: families[model] for model in members}).items():
        folds = list(_folds(task, {model: members[model] for model in models}))
        for weighted in (True, False):
            scores, weights = [], []
            for losses, predicted, tested in folds:
                merit = 1 / losses.clip(1e-12) if weighted else np.ones(len(models))
                weights.append(merit / merit.sum())
                scores.append(_score(task, metric, tested, np.tensordot(weights[-1], predicted, 1)))
            mean = dict(zip(models, np.mean(weights, axis=0).tolist(), strict=True))
            found.append(Blend(line_up, weighted, scores, mean))
    return found


def subset_curves(task: Task, metric: Metric, members: Members) -> pd.DataFrame:
    """The test `score` of a uniform ensemble of each `size`, for each `order` of adding members."""
    random, rows = np.random.default_rng(0), []
    for losses, predicted, tested in _folds(task, members):
        orders = {BY_LOSS: predicted[np.argsort(losses, kind="stable")]}
        if metric.classification:  # a regression model states no uncertainty
            surest = special.entr(predicted).sum(axis=2).argsort(axis=0, kind="stable")
            orders[BY_UNCERTAINTY] = np.take_along_axis(predicted, surest[..., None], 0)
        for size in range(1, len(predicted) + 1):
            for order, ranked in orders.items():
                rows.append((order, size, _score(task, metric, tested, ranked[:size].mean(axis=0))))
            subsets = np.array(list(combinations(range(len(predicted)), size)))
            for subset in random.permutation(subsets)[:MOST_SUBSETS]:
                rows.append(
                    (AT_RANDOM, size, _score(task, metric, tested, predicted[subset].mean(axis=0)))
                )
    table = pd.DataFrame(rows, columns=["order", "size", "score"])
    return table.groupby(["order", "size"], as_index=False).mean()
