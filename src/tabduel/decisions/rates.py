"""Probabilities at the table's own class rates, from a model that learnt on a sample's."""

from collections.abc import Sequence

import numpy as np


def at_true_rates(predicted: np.ndarray, over_represented: Sequence[float] | None) -> np.ndarray:
    """Bayes' rule for a change of prior."""
    if over_represented is None:
        return predicted
    weighted = predicted / np.asarray(over_represented)
    return weighted / weighted.sum(axis=1, keepdims=True)
