"""Differences, sums, products and ratios of the strongest numeric columns."""

from itertools import combinations

import numpy as np

from tabduel.models import scaling
from tabduel.models.cells import left_out_gain, quantile_cells
from tabduel.models.derived.scout import Scout

SUM, PRODUCT, RATIO = range(3)
STRONGEST, MOST_KEPT = 8, 16
MOST_ROWS, CELLS = 5000, 16  # that a formula is judged on


def apply(formulas: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """A formula is a row of operation, two columns, and a factor on the second."""
    operation, first, second = formulas[:, :3].T.astype(int)
    left, right = numbers[:, first].astype(np.float64), numbers[:, second] * formulas[:, 3]
    with np.errstate(all="ignore"):
        return np.choose(operation, [left + right, left * right, left / right])


def choose(scout: Scout) -> np.ndarray:
    """The formulas that explain most of the scout's residuals."""
    numbers, residuals = scout.judges.inputs.numeric[:MOST_ROWS], scout.residuals[:MOST_ROWS]
    ranked = np.argsort(-scout.strength[: numbers.shape[1]], kind="stable")[: 4 * STRONGEST]
    columns = [at for at in ranked if len(np.unique(numbers[:, at])) > 3][:STRONGEST]
    low, high = scaling.quantiles(numbers[:, columns], np.array([0.02, 0.98]))
    spread = dict(zip(columns, np.where(high > low, high - low, 1), strict=True))
    best = []
    for pair in combinations(columns, 2):
        alike = spread[pair[0]] / spread[pair[1]]  # the factor that gives both one spread
        options = [(SUM, -1), (SUM, -alike), (SUM, alike), (PRODUCT, 1), (RATIO, 1)]
        formulas = np.array([(operation, *pair, factor) for operation, factor in options], float)
        scores = [
            left_out_gain(quantile_cells(values, CELLS), residuals)[1]
            for values in apply(formulas, numbers).T
        ]
        best += [(scores[at], formulas[at]) for at in np.argsort(scores)[-2:] if scores[at] > 0]
    kept = sorted(best, key=lambda each: -each[0])[:MOST_KEPT]
    return np.array([formula for _, formula in kept]).reshape(-1, 4)
