"""A plan says which fit comes next. These two know their fits in advance."""

import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import Protocol

from tabduel.store.records import Fit
from tabduel.study.arm import Arm, Job
from tabduel.study.history import History


class Plan(Protocol):
    end: float  # when unfinished fits are abandoned, on the clock of `time.time`

    def next(self) -> Job | Fit | None:
        """A job to run, a skipped fit to store, or None if there is nothing to start."""

    def finished(self, fit: Fit) -> None: ...

    def reads_store(self) -> bool:
        """Whether `next` may now need the finished fits to have been stored."""
        return False


class TimedPlan(Plan, Protocol):
    @property
    def ran_out(self) -> bool:
        """Did the budget end the search, rather than a lack of things to try?"""


class ListPlan(Plan):
    """Runs the given jobs in order."""

    def __init__(self, jobs: Iterable[Job], end: float = math.inf) -> None:
        self.jobs, self.end = iter(jobs), end

    def next(self) -> Job | None:
        return next(self.jobs, None) if time.time() < self.end else None

    def finished(self, fit: Fit) -> None:
        pass


class TrialPlan(Plan):
    """Every arm's default, then every arm's first draw, and so on.

    A TPE draw waits for all that it learns from, so results depend on neither order nor workers.
    """

    def __init__(
        self, arms: Sequence[Arm], history: History, trials: int, end: float = math.inf
    ) -> None:
        self.history, self.end = history, end
        self.pending = deque(
            (arm, config, fold)
            for config in range(trials)
            for arm in arms
            if config < arm.trials
            for fold in history.unfinished(arm, config)
        )
        self.size = len(self.pending)
        # Per search: its unfinished fits by configuration, in order, and those that must wait.
        self.unfinished: dict[tuple, Counter[int]] = defaultdict(Counter)
        self.held: dict[tuple, list[tuple[Arm, int, int]]] = defaultdict(list)
        for arm, config, fold in self.pending:
            self.unfinished[_search(arm, fold)][config] += 1

    def done(self, stored: int) -> float:
        return stored / (self.size or 1)

    def next(self) -> Job | None:
        while self.pending and time.time() < self.end:
            arm, config, fold = step = self.pending.popleft()
            search = _search(arm, fold)
            if arm.learns(config) and next(iter(self.unfinished[search])) < config:
                self.held[search, config].append(step)
            else:
                return self.history.job(*step)
        return None

    def finished(self, fit: Fit) -> None:
        self.history.record(fit)
        search = _search(self.history.arms[fit.key.arm], fit.key.fold)
        left = self.unfinished[search]
        left[fit.key.config] -= 1
        if not left[fit.key.config]:
            del left[fit.key.config]
            self.pending.extendleft(self.held.pop((search, next(iter(left), None)), ()))


def _search(arm: Arm, fold: int) -> tuple[Arm, int]:
    return arm, arm.learns_with(fold)[0]
