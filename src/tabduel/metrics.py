"""Scores. Each comes with every row's influence on it, from which paired intervals follow."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabduel.errors import InputError, unknown_name

FLOOR = 1e-7  # log loss counts a smaller probability as this one

# A score, and per row a value whose mean varies between samples as the score does.
Measured = tuple[float, np.ndarray]


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    classification: bool
    higher_is_better: bool
    measure: Callable[[np.ndarray, np.ndarray], Measured]

    def score(self, target: np.ndarray, predicted: np.ndarray) -> float:
        """NaN where the metric is undefined, as AUC is with one class."""
        return self.measure(target, predicted)[0]

    def loss(self, score: Any) -> Any:
        """A score, or an array of them, as a distance from perfect."""
        return 1 - score if self.higher_is_better else score

    def loss_influence(self, influence: np.ndarray) -> np.ndarray:
        """Each row's influence on the loss, from that on the score."""
        return -influence if self.higher_is_better else influence


def _mean(per_row: np.ndarray) -> Measured:
    mean = float(per_row.mean(dtype=np.float64))
    return mean, per_row - mean


def true_class_probability(target: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return predicted[np.arange(len(target)), target].astype(np.float64)


def _log_loss(target: np.ndarray, predicted: np.ndarray) -> Measured:
    return _mean(-np.log(true_class_probability(target, predicted).clip(FLOOR)))


def _accuracy(target: np.ndarray, predicted: np.ndarray) -> Measured:
    return _mean((predicted.argmax(axis=1) == target).astype(np.float64))


def _brier(target: np.ndarray, predicted: np.ndarray) -> Measured:
    squared = (predicted**2).sum(axis=1) - 2 * true_class_probability(target, predicted) + 1
    return _mean(squared / 2 if predicted.shape[1] == 2 else squared)


def _one_against_rest(positive: np.ndarray, scores: np.ndarray) -> Measured:
    """AUC, with DeLong's placements: the share of the other class that each row is ranked past."""
    series = pd.Series(scores)
    others_below = (series.rank() - series.groupby(positive).rank()).to_numpy()
    positives, negatives = positive.sum(), (~positive).sum()
    placement = np.where(positive, others_below / negatives, 1 - others_below / positives)
    auc = float(placement[positive].mean())
    return auc, (placement - auc) * len(scores) / np.where(positive, positives, negatives)


def _auc(target: np.ndarray, predicted: np.ndarray) -> Measured:
    present = np.unique(target)
    if len(present) < 2:
        return math.nan, np.full(len(target), np.nan)
    labels = present[1:] if predicted.shape[1] == 2 else present
    each = [_one_against_rest(target == label, predicted[:, label]) for label in labels]
    return float(np.mean([auc for auc, _ in each])), np.mean([rows for _, rows in each], axis=0)


def _rmse(target: np.ndarray, predicted: np.ndarray) -> Measured:
    squared, influence = _mean((predicted - target) ** 2)
    return math.sqrt(squared), influence / (2 * math.sqrt(squared) or 1)


def _mae(target: np.ndarray, predicted: np.ndarray) -> Measured:
    return _mean(np.abs(predicted - target))


def _r2(target: np.ndarray, predicted: np.ndarray) -> Measured:
    if target.min() == target.max():
        return math.nan, np.full(len(target), np.nan)
    error, on_error = _mean((predicted - target) ** 2)
    variance, on_variance = _mean((target - target.mean()) ** 2)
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
