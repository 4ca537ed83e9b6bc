"""How much the mean of a cell of rows says about each of them."""

import numpy as np

ROUNDING = 1e-6
SHRINKAGE = 10  # rows at the overall mean, that every cell's mean starts from


def as_outputs(target: np.ndarray, classes: int) -> np.ndarray:
    """Rows × outputs: the target itself, or marks for its classes. Two classes need only one."""
    return np.eye(classes)[target][:, int(classes == 2) :] if classes else target[:, None]


def cell_sums(cells: np.ndarray, values: np.ndarray, count: int = 0) -> np.ndarray:
    """Cells × outputs."""
    return np.column_stack([np.bincount(cells, each, count) for each in values.T])


def quantile_cells(values: np.ndarray, count: int) -> np.ndarray:
    """About `count` cells of equal size. Equal values share one, as do missing ones."""
    order, cells = values.argsort(), np.empty(len(values), np.intp)
    ordered = values[order]
    starts = ordered.searchsorted(np.unique(ordered[:: max(1, len(values) // count)]))
    cells[order] = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(values)))
    return cells


def left_out_gain(cells: np.ndarray, residuals: np.ndarray) -> tuple[float, float]:
    """The share of the residuals' variance that the other rows of their cell explain.

    Also how many standard errors that agreement lies above chance.
    """
    squared, counts = residuals**2, np.bincount(cells)[:, None]
    sums, squares = cell_sums(cells, residuals), cell_sums(cells, squared)
    weights = 1 / (counts + SHRINKAGE)
    agreement = (weights * (sums**2 - squares)).sum()
    chance = 2 * (weights**2 * (squares**2 - cell_sums(cells, squared**2))).sum()
    guesses = (weights**2 * ((counts - 2) * sums**2 + squares)).sum()  # their sum of squares
    if agreement <= ROUNDING * squares.sum() or chance <= 0:
        return 0.0, 0.0
    return agreement**2 / guesses / squares.sum(), agreement / chance**0.5
