"""A run's time budget covers all the commands that work on it, so a rerun spends only the rest."""

import math
import time
from typing import Literal

from tabduel.store.state import Effort
from tabduel.store.store import Store
from tabduel.study.budget import Budget

SAVE_EVERY = 2.0  # seconds

Account = Literal["search_effort", "probe_effort"]  # a field of the run's state


class Clock:
    def __init__(self, store: Store, account: Account, budget: Budget, started: float) -> None:
        """`started` is when this command began, on the clock of `time.time`."""
        self._store, self._account, self._budget = store, account, budget
        self._effort: Effort = getattr(store.state, account)
        self._origin = started - self._effort.spent
        self._saved = 0.0
        self.end = self._origin + budget.seconds if budget.seconds else math.inf
        self.was_spent = bool(budget.seconds and budget.seconds <= self._effort.spent)
        self.ran_out = False  # nothing more fits in the budget, so it counts as spent

    @property
    def spent(self) -> float:
        return time.time() - self._origin

    def tick(self) -> None:
        """Record the effort so far, in case the command is killed."""
        if time.time() > self._saved + SAVE_EVERY:
            self._save(self.spent, interrupted=True)

    def finish(self) -> None:
        least = self._budget.seconds if self.ran_out else None
        self._save(max(self.spent, least or 0), interrupted=False)

    def _save(self, spent: float, interrupted: bool) -> None:
        if self.was_spent:
            return
        before, budget = self._effort, self._budget
        seconds = max(before.seconds or 0, budget.seconds or 0) or None
        trials = max(before.trials or 0, budget.trials or 0) or None
        effort = Effort(seconds, trials, budget.workers, spent, interrupted)
        self._store.update(**{self._account: effort})
        self._saved = time.time()
