"""The ensemble's out-of-fold predictions, by the table's row."""

from collections.abc import Sequence

import numpy as np

from tabduel.analysis.ensemble import blended
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.store.state import Weights


def by_row(
    board: Scoreboard, weights: Sequence[Weights], part: str | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that some fold held out, and each one's mean prediction. `weights` are per fold."""
    part = part or board.held_out
    held_out = np.concatenate(board.rows(part))
    predicted = np.concatenate([blended(board, each, n, part) for n, each in enumerate(weights)])
    rows, positions, counts = np.unique(held_out, return_inverse=True, return_counts=True)
    totals = np.zeros((len(rows), *predicted.shape[1:]))
    np.add.at(totals, positions, predicted)
    return rows, (totals.T / counts).T
