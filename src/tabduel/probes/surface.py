"""What a fitted model predicts across two columns, averaged over the others."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

CELLS = 32  # along an axis, at most
MOST_LEVELS, FEWEST_IN_LEVEL = 8, 10  # a rarer level could give away a row
BACKGROUND_ROWS = 12


def axis(values: pd.Series) -> pd.Series:
    """A category's commonest levels, or else the distinct values at evenly spaced ranks."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        counts = values.value_counts().head(MOST_LEVELS)
        return pd.Series(counts.index[counts >= FEWEST_IN_LEVEL].sort_values())
    ranks = (np.arange(CELLS) + 0.5) / CELLS
    return values.quantile(ranks, "nearest").dropna().drop_duplicates().astype(values.dtype)


def partial_dependence(
    predict: Callable[[pd.DataFrame], np.ndarray],
    features: pd.DataFrame,
    axes: Mapping[str, pd.Series],
    label: int | None,
) -> Any:
    """Across two `axes`: the mean prediction, or the mean probability of class `label`."""
    background = features.sample(min(BACKGROUND_ROWS, len(features)), random_state=0)
    shape = (*map(len, axes.values()), len(background))
    *places, rows = np.indices(shape).reshape(len(shape), -1)
    frame = background.iloc[rows].reset_index(drop=True)
    for (name, values), place in zip(axes.items(), places, strict=True):
        frame[name] = values.iloc[place].reset_index(drop=True)
    predicted = predict(frame) if label is None else predict(frame)[:, label]
    return predicted.reshape(shape).mean(axis=2).tolist()
