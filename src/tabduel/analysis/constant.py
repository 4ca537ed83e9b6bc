"""The best guess that ignores every column."""

import numpy as np

from tabduel.analysis.scoreboard import Scoreboard


def constant_predictions(board: Scoreboard) -> list[np.ndarray]:
    """Per fold, for its test rows: the training rows' class shares, median or mean."""
    table, predictions = board.task.table, []
    for fold in board.task.split.folds:
        seen, classes = table.target[fold.train], len(table.schema.classes)
        weight = table.weights_at(fold.train)
        if classes:
            guess = np.bincount(seen, weight, classes)
            guess = guess / guess.sum()
        elif board.metric.name == "mae":  # from both ends, as a median may lie between two values
            low, high = (
                np.quantile(each, 0.5, weights=weight, method="inverted_cdf")
                for each in (seen, -seen)
            )
            guess = (low - high) / 2
        else:
            guess = np.average(seen, weights=weight)
        predictions.append(np.repeat(np.array([guess]), len(fold.test), axis=0))
    return predictions
