"""Ranks for a column whose distinct numbers a learner would take for equal.

Learners work in float32, which holds 7 digits: too few for barcodes, for timestamps, or beside a
far outlier. Fitted ranks are two rows, values and their ranks, between which they interpolate.
"""

import numpy as np

from tabduel.models import scaling

RESOLUTION = 1e-7  # scikit-learn's trees do not split values that are closer than this
KNOTS = 1000  # evenly spaced; more are added where values crowd
CHANCE_ROWS = 16  # the most rows that become equal by chance in a column of measurements
MANY_VALUES = 100_000  # beyond this, keeping chance neighbours apart would store the whole column
BLOCK_CELLS = 2**20


def fit(
    numbers: np.ndarray, knots: np.ndarray, scale: scaling.Scale, exact: np.ndarray
) -> dict[int, np.ndarray]:
    """Ranks for each column that loses values when scaled. `exact` marks those with no noise."""
    fitted, step = {}, max(1, BLOCK_CELLS // len(numbers))
    for start in range(0, numbers.shape[1], step):
        block = slice(start, start + step)
        ordered = np.sort(numbers[:, block], axis=0)
        scaled = scaling.apply(ordered, knots[:, block], scale).astype(np.float32)
        merged = (ordered[1:] > ordered[:-1]) & (np.diff(scaled, axis=0) <= RESOLUTION)
        for column in np.flatnonzero(merged.any(axis=0)).tolist():
            known = ordered[~np.isnan(ordered[:, column]), column]
            values, firsts, counts = np.unique(known, return_index=True, return_counts=True)
            close, tolerated = merged[firsts[1:] - 1, column], 0
            if len(values) > MANY_VALUES:
                tolerated = CHANCE_ROWS
            elif not (exact[start + column] or (values == values.round()).all()):
                tolerated = min(CHANCE_ROWS, len(values) // 100)
                close &= np.diff(values) > 2 * np.spacing(np.abs(values[1:]))  # 0.1 + 0.2 is 0.3
            if _crowded(close, counts, tolerated).any():
                fitted[start + column] = _ranks(values, counts, tolerated)
    return fitted


def _crowded(close: np.ndarray, counts: np.ndarray, tolerated: int) -> np.ndarray:
    """The values in runs of `close` neighbours that together hold more than `tolerated` rows."""
    run = np.cumsum(np.r_[0, ~close])
    return ((np.bincount(run) > 1) & (np.bincount(run, counts) > tolerated))[run]


def _ranks(values: np.ndarray, counts: np.ndarray, tolerated: int) -> np.ndarray:
    ranks, kept = np.arange(len(values), dtype=np.float64), np.zeros(len(values), bool)
    least_step = min(0.5, 2.5 * RESOLUTION * counts.sum())  # that survives any scale in float32
    added = np.linspace(0, len(values) - 1, KNOTS).round().astype(int)
    while len(added):
        kept[added] = True
        fitted = np.stack([values[kept], ranks[kept]])
        close = np.diff(apply(values, fitted)) < least_step
        added = np.flatnonzero(_crowded(close, counts, tolerated) & ~kept)
    return fitted


def apply(values: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    return np.interp(values, fitted[0], fitted[1])


def invert(ranks: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    return np.interp(ranks, fitted[1], fitted[0])
