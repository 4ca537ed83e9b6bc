"""Local workers: one process and one thread each, reached through a pipe and never a port."""

import os
import signal
import time
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Self

import cloudpickle
from loky.backend import get_context
from loky.backend.utils import kill_process_tree

from tabduel.search import worker_main
from tabduel.search.arm import Job
from tabduel.store.records import Fit, Status
from tabduel.tables.table import Task


class _Worker:
    """A process of its own, so that a crash is known to be its one job's."""

    def __init__(self) -> None:
        context = get_context("loky")  # unlike "spawn", it does not run the user's script again
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(
            target=worker_main.serve, args=(theirs, os.getpid()), env=worker_main.ENVIRONMENT
        )
        self.process.start()
        theirs.close()
        self.tasks: set[str] = set()

    def send(self, job: Job, task: Task) -> None:
        self.job, self.started = job, time.monotonic()
        message = cloudpickle.dumps((job, None if task.name in self.tasks else task))
        self.tasks.add(task.name)
        with suppress(OSError):  # a dead worker shows itself when its answer is read
            self.pipe.send_bytes(message)

    def kill(self) -> None:
        if self.process.is_alive():
            kill_process_tree(self.process)
        self.pipe.close()

    def cause_of_death(self) -> Fit:
        self.process.join(5)
        seconds, code = time.monotonic() - self.started, self.process.exitcode
        if code == 1 and seconds >= worker_main.hard_limit(self.job.limit):
            cause = f"it ran past its time limit of {self.job.limit:.1f} s and was stopped"
        elif code is not None and code < 0:
            cause = f"its process was ended by {signal.Signals(-code).name}"
            cause += ", as happens when memory runs out" if code == -9 else ""
        else:
            cause = f"its process exited with status {code}"
        return self.job.result(Status.FAILED, cause, fit_seconds=seconds)


class Workers:
    """Processes start when first needed, and all end when the `with` block does."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._idle: list[_Worker] = []
        self._busy: list[_Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._idle + self._busy:
            worker.kill()

    @property
    def running(self) -> list[Job]:
        return [worker.job for worker in self._busy]

    def submit(self, job: Job, task: Task) -> None:
        self._idle = [worker for worker in self._idle if worker.process.is_alive()]
        self._busy.append(self._idle.pop() if self._idle else _Worker())
        self._busy[-1].send(job, task)

    def collect(self, timeout: float) -> list[Fit]:
        """The fits that end within `timeout` seconds. A worker's death is a failed fit."""
        ready = wait([worker.pipe for worker in self._busy], timeout)
        fits = []
        for worker in [each for each in self._busy if each.pipe in ready]:
            try:
                fits.append(worker.pipe.recv())
                self._idle.append(worker)
            except (EOFError, OSError):
                fits.append(worker.cause_of_death())
                worker.kill()
            self._busy.remove(worker)
        return fits

    def abandon(self) -> list[Fit]:
        """Stop the running fits."""
        fits = []
        while self._busy:
            worker = self._busy.pop()
            seconds = time.monotonic() - worker.started
            worker.kill()
            note = "the time budget ran out before it had a result"
            fits.append(worker.job.result(Status.SKIPPED, note, fit_seconds=seconds))
        return fits
