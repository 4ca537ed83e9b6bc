"""Fits in the caller's own process. Nothing has to start, but nothing guards against a crash."""

import warnings
from contextlib import nullcontext

from threadpoolctl import ThreadpoolController

from tabduel.store.records import Fit
from tabduel.study import fitting
from tabduel.study.arm import Job
from tabduel.tables.table import Task


class Inline:
    size = 1

    def __init__(self) -> None:
        self._waiting: list[tuple[Job, Task]] = []
        self._cache, self._threads = fitting.new_cache(), ThreadpoolController()

    @property
    def running(self) -> int:
        return len(self._waiting)

    def submit(self, job: Job, task: Task) -> None:
        self._waiting.append((job, task))

    def collect(self, timeout: float) -> list[Fit]:
        job, task = self._waiting.pop()
        with self._threads.limit(limits=1), warnings.catch_warnings(action="ignore"):
            return [fitting.run_fit(task, job, nullcontext, self._cache)]

    def abandon(self) -> list[Fit]:
        return []  # `collect` leaves none running
