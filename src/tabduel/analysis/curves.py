"""What a search of n trials is worth: the test score of its best configuration on validation."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import gammaln

from tabduel.analysis.scoreboard import Scoreboard


def best_so_far(loss: np.ndarray, test: np.ndarray) -> np.ndarray:
    """The curve in the given order, along the last axis. A tie keeps the earlier trial."""
    lowest = np.minimum.accumulate(loss, axis=-1)
    improves = np.diff(lowest, axis=-1, prepend=np.inf) < 0
    leader = np.maximum.accumulate(np.where(improves, np.arange(loss.shape[-1]), 0), axis=-1)
    return np.take_along_axis(test, leader, axis=-1)


def _all_avoid(avoided: np.ndarray, total: int) -> np.ndarray:
    """P(n draws without replacement miss `avoided` given items), for n = 0…total: n × avoided."""
    n, rest = np.arange(total + 1)[:, None], total - avoided
    log_factorial = gammaln(np.arange(total + 1) + 1)
    log_odds = log_factorial[rest] - log_factorial[np.maximum(rest - n, 0)]
    log_odds += log_factorial[total - n] - log_factorial[total]
    return np.where(n <= rest, np.exp(np.minimum(log_odds, 0)), 0)


def expected_best(loss: np.ndarray, test: np.ndarray) -> np.ndarray:
    """The exact mean of `best_so_far` over all orders that keep the first trial first.

    A set of tied draws holds the leader when the search has met one of them and nothing better.
    By symmetry, each of them is then as likely to have come first.
    """
    better = loss[1:] < loss[0]
    _, level, counts = np.unique(loss[1:][better], return_inverse=True, return_counts=True)
    means = np.bincount(level, test[1:][better]) / counts
    avoid = _all_avoid(np.cumsum([0, *counts]), len(loss) - 1)
    return -np.diff(avoid, axis=1) @ means + avoid[:, -1] * test[0]


def search_curve(board: Scoreboard, model: str) -> pd.DataFrame:
    """A model's expected test score by `trials` and by `seconds`, choosing within each fold."""
    loss = board.metric.loss(board.validation.loc[model].to_numpy())
    test = board.test.loc[model].to_numpy()
    cost = (board.fit_seconds + board.predict_seconds).loc[model].sum(axis=1).to_numpy()
    curve: Callable[[np.ndarray, np.ndarray], np.ndarray]
    if board.store.study["search"] == "random":
        curve, seconds = expected_best, np.linspace(cost[0], cost.sum(), len(cost))
    else:  # each draw of TPE depends on those before it
        curve, seconds = best_so_far, cost.cumsum()
    scores = np.mean([curve(loss[:, fold], test[:, fold]) for fold in board.folds], axis=0)
    trials = np.arange(1, len(cost) + 1)
    return pd.DataFrame({"model": model, "trials": trials, "seconds": seconds, "score": scores})
