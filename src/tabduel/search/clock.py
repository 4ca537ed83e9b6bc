"""A run's time budget covers all the commands that work on it, so a rerun spends only the rest."""

import math
import time

from tabduel.store.store import Store

SAVE_EVERY = 2.0  # seconds


class Clock:
    def __init__(self, store: Store, account: str, budget: float | None, started: float) -> None:
        """`started` is when this command began, on the clock of `time.time`."""
        self._store, self._note, self._budget = store, f"{account} seconds", budget
        self._origin = started - store.note(self._note, 0.0)
        self._saved = 0.0
        self.end = self._origin + budget if budget else math.inf
        self.was_spent = self.end <= started
        self.ran_out = False  # nothing more fits in the budget, so it counts as spent

    @property
    def spent(self) -> float:
        return time.time() - self._origin

    def tick(self) -> None:
        """Record the time so far, in case the command is killed."""
        if not self.was_spent and time.time() > self._saved + SAVE_EVERY:
            self._store.set_note(self._note, self.spent)
            self._saved = time.time()

    def finish(self) -> None:
        if not self.was_spent:
            self._store.set_note(self._note, self._budget if self.ran_out else self.spent)
