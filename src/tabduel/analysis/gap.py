"""The paired difference between two sets of test predictions, with a 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from tabduel.analysis.metrics import Metric
from tabduel.tables.table import Split

DEFAULT_MARGIN = 0.01


@dataclass(frozen=True)
class Gap:
    """How much better the first is than the second, in the metric's units."""

    scores: tuple[float, float]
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


def paired_gap(
    metric: Metric,
    target: np.ndarray,
    split: Split,
    first: Sequence[np.ndarray],
    second: Sequence[np.ndarray],
    margin: float = DEFAULT_MARGIN,
) -> Gap:
    """Compare per-fold test predictions. `margin` is a share of the better loss."""
    folds, scores, shares = len(split.folds), [], []
    for fold, one, other in zip(split.folds, first, second, strict=True):
        score, influence = metric.measure(target[fold.test], one)
        other_score, other_influence = metric.measure(target[fold.test], other)
        scores.append((score, other_score))
        shares.append((influence - other_influence) / (len(fold.test) * folds))

    # A row tested in several folds, or a group of rows, is one piece of evidence.
    units = np.concatenate([split.units[fold.test] for fold in split.folds])
    totals = np.bincount(np.unique(units, return_inverse=True)[1], np.concatenate(shares))
    row_error = math.sqrt((totals**2).sum() * len(totals) / max(len(totals) - 1, 1))

    losses = metric.loss(np.array(scores))
    leads = losses[:, 1] - losses[:, 0]
    # Repeats reuse the same rows: they steady the spread but add no independent folds.
    fold_error = leads.std(ddof=1) / math.sqrt(folds / split.repeats) if folds > 1 else 0.0
    mean_first, mean_second = np.mean(scores, axis=0).tolist()
    return Gap(
        scores=(mean_first, mean_second),
        difference=float(leads.mean()),
        over_rows=row_error and t_quantile(len(totals)) * row_error,
        over_folds=float(fold_error and t_quantile(folds) * fold_error),
        margin=margin * float(losses.mean(axis=0).min()),
    )
