"""The best guess that ignores every column."""

import numpy as np

from tabduel.analysis.scoreboard import Scoreboard


def constant_predictions(board: Scoreboard) -> list[np.ndarray]:
    """Per fold, for its test rows: the training rows' class shares, median or mean."""
    table, predictions = board.task.table, []
    for fold in board.task.split.folds:
        seen, classes = table.target[fold.train], len(table.schema.classes)
        if classes:
            guess = np.bincount(seen, minlength=classes) / len(seen)
        else:
            guess = np.median(seen) if board.metric.name == "mae" else seen.mean()
        predictions.append(np.repeat(np.array([guess]), len(fold.test), axis=0))
    return predictions
