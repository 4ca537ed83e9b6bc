"""A plan says which fit comes next. These two know their fits in advance."""

import math
import time
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Protocol

from tabduel.search.arm import Arm, Job
from tabduel.search.history import History
from tabduel.store.records import Fit, Key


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


class TrialPlan:
    """Every arm's default, then every arm's first draw, and so on.

    A TPE draw waits for all that it learns from, so results depend on neither order nor workers.
    """

    def __init__(
        self, arms: Sequence[Arm], history: History, trials: int, end: float = math.inf
    ) -> None:
        self.history, self.end = history, end
        self.running: set[Key] = set()
        self.pending = deque(
            (arm, config, fold)
            for config in range(trials)
            for arm in arms
            if config < arm.trials
            for fold in history.unfinished(arm, config)
        )
        self.size = len(self.pending)

    def done(self, stored: int) -> float:
        return stored / (self.size or 1)

    def next(self) -> Job | None:
        for position, (arm, config, fold) in enumerate(self.pending):
            if time.time() < self.end and not self._waits(arm, config, fold):
                del self.pending[position]
                self.running.add(arm.key(config, fold))
                return self.history.job(arm, config, fold)
        return None

    def _waits(self, arm: Arm, config: int, fold: int) -> bool:
        return arm.learns(config) and any(
            key[:3] == arm.name and key.config < config and key.fold in arm.learns_with(fold)
            for key in self.running
        )

    def finished(self, fit: Fit) -> None:
        self.running.remove(fit.key)
        self.history.record(fit)
