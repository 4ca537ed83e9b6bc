"""How a model errs, in summaries that give away no single row."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tabduel.analysis.scoreboard import Scoreboard

BINS = 10
FEWEST_IN_BIN = 10


def by_period(
    board: Scoreboard, predictions: Mapping[str, Sequence[np.ndarray]]
) -> pd.DataFrame | None:
    """Test scores, periods × the names of `predictions`, if the folds go forward in time."""
    if board.results.spec.order_by is None or board.task.split.fixed_test:
        return None
    targets = board.targets("test")
    scores = {name: map(board.metric.score, targets, each) for name, each in predictions.items()}
    return pd.DataFrame({name: list(each) for name, each in scores.items()}).rename(lambda n: n + 1)


def _claims(target: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A probability per row and whether it came true: of the positive class, or the likeliest."""
    if predicted.shape[1] == 2:
        return predicted[:, 1], target == 1
    return predicted.max(axis=1), predicted.argmax(axis=1) == target


def _equal_bins(values: np.ndarray, most: int) -> np.ndarray:
    bins = np.clip(len(values) // FEWEST_IN_BIN, 1, most)
    return np.argsort(np.argsort(values, kind="stable")) * bins // len(values)


def calibration(target: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    claimed, came_true = _claims(target, predicted)
    rows = pd.DataFrame({"predicted": claimed, "observed": came_true})
    return rows.groupby(_equal_bins(claimed, BINS)).mean()


def by_threshold(target: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    """Precision and recall of the claims at or above each threshold. Precision may be NaN."""
    claimed, came_true = _claims(target, predicted)
    to_find = came_true.sum() if predicted.shape[1] == 2 else len(target)
    thresholds = np.arange(100) / 100
    made = len(claimed) - np.searchsorted(np.sort(claimed), thresholds)
    right = came_true.sum() - np.searchsorted(np.sort(claimed[came_true]), thresholds)
    precision = right / np.where(made, made, np.nan)
    recall = right / (to_find or np.nan)
    return pd.DataFrame({"threshold": thresholds, "precision": precision, "recall": recall})


def residual_bands(target: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    """Quantiles of actual minus predicted, along the predictions."""
    bins = _equal_bins(predicted, 2 * BINS)
    bands = pd.Series(target - predicted).groupby(bins).quantile([0.05, 0.25, 0.5, 0.75, 0.95])
    table = bands.unstack().set_axis(["p5", "p25", "median", "p75", "p95"], axis=1)
    return table.assign(predicted=pd.Series(predicted).groupby(bins).mean())


def residual_histogram(target: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    """Shares of rows by residual, over the range that holds 98% of them."""
    residuals = target - predicted
    reach = float(np.quantile(np.abs(residuals), 0.98)) or 1.0
    counts, edges = np.histogram(residuals, bins=31, range=(-reach, reach))
    return pd.DataFrame({"start": edges[:-1], "end": edges[1:], "share": counts / len(residuals)})
