"""What runs on a Dask worker.

Each of its threads hands its fits to a local worker process. Scores are then those of a local
run, and a crash or a hang costs one fit and not the Dask worker.
"""

import itertools
import multiprocessing
import pickle
import threading
import time
from dataclasses import replace

import distributed

from tabduel.store.records import Fit
from tabduel.study.workers.local import Processes
from tabduel.tables.table import Task

_owned: dict[int, tuple[str, Processes]] = {}  # by thread: a study's name, and its process
_slots = itertools.count()


def fit(study: str, pickled_job: bytes, task: Task, seconds_left: float) -> Fit:
    job = replace(pickle.loads(pickled_job), end=time.time() + seconds_left)
    owner, process = _owned.get(threading.get_ident(), (None, None))
    if process is None or owner != study:  # a process caches tables by name
        if process:
            process.close()
        multiprocessing.current_process().daemon = False  # or a nanny's worker may have no child
        process = Processes(1, first_slot=next(_slots))
        _owned[threading.get_ident()] = (study, process)
    process.submit(job, task)
    worker = distributed.get_worker()
    while not (fits := process.collect(timeout=1)):
        if worker.state.tasks[worker.get_current_task()].state == "cancelled":
            process.kill()  # nobody waits for it, as when the coordinator was killed
    return fits[0]


def stop(study: str) -> None:
    """End a study's processes, and with them any fits in flight."""
    for owner, process in list(_owned.values()):
        if owner == study:
            process.kill()
