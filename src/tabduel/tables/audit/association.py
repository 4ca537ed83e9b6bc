"""How much one column says about the target, without fitting a model."""

import numpy as np
import pandas as pd

from tabduel.tables.splits.sampling import stratified_sample
from tabduel.tables.table import Table

SAMPLE_ROWS = 20_000


def shuffled_sample(
    table: Table, rows: np.ndarray, size: int = SAMPLE_ROWS
) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their targets; a quantity as ranks, so that a few huge values don't decide."""
    rng = np.random.default_rng(0)
    if table.schema.classes:
        rows = rng.permutation(rows[stratified_sample(table.target[rows], size, rng)])
        return rows, table.target[rows]
    rows = rng.permutation(rows)[:size]
    return rows, pd.Series(table.target[rows]).rank().to_numpy()


def as_numbers(column: pd.Series) -> np.ndarray:
    """Floats, with NaN for missing values. Dates are days; levels and texts get arbitrary codes."""
    if column.dtype.kind == "f":
        return column.to_numpy()
    if column.dtype.kind == "M":
        return (column.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    codes = column.cat.codes.to_numpy() if column.dtype == "category" else pd.factorize(column)[0]
    return np.where(codes < 0, np.nan, codes.astype(np.float64))


def is_measured(column: pd.Series) -> bool:
    """Do its values have an order, as numbers and dates do?"""
    return column.dtype.kind in "fM"


def disagreement(one: np.ndarray, other: np.ndarray, classify: bool) -> np.ndarray:
    """For each pair: whether its classes differ, or its squared difference."""
    return one != other if classify else (one - other) ** 2


def spread(target: np.ndarray, classify: bool) -> float:
    """The mean disagreement between two rows drawn at random."""
    if classify:
        shares = np.bincount(target) / len(target)
        return float(1 - shares @ shares)
    return float(2 * target.var())


def explained(values: np.ndarray, target: np.ndarray, classify: bool) -> float:
    """The share of the target's variation that the best model of these values would explain.

    Sorted by the values, neighbouring rows differ only by what they leave open (the idea behind
    Chatterjee's correlation). The rows must come shuffled, so that ties fall in random order.
    """
    ordered = target[np.argsort(values, kind="stable")]
    total = spread(target, classify)
    return 1 - disagreement(ordered[1:], ordered[:-1], classify).mean() / total if total else 0.0
