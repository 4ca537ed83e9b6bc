"""A local worker's life. It imports little, so that it is tied to its parent at once."""

import faulthandler
import gc
import importlib
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path

ENVIRONMENT = {
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    "VECLIB_MAXIMUM_THREADS": "1",
    # glibc otherwise maps and unmaps every large tensor, which costs time in the kernel.
    "MALLOC_MMAP_THRESHOLD_": str(2**28),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}


def hard_limit(limit: float) -> float:
    """The seconds after which a fit that ignores its limit loses its process."""
    return 1.5 * limit + 2


@contextmanager
def exit_after(limit: float) -> Iterator[None]:
    with Path(os.devnull).open("w") as nowhere:
        if math.isfinite(limit):  # this watchdog fires even while native code holds the GIL
            faulthandler.dump_traceback_later(hard_limit(limit), exit=True, file=nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _import(name: str) -> None:
    gc.disable()  # collections find nothing among a library's objects, now or later
    try:
        importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def _preload(libraries: list[str], connection: Connection) -> None:
    for name in libraries:
        if not connection.poll():  # a job that waits comes first
            with suppress(Exception):  # the fit that needs it will say so
                _import(name)


def serve(connection: Connection, parent: int, slot: int) -> None:
    """Answer each import path and pickled (job, task or None if sent before) with a fit.

    In place of the pickle may come a list of libraries to import, which gets no answer.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    threading.Thread(target=_exit_with, args=[parent], daemon=True).start()
    multiprocessing.current_process().daemon = False  # so that a plug-in may start processes
    warnings.simplefilter("ignore")
    tasks: dict = {}
    cache = None
    with suppress(EOFError, OSError):
        if not connection.poll():  # a job that waits is read first, so that its sender can go on
            _import("tabduel.study.fitting")
        while True:
            sys.path[:], message = connection.recv()
            if isinstance(message, list):
                _preload(message, connection)
                continue
            from tabduel.models.devices import release_memory
            from tabduel.study.fitting import new_cache, run_fit

            job, task = pickle.loads(message)
            del message  # as large as the table
            task = tasks[job.key.task] = task or tasks[job.key.task]
            cache = new_cache() if cache is None else cache
            connection.send(run_fit(task, job, exit_after, cache, slot))
            release_memory()
