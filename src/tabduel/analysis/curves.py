"""What a search of n trials is worth: the test score of its best configuration on validation."""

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


def expected_best(loss: np.ndarray, test: np.ndarray, ordered: int = 1) -> np.ndarray:
    """The exact mean of `best_so_far` over all orders that leave the first `ordered` trials be.

    A set of tied draws holds the leader when the search has met one of them and nothing better.
    By symmetry, each of them is then as likely to have come first.
    """
    start = best_so_far(loss[:ordered], test[:ordered])
    drawn_loss, drawn_test = loss[ordered:], test[ordered:]
    better = drawn_loss < loss[:ordered].min()
    _, level, counts = np.unique(drawn_loss[better], return_inverse=True, return_counts=True)
    means = np.bincount(level, drawn_test[better]) / counts
    avoid = _all_avoid(np.cumsum([0, *counts]), len(drawn_loss))
    return np.concatenate([start[:-1], -np.diff(avoid, axis=1) @ means + avoid[:, -1] * start[-1]])


def _ordered_trials(board: Scoreboard, model: str) -> int:
    """How many of a model's scored trials ran in an order that was not left to chance."""
    configs = board.test.loc[model].index
    if board.results.spec.search == "tpe":  # each draw depends on those before it
        return len(configs)
    planned = sum(name == model for name, _ in board.results.state.setup.portfolio)
    return max(1, int((configs < planned).sum()))


def search_curve(board: Scoreboard, model: str) -> pd.DataFrame:
    """A model's expected test score by `trials` and by `seconds`, choosing within each fold."""
    loss = board.metric.loss(board.validation.loc[model].to_numpy())
    test, ordered = board.test.loc[model].to_numpy(), _ordered_trials(board, model)
    scores = np.mean([expected_best(loss[:, f], test[:, f], ordered) for f in board.folds], axis=0)
    seconds = (board.fit_seconds + board.predict_seconds).loc[model].sum(axis=1).cumsum()
    drawn = np.linspace(seconds.iloc[ordered - 1], seconds.iloc[-1], len(seconds) - ordered + 1)
    return pd.DataFrame(
        {
            "model": model,
            "trials": np.arange(1, len(seconds) + 1),
            "seconds": [*seconds.iloc[: ordered - 1], *drawn],
            "score": scores,
        }
    )
