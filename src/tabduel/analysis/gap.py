"""The paired difference between two sets of test predictions, with a 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from tabduel.metrics import Metric, RowWeights
from tabduel.store.state import DEFAULT_MARGIN
from tabduel.tables.table import Split

# A test row also trains the other folds' models, so it moves the mean by more than its own loss.
REUSED_ROWS = 1.4
# Training sets overlap, so more folds never average this share of their variance away (Nadeau and
# Bengio, 2003). Against given test rows the sets overlap most, and no test row varies with them.
OVERLAP, OVERLAP_WITH_FIXED_TEST = 0.1, 2.5


@dataclass(frozen=True)
class Gap:
    """How much better the first is than the second, in the metric's units."""

    difference: float
    reach: float  # half the width of the interval
    margin: float  # a difference below this is too small to matter
    over_rows: float = 0.0  # the reach from the choice of test rows alone

    @property
    def interval(self) -> tuple[float, float]:
        return self.difference - self.reach, self.difference + self.reach

    @property
    def outcome(self) -> str:
        """One of "tie", "first", "second" and "undecided"."""
        low, high = self.interval
        if -self.margin <= low and high <= self.margin:
            return "tie"
        return "first" if low > 0 else "second" if high < 0 else "undecided"

    def chances(self) -> tuple[float, float, float]:
        """That the first leads by more than the margin, that the second does, and that neither.

        They are areas under the normal curve that has this interval.
        """
        error = self.reach / special.ndtri(0.975)
        beyond = (self.difference - self.margin, -self.difference - self.margin)
        first, second = (float(special.ndtr(x / error) if error else x > 0) for x in beyond)
        return first, second, max(0.0, 1 - first - second)


def t_quantile(samples: int) -> float:
    return float(special.stdtrit(samples - 1, 0.975)) if samples > 1 else math.inf


def _reach(variance: float, samples: int) -> float:
    return t_quantile(samples) * math.sqrt(variance) if variance > 0 else 0.0


Terms = Sequence[tuple[float, Sequence[np.ndarray]]]  # coefficients, with per-fold predictions


class Contrast(NamedTuple):
    value: float
    reach: float
    over_rows: float


def _tested(
    target: np.ndarray, split: Split, weight: RowWeights
) -> list[tuple[np.ndarray, RowWeights]]:
    return [(target[f.test], None if weight is None else weight[f.test]) for f in split.folds]


def loss_contrast(
    metric: Metric, target: np.ndarray, split: Split, terms: Terms, weight: RowWeights = None
) -> Contrast:
    """A weighted sum of test losses, with an interval for test rows and training alike."""
    by_fold, influences, tested = [], [], _tested(target, split, weight)
    for number, (truth, own) in enumerate(tested):
        measured = [(c, *metric.measure(truth, each[number], own)) for c, each in terms]
        by_fold.append(sum(c * metric.loss(score) for c, score, _ in measured))
        influences.append(sum(c * metric.loss_influence(rows) for c, _, rows in measured))
    values, folds = np.array(by_fold), len(by_fold)

    # A row tested in several folds, or a group of rows, is one piece of evidence: a unit.
    totals, squares = np.zeros(split.units.max() + 1), np.zeros(())
    for fold, (_, own), influence, offset in zip(
        split.folds, tested, influences, values - values.mean(), strict=True
    ):
        relative = 1 if own is None else own / own.mean()
        rows = influence if split.folds_are_units else influence + offset * relative
        shares = np.bincount(split.units[fold.test], rows, len(totals)) / len(fold.test)
        totals, squares = totals + shares / folds, squares + shares @ shares
    units = len(np.unique(np.concatenate([split.units[fold.test] for fold in split.folds])))
    from_rows = totals @ totals * units / max(units - 1, 1)
    over_rows = _reach(from_rows, units)
    if split.folds_are_units:  # repeats steady their spread, but add no evidence
        over_folds = _reach(values.var() / (folds / split.repeats - 1), min(folds, units))
        return Contrast(float(values.mean()), max(over_rows, over_folds), over_rows)

    # Whatever their test rows do not explain of the folds' spread is the noise of training.
    from_training, overlap = values.var(ddof=1), OVERLAP_WITH_FIXED_TEST
    if not split.fixed_test:
        from_training -= (squares - folds * totals @ totals) / (folds - 1)
        over_rows, overlap = over_rows * math.sqrt(REUSED_ROWS), OVERLAP
    over_training = _reach(from_training * (1 / folds + overlap), folds)
    return Contrast(float(values.mean()), math.hypot(over_rows, over_training), over_rows)


def mean_loss(
    metric: Metric,
    target: np.ndarray,
    split: Split,
    each: Sequence[np.ndarray],
    weight: RowWeights = None,
) -> float:
    folds = zip(_tested(target, split, weight), each, strict=True)
    return float(metric.loss(np.mean([metric.score(y, guess, own) for (y, own), guess in folds])))


def paired_gap(
    metric: Metric,
    target: np.ndarray,
    split: Split,
    first: Sequence[np.ndarray],
    second: Sequence[np.ndarray],
    margin: float = DEFAULT_MARGIN,
    weight: RowWeights = None,
) -> Gap:
    """Compare per-fold test predictions. `margin` is a share of the better loss."""
    better = min(mean_loss(metric, target, split, each, weight) for each in (first, second))
    contrast = loss_contrast(metric, target, split, [(-1, first), (1, second)], weight)
    return Gap(contrast.value, contrast.reach, margin * better, contrast.over_rows)
