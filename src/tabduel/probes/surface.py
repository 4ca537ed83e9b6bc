"""What a fitted model predicts across two columns, averaged over the others."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

CELLS = 32  # along each axis
BACKGROUND_ROWS = 12


def grid(features: pd.DataFrame, columns: Sequence[str]) -> list[list[float]]:
    """Each column's values at evenly spaced ranks."""
    ranks = (np.arange(CELLS) + 0.5) / CELLS
    return [features[name].quantile(ranks).fillna(0).tolist() for name in columns]


def partial_dependence(
    predict: Callable[[pd.DataFrame], np.ndarray],
    features: pd.DataFrame,
    columns: Sequence[str],
    label: int | None,
) -> Any:
    """Cells × cells: the mean prediction, or the mean probability of class `label`."""
    background = features.sample(min(BACKGROUND_ROWS, len(features)), random_state=0)
    rows = background.iloc[np.tile(np.arange(len(background)), CELLS**2)].reset_index(drop=True)
    for name, values in zip(
        columns, np.meshgrid(*grid(features, columns), indexing="ij"), strict=True
    ):
        rows[name] = values.ravel().repeat(len(background))
    predicted = predict(rows) if label is None else predict(rows)[:, label]
    return predicted.reshape(CELLS, CELLS, -1).mean(axis=2).tolist()
