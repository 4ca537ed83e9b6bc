"""Local workers: one process and one thread each, reached through a pipe and never a port."""

import os
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import wait

import cloudpickle
from loky.backend import get_context
from loky.backend.utils import kill_process_tree

from tabduel.store.records import Fit, Status
from tabduel.study.arm import Job
from tabduel.study.workers import ABANDONED, process_main
from tabduel.tables.table import Task


class _Worker:
    """A process of its own, so that a crash is known to be its one job's."""

    def __init__(self, slot: int) -> None:
        self.slot = slot
        context = get_context("loky")  # unlike "spawn", it does not run the user's script again
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(
            target=process_main.serve,
            args=(theirs, os.getpid(), slot),
            env=process_main.ENVIRONMENT,
            daemon=True,
        )
        self.process.start()
        theirs.close()
        self.tasks: set[str] = set()

    def send(self, job: Job, task: Task) -> None:
        self.job, self.started = job, time.monotonic()
        message = cloudpickle.dumps((job, None if task.name in self.tasks else task))
        self.tasks.add(task.name)
        with suppress(OSError):  # a dead worker shows itself when its answer is read
            self.pipe.send((sys.path, message))  # loading a plug-in may have added to the path

    def kill(self) -> None:
        if self.process.is_alive():
            kill_process_tree(self.process)

    def close(self) -> None:
        self.kill()
        self.pipe.close()

    def cause_of_death(self) -> Fit:
        self.process.join(5)
        seconds, code = time.monotonic() - self.started, self.process.exitcode
        if code == 1 and seconds >= process_main.hard_limit(self.job.limit):
            cause = f"it ran past its time limit of {self.job.limit:.1f} s and was stopped"
        elif code is not None and code < 0:
            cause = f"its process was ended by {signal.Signals(-code).name}"
            cause += ", as happens when memory runs out" if code == -9 else ""
        else:
            cause = f"its process exited with status {code}"
        return self.job.result(Status.FAILED, cause, fit_seconds=seconds)


class Processes:
    """Local workers. Each starts when first needed. Its slot says which GPU it would use."""

    def __init__(self, size: int, first_slot: int = 0) -> None:
        self.size, self._slots = size, set(range(first_slot, first_slot + size))
        self._idle: list[_Worker] = []
        self._busy: list[_Worker] = []

    def start(self) -> None:
        """Start them all now, so that they import while the command reads its table."""
        self._idle = [_Worker(slot) for slot in self._slots]

    def preload(self, libraries: Sequence[str]) -> None:
        """Those that have started import these now, rather than within their first jobs."""
        for worker in self._idle:
            with suppress(OSError):
                worker.pipe.send((sys.path, list(libraries)))

    def shrink(self, size: int) -> None:
        """Before any job is submitted."""
        self.size, self._slots = size, set(sorted(self._slots)[:size])
        for worker in [each for each in self._idle if each.slot not in self._slots]:
            self._idle.remove(worker)
            worker.close()

    def kill(self) -> None:
        """Another thread may call this: `collect` then reports the fits as failed."""
        for worker in self._idle + self._busy:
            worker.kill()

    def close(self) -> None:
        for worker in self._idle + self._busy:
            worker.close()

    @property
    def running(self) -> int:
        return len(self._busy)

    def submit(self, job: Job, task: Task) -> None:
        self._idle = [worker for worker in self._idle if worker.process.is_alive()]
        if not self._idle:
            self._idle.append(_Worker(min(self._slots - {each.slot for each in self._busy})))
        self._busy.append(self._idle.pop())
        self._busy[-1].send(job, task)

    def collect(self, timeout: float) -> list[Fit]:
        ready = wait([worker.pipe for worker in self._busy], timeout)
        fits = []
        for worker in [each for each in self._busy if each.pipe in ready]:
            try:
                fits.append(worker.pipe.recv())
                self._idle.append(worker)
            except (EOFError, OSError):
                fits.append(worker.cause_of_death())
                worker.close()
            self._busy.remove(worker)
        return fits

    def abandon(self) -> list[Fit]:
        fits = []
        while self._busy:
            worker = self._busy.pop()
            seconds = time.monotonic() - worker.started
            worker.close()
            fits.append(worker.job.result(Status.SKIPPED, ABANDONED, fit_seconds=seconds))
        return fits
