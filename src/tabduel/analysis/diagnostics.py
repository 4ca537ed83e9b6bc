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
    table, tested = board.task.table, board.rows("test")
    scores = {
        name: [
            board.metric.score(table.target[rows], predicted, table.weights_or_ones[rows])
            for rows, predicted in zip(tested, each, strict=True)
        ]
        for name, each in predictions.items()
    }
    return pd.DataFrame(scores, index=range(1, len(tested) + 1))


def _claims(target: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A probability per row and whether it came true: of the positive class, or the likeliest."""
    if predicted.shape[1] == 2:
        return predicted[:, 1], target == 1
    return predicted.max(axis=1), predicted.argmax(axis=1) == target


def _equal_bins(values: np.ndarray, most: int) -> np.ndarray:
    bins = np.clip(len(values) // FEWEST_IN_BIN, 1, most)
    return np.argsort(np.argsort(values, kind="stable")) * bins // len(values)


def _means(rows: pd.DataFrame, bins: np.ndarray, weight: np.ndarray) -> pd.DataFrame:
    return rows.mul(weight, axis=0).groupby(bins).sum().div(np.bincount(bins, weight), axis=0)


def calibration(target: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> pd.DataFrame:
    claimed, came_true = _claims(target, predicted)
    rows = pd.DataFrame({"predicted": claimed, "observed": came_true})
    return _means(rows, _equal_bins(claimed, BINS), weight)


def by_threshold(target: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> pd.DataFrame:
    """Precision and recall of the claims at or above each threshold. Precision may be NaN."""
    claimed, came_true = _claims(target, predicted)
    to_find = weight[came_true].sum() if predicted.shape[1] == 2 else weight.sum()
    thresholds = np.arange(100) / 100
    highest = np.searchsorted(thresholds, claimed, side="right") - 1  # that a claim reaches
    made, right = (
        np.bincount(highest, each, len(thresholds))[::-1].cumsum()[::-1]
        for each in (weight, weight * came_true)
    )
    precision = right / np.where(made, made, np.nan)
    recall = right / (to_find or np.nan)
    return pd.DataFrame({"threshold": thresholds, "precision": precision, "recall": recall})


def residual_bands(target: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> pd.DataFrame:
    """Quantiles of actual minus predicted, along the predictions."""
    bins, residuals = _equal_bins(predicted, 2 * BINS), target - predicted
    levels = {"p5": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}
    bands = [
        np.quantile(residuals[at], [*levels.values()], weights=weight[at], method="inverted_cdf")
        for at in (bins == each for each in np.unique(bins))
    ]
    centres = _means(pd.DataFrame({"predicted": predicted}), bins, weight)
    return pd.DataFrame(bands, columns=list(levels)).join(centres)


def residual_histogram(
    target: np.ndarray, predicted: np.ndarray, weight: np.ndarray
) -> pd.DataFrame:
    """Shares of rows by residual, over the range that holds 98% of them."""
    residuals = target - predicted
    reach = float(np.quantile(np.abs(residuals), 0.98)) or 1.0
    counts, edges = np.histogram(residuals, bins=31, range=(-reach, reach), weights=weight)
    return pd.DataFrame({"start": edges[:-1], "end": edges[1:], "share": counts / weight.sum()})
