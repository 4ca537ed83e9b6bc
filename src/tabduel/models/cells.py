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
    ordered = np.sort(values)
    return np.searchsorted(np.unique(ordered[:: max(1, len(values) // count)]), values, "right")


def left_out_gain(cells: np.ndarray, residuals: np.ndarray) -> tuple[float, float]:
    """The share of the residuals' variance that the other rows of their cell explain.

    Also how many standard errors that agreement lies above chance.
    """
    sums, squares = cell_sums(cells, residuals), cell_sums(cells, residuals**2)
    weights = 1 / (np.bincount(cells)[:, None] + SHRINKAGE)
    agreement = (weights * (sums**2 - squares)).sum()
    chance = 2 * (weights**2 * (squares**2 - cell_sums(cells, residuals**4))).sum()
    guesses = (((sums[cells] - residuals) * weights[cells]) ** 2).sum()
    if agreement <= ROUNDING * squares.sum() or chance <= 0:
        return 0.0, 0.0
    return agreement**2 / guesses / squares.sum(), agreement / chance**0.5
