"""What has been asked of a run and spent on it, over all the commands that worked on it."""

from dataclasses import asdict, dataclass
from typing import Self

from tabduel.store.store import Store

SEARCH = "search"  # the account of `compare` and `benchmark`; `why` has its own


@dataclass
class Effort:
    seconds: float | None = None  # the largest time budget
    trials: int | None = None  # the largest trial budget
    workers: int = 0  # of the latest command
    spent: float = 0.0  # wall-clock seconds
    interrupted: bool = False

    @classmethod
    def load(cls, store: Store, account: str = SEARCH) -> Self:
        return cls(**store.note(f"{account} effort", {}))

    def save(self, store: Store, account: str = SEARCH) -> None:
        store.set_note(f"{account} effort", asdict(self))
