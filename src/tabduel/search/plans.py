"""A plan says which fit comes next. The simplest runs a list."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from tabduel.search.arm import Arm, Job
from tabduel.search.history import History
from tabduel.store.records import Fit


class Plan(Protocol):
    end: float  # when unfinished fits are abandoned, on the clock of `time.time`

    def next(self) -> Job | Fit | None:
        """A job to run, a skipped fit to store, or None if there is nothing to start."""

    def finished(self, fit: Fit) -> None: ...


class ListPlan:
    """Runs the given jobs in order."""

    def __init__(self, jobs: Iterable[Job], end: float = math.inf) -> None:
        self.jobs, self.end = iter(jobs), end

    def next(self) -> Job | None:
        return next(self.jobs, None) if time.time() < self.end else None

    def finished(self, fit: Fit) -> None:
        pass


def trial_jobs(arms: Sequence[Arm], history: History, trials: int) -> Iterator[Job]:
    """Every arm's default, then every arm's first draw, and so on."""
    for config in range(trials):
        for arm in arms:
            if config < arm.trials:
                yield from history.unfinished(arm, config)
