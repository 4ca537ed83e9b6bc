"""How much one column says about the target, without fitting a model."""

import numpy as np
import pandas as pd


def disagreement(one: np.ndarray, other: np.ndarray, classify: bool) -> np.ndarray:
    """For each pair: whether its classes differ, or its squared difference."""
    return one != other if classify else (one - other) ** 2


def spread(target: np.ndarray, classify: bool) -> float:
    """The mean disagreement between two rows drawn at random."""
    if classify:
        shares = np.bincount(target) / len(target)
        return float(1 - shares @ shares)
    return float(2 * target.var())


def explained(column: pd.Series, target: np.ndarray, classify: bool) -> float:
    """The share of the target's variation that the best model of this column would explain.

    Sorted by the column, neighbouring rows differ only by what it leaves open (the idea behind
    Chatterjee's correlation). The rows must come shuffled, so that ties fall in random order.
    """
    keys = column.cat.codes if column.dtype == "category" else column
    ordered = target[np.argsort(keys.to_numpy(), kind="stable")]
    total = spread(target, classify)
    return 1 - disagreement(ordered[1:], ordered[:-1], classify).mean() / total if total else 0.0
