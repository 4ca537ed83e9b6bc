"""Scores. Each comes with every row's influence on it, from which paired intervals follow."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tabduel.errors import InputError, unknown_name

FLOOR = 1e-7  # log loss counts a smaller probability as this one

# A score, and per row a value whose mean varies between samples as the score does.
Measured = tuple[float, np.ndarray]
RowWeights = np.ndarray | None  # a row of weight 2 counts as that row given twice


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    classification: bool
    higher_is_better: bool
    formula: Callable[[np.ndarray, np.ndarray, RowWeights], Measured]

    def measure(
        self, target: np.ndarray, predicted: np.ndarray, weight: RowWeights = None
    ) -> Measured:
        return self.formula(target, predicted, weight)

    def score(self, target: np.ndarray, predicted: np.ndarray, weight: RowWeights = None) -> float:
        """NaN where the metric is undefined, as AUC is with one class."""
        return self.measure(target, predicted, weight)[0]

    def loss(self, score: Any) -> Any:
        """A score, or an array of them, as a distance from perfect."""
        return 1 - score if self.higher_is_better else score

    def loss_influence(self, influence: np.ndarray) -> np.ndarray:
        """Each row's influence on the loss, from that on the score."""
        return -influence if self.higher_is_better else influence


def mean_with_influence(per_row: np.ndarray, weight: RowWeights) -> Measured:
    if weight is None:
        mean = float(per_row.mean(dtype=np.float64))
        return mean, per_row - mean
    mean = float(np.average(per_row, weights=weight))
    return mean, (per_row - mean) * (weight / weight.mean())


def true_class_probability(target: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return predicted[np.arange(len(target)), target].astype(np.float64)


def _log_loss(target: np.ndarray, predicted: np.ndarray, weight: RowWeights) -> Measured:
    return mean_with_influence(
        -np.log(true_class_probability(target, predicted).clip(FLOOR)), weight
    )


def _accuracy(target: np.ndarray, predicted: np.ndarray, weight: RowWeights) -> Measured:
    return mean_with_influence((predicted.argmax(axis=1) == target).astype(np.float64), weight)


def _brier(target: np.ndarray, predicted: np.ndarray, weight: RowWeights) -> Measured:
    squared = (predicted**2).sum(axis=1) - 2 * true_class_probability(target, predicted) + 1
    return mean_with_influence(squared / 2 if predicted.shape[1] == 2 else squared, weight)


def _one_against_rest(positive: np.ndarray, scores: np.ndarray, weight: np.ndarray) -> Measured:
    """AUC, with DeLong's placements: the share of the other class that each row is ranked past."""
    rank = np.unique(scores, return_inverse=True)[1]
    tied = [np.bincount(rank, weight * side) for side in (positive, ~positive)]
    positives, negatives = (each.sum() for each in tied)
    positives_below, negatives_below = ((each.cumsum() - each / 2)[rank] for each in tied)
    placement = np.where(positive, negatives_below / negatives, 1 - positives_below / positives)
    auc = float(np.average(placement[positive], weights=weight[positive]))
    return auc, (placement - auc) * weight * len(scores) / np.where(positive, positives, negatives)


def _auc(target: np.ndarray, predicted: np.ndarray, weight: RowWeights) -> Measured:
    present = np.unique(target)
    if len(present) < 2:
        return math.nan, np.full(len(target), np.nan)
    labels = present[1:] if predicted.shape[1] == 2 else present
    weight = np.ones(len(target)) if weight is None else weight
    each = [_one_against_rest(target == label, predicted[:, label], weight) for label in labels]
    return float(np.mean([auc for auc, _ in each])), np.mean([rows for _, rows in each], axis=0)


def _rmse(target: np.ndarray, predicted: np.ndarray, weight: RowWeights) -> Measured:
    squared, influence = mean_with_influence((predicted - target) ** 2, weight)
    return math.sqrt(squared), influence / (2 * math.sqrt(squared) or 1)


def _mae(target: np.ndarray, predicted: np.ndarray, weight: RowWeights) -> Measured:
    return mean_with_influence(np.abs(predicted - target), weight)


def _r2(target: np.ndarray, predicted: np.ndarray, weight: RowWeights) -> Measured:
    if target.min() == target.max():
        return math.nan, np.full(len(target), np.nan)
    error, on_error = mean_with_influence((predicted - target) ** 2, weight)
    centred = target - np.average(target, weights=weight)
    variance, on_variance = mean_with_influence(centred**2, weight)
    return 1 - error / variance, (error * on_variance / variance - on_error) / variance


METRICS = {
    metric.name: metric
    for metric in (
        Metric("log_loss", "log loss", True, False, _log_loss),
        Metric("accuracy", "accuracy", True, True, _accuracy),
        Metric("auc", "AUC", True, True, _auc),
        Metric("brier", "Brier score", True, False, _brier),
        Metric("rmse", "RMSE", False, False, _rmse),
        Metric("mae", "MAE", False, False, _mae),
        Metric("r2", "R²", False, True, _r2),
    )
}


def metrics_for(classification: bool) -> list[Metric]:
    """The metrics of a kind of problem, the default first."""
    return [metric for metric in METRICS.values() if metric.classification == classification]


def choose_metric(name: str | None, classification: bool) -> Metric:
    suitable = metrics_for(classification)
    if name is None:
        return suitable[0]
    metric = METRICS.get(name.lower().replace("-", "_"))
    if metric is None:
        raise unknown_name("metric", name, [each.name for each in suitable])
    if metric not in suitable:
        problem = "classification" if classification else "regression"
        raise InputError(
            f"The metric {metric.name} does not suit a {problem} target; choose from "
            f"{', '.join(each.name for each in suitable)}, or set --problem."
        )
    return metric
