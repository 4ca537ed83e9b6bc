"""The paired difference between two sets of test predictions, with a 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from tabduel.metrics import Metric
from tabduel.store.state import DEFAULT_MARGIN
from tabduel.tables.table import Split


@dataclass(frozen=True)
class Gap:
    """How much better the first is than the second, in the metric's units."""

    difference: float
    over_rows: float  # half the width of the interval over rows or groups
    over_folds: float  # likewise over folds or seeds
    margin: float  # a difference below this is too small to matter

    @property
    def interval(self) -> tuple[float, float]:
        reach = max(self.over_rows, self.over_folds)
        return self.difference - reach, self.difference + reach

    @property
    def outcome(self) -> str:
        """One of "tie", "first", "second" and "undecided"."""
        low, high = self.interval
        if -self.margin <= low and high <= self.margin:
            return "tie"
        return "first" if low > 0 else "second" if high < 0 else "undecided"


def t_quantile(samples: int) -> float:
    return float(special.stdtrit(samples - 1, 0.975)) if samples > 1 else math.inf


Terms = Sequence[tuple[float, Sequence[np.ndarray]]]  # coefficients, with per-fold predictions


def loss_contrast(
    metric: Metric, target: np.ndarray, split: Split, terms: Terms
) -> tuple[float, float, float]:
    """A weighted sum of test losses, and its interval's half widths over rows and over folds."""
    folds, values, shares = len(split.folds), [], []
    for number, fold in enumerate(split.folds):
        measured = [(c, *metric.measure(target[fold.test], each[number])) for c, each in terms]
        values.append(sum(c * metric.loss(score) for c, score, _ in measured))
        shares.append(sum(c * influence for c, _, influence in measured) / (len(fold.test) * folds))

    # A row tested in several folds, or a group of rows, is one piece of evidence.
    units = np.concatenate([split.units[fold.test] for fold in split.folds])
    totals = np.bincount(np.unique(units, return_inverse=True)[1], np.concatenate(shares))
    row_error = math.sqrt((totals**2).sum() * len(totals) / max(len(totals) - 1, 1))
    # Repeats reuse the same rows: they steady the spread but add no independent folds.
    independent = folds / split.repeats
    fold_error = math.sqrt(np.var(values) / (independent - 1))
    over_rows = row_error and t_quantile(len(totals)) * row_error
    over_folds = fold_error and t_quantile(min(folds, len(totals))) * fold_error
    return float(np.mean(values)), over_rows, over_folds


def mean_loss(
    metric: Metric, target: np.ndarray, split: Split, each: Sequence[np.ndarray]
) -> float:
    scores = map(metric.score, (target[fold.test] for fold in split.folds), each)
    return float(metric.loss(np.mean(list(scores))))


def paired_gap(
    metric: Metric,
    target: np.ndarray,
    split: Split,
    first: Sequence[np.ndarray],
    second: Sequence[np.ndarray],
    margin: float = DEFAULT_MARGIN,
) -> Gap:
    """Compare per-fold test predictions. `margin` is a share of the better loss."""
    better = min(mean_loss(metric, target, split, each) for each in (first, second))
    return Gap(*loss_contrast(metric, target, split, [(-1, first), (1, second)]), margin * better)
