"""Where fits run: in local processes, in the caller's own, or on a Dask cluster."""

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # a new worker process imports this package, and must start at once
    from tabduel.store.records import Fit
    from tabduel.study.arm import Job
    from tabduel.tables.table import Task

ABANDONED = "the time budget ran out before it had a result"


class Workers(Protocol):
    @property
    def size(self) -> int:
        """How many fits can run at once, just now."""

    @property
    def running(self) -> int: ...

    def submit(self, job: "Job", task: "Task") -> None: ...

    def collect(self, timeout: float) -> "list[Fit]":
        """The fits that end within `timeout` seconds. A crash is a failed fit."""

    def abandon(self) -> "list[Fit]":
        """Stop the running fits."""
