"""Search curves averaged over tasks. The runs are stored once; a curve only reorders them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tabduel.analysis.curves import best_so_far, expected_best
from tabduel.papers import dataset_of

SHUFFLES = 15
RESAMPLES = 1000
# The paper's bins begin at 10 s. The earlier ones serve quicker studies.
TIME_BINS = np.array(
    [
        *(0.1, 0.2, 0.5, 1, 2, 3, 5, 10, 20, 30, 50, 100, 150, 200, 400, 500, 800, 1200, 2000),
        *(3000, 4000, 5000, 7000, 10e3, 15e3, 20e3, 30e3, 40e3, 50e3, 100e3),
    ]
)


class Search(NamedTuple):
    """One model's runs on one task, the default first."""

    loss: np.ndarray  # on validation rows
    score: np.ndarray  # on test rows
    seconds: np.ndarray
    steps: int  # where the task's curves are cut
    reorder: bool = True  # valid for random search only

    @property
    def length(self) -> int:
        return min(self.steps, len(self.loss))

    def orders(self, random: np.random.Generator, shuffles: int) -> np.ndarray:
        orders = np.tile(np.arange(len(self.loss)), (shuffles, 1))
        if self.reorder:
            orders[:, 1:] = random.permuted(orders[:, 1:], axis=1)
        return orders

    def carried(self, curve: np.ndarray, steps: int) -> np.ndarray:
        """`curve`, cut at this task's limit, with its last value carried on to `steps`."""
        return curve[..., np.minimum(np.arange(steps), self.length - 1)]

    def shuffled(
        self, random: np.random.Generator, steps: int, shuffles: int = SHUFFLES
    ) -> np.ndarray:
        """Shuffles × steps."""
        orders = self.orders(random, shuffles)
        return self.carried(best_so_far(self.loss[orders], self.score[orders]), steps)

    def exact(self, steps: int) -> np.ndarray:
        curve = expected_best if self.reorder else best_so_far
        return self.carried(curve(self.loss, self.score), steps)


def searches(runs: pd.DataFrame, score: str = "score") -> dict[str, dict[str, Search]]:
    """By model, then task. A task is cut at the smallest run count among its searched models."""
    counts = runs.groupby(["task", "model"]).size()
    cuts = counts[counts > 1].groupby("task").min()
    found: dict[str, dict[str, Search]] = {}
    for (model, task), each in runs.sort_values("config").groupby(["model", "task"]):
        loss, scores, seconds = each[["validation_loss", score, "seconds"]].to_numpy().T
        found.setdefault(model, {})[task] = Search(
            loss, scores, seconds, int(cuts.get(task, 1)), bool(each.random.all())
        )
    return found


def bootstrap_interval(values: np.ndarray, datasets: Sequence[str]) -> np.ndarray:
    """The 95% interval of the mean over axis 0, resampling datasets, each with all its tasks."""
    members = pd.factorize(pd.Series(datasets))[0]
    count = members.max() + 1
    draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, RESAMPLES)[:, members]
    return np.quantile(draws / draws.sum(axis=1, keepdims=True) @ values, [0.025, 0.975], axis=0)


def by_iteration(tasks: Mapping[str, Search], random: np.random.Generator) -> pd.DataFrame:
    """The paper's line and ribbon, then the exact expectation and its interval over datasets."""
    steps = max(search.length for search in tasks.values())
    shuffled = np.mean([search.shuffled(random, steps) for search in tasks.values()], axis=0)
    exact = np.array([search.exact(steps) for search in tasks.values()])
    low, high = bootstrap_interval(exact, list(map(dataset_of, tasks)))
    return pd.DataFrame(
        {
            "iteration": np.arange(1, steps + 1),
            "mean": shuffled.mean(axis=0),
            "min": shuffled.min(axis=0),
            "max": shuffled.max(axis=0),
            "exact": exact.mean(axis=0),
            "low": low,
            "high": high,
        }
    )


def by_time(tasks: Mapping[str, Search], random: np.random.Generator) -> pd.DataFrame:
    """A point for each time bin by which every task has a run."""
    first = max(search.seconds[0] for search in tasks.values())
    last = max(search.seconds.sum() for search in tasks.values())
    bins = TIME_BINS[np.searchsorted(TIME_BINS, first) : np.searchsorted(TIME_BINS, last) + 1]
    scores: list[np.ndarray] = []  # tasks × shuffles × bins
    times: list[np.ndarray] = []
    for search in tasks.values():
        orders = search.orders(random, SHUFFLES)
        elapsed = search.seconds[orders].cumsum(axis=1)
        done = np.array([np.searchsorted(row, bins, side="right") - 1 for row in elapsed])
        for kept, values in ((scores, search.score[orders]), (times, elapsed)):
            kept.append(np.take_along_axis(best_so_far(search.loss[orders], values), done, axis=1))
    mean = np.mean(scores, axis=0)
    return pd.DataFrame(
        {
            "bin": bins,
            "seconds": np.median(times, axis=0).mean(axis=0),
            "mean": mean.mean(axis=0),
            "min": mean.min(axis=0),
            "max": mean.max(axis=0),
        }
    )
