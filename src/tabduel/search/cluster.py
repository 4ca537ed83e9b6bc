"""Workers on a Dask cluster. They share no files with the coordinator, and may come and go."""

import pickle
import queue
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle
import distributed

from tabduel.errors import InputError, TabduelError
from tabduel.search import cluster_side
from tabduel.search.arm import Job
from tabduel.search.workers import ABANDONED
from tabduel.store.records import Fit, Status
from tabduel.tables.table import Task

RECOUNT_EVERY = 1.0  # seconds between looks at which workers there are


class Cluster:
    """One fit per Dask thread. A fit whose worker leaves starts again on another."""

    def __init__(self, client: distributed.Client, fit: Callable = cluster_side.fit) -> None:
        self._client, self._fit, self._study = client, fit, uuid.uuid4().hex
        self._address = client.scheduler.address
        self._tasks: dict[str, distributed.Future] = {}
        self._jobs: dict[distributed.Future, tuple[Job, str | None, float]] = {}
        self._load: Counter[str | None] = Counter()
        self._ended: queue.SimpleQueue[distributed.Future] = queue.SimpleQueue()
        self._threads: dict[str, int] = {}
        self._recount()

    @property
    def size(self) -> int:
        return max(1, sum(self._threads.values()))  # with no worker, one job waits for the first

    @property
    def running(self) -> int:
        return len(self._jobs)

    def _recount(self) -> None:
        with self._scheduler():
            self._threads, self._counted = self._client.nthreads(), time.monotonic()

    @contextmanager
    def _scheduler(self) -> Iterator[None]:
        lost = TabduelError(
            f"Lost the Dask scheduler at {self._address}. Finished fits are kept, and the same "
            "command resumes once it is back."
        )
        if self._client.status != "running":
            raise lost
        try:
            yield
        except (OSError, distributed.client.ClosedClientError) as error:
            raise lost from error

    def submit(self, job: Job, task: Task) -> None:
        # Left to itself, Dask would queue jobs on the workers that hold their table already.
        free = (each for each, threads in self._threads.items() if self._load[each] < threads)
        address = next(free, None)
        with self._scheduler():
            future = self._client.submit(
                self._fit,
                self._study,
                cloudpickle.dumps(job),
                self._sent(task),
                job.end - time.time(),  # as the machines' clocks may differ
                key=f"fit-{uuid.uuid4().hex}",
                **({"workers": [address], "allow_other_workers": True} if address else {}),
            )
        self._jobs[future] = (job, address, time.monotonic())
        self._load[address] += 1
        future.add_done_callback(self._ended.put)

    def _sent(self, task: Task) -> distributed.Future:
        """As a computation and not scattered, so that it outlives the workers that hold it."""
        if task.name not in self._tasks:
            with warnings.catch_warnings(action="ignore"):  # of a large graph
                key = f"table-{uuid.uuid4().hex}"
                self._tasks[task.name] = self._client.submit(
                    pickle.loads, pickle.dumps(task), key=key
                )
        return self._tasks[task.name]

    def collect(self, timeout: float) -> list[Fit]:
        ended = []
        with suppress(queue.Empty):
            ended.append(self._ended.get(timeout=timeout))
            while True:
                ended.append(self._ended.get_nowait())
        ended = [future for future in ended if future in self._jobs]
        if time.monotonic() > self._counted + RECOUNT_EVERY or any(map(_went_wrong, ended)):
            self._recount()  # a lost scheduler shows here, and is no fit's failure
        with self._scheduler():
            results = self._client.gather([each for each in ended if not _went_wrong(each)], "skip")
        fits = {fit.key: fit for fit in results}
        for future in ended:
            job, address, _ = self._jobs.pop(future)
            self._load[address] -= 1
            if job.key not in fits:
                fits[job.key] = job.result(Status.FAILED, _cause(future))
        return list(fits.values())

    def abandon(self) -> list[Fit]:
        now, jobs, self._jobs = time.monotonic(), self._jobs, {}
        self._load.clear()
        if self._client.status == "running":
            with suppress(OSError):
                self._client.cancel(list(jobs))
                self._client.run(cluster_side.stop, self._study, on_error="ignore")
        return [
            job.result(Status.SKIPPED, ABANDONED, fit_seconds=now - started)
            for job, _, started in jobs.values()
        ]


def _went_wrong(future: distributed.Future) -> bool:
    return future.status != "finished"


def _cause(future: distributed.Future) -> str:
    error = future.exception() if future.status == "error" else None
    if isinstance(error, distributed.KilledWorker):
        return "several cluster workers died while they ran it"
    return f"its cluster worker gave no result ({error!r})"[:300]


@contextmanager
def connected(cluster: Any, say: Callable[[str], None]) -> Iterator[Cluster]:
    """`cluster` is a scheduler's address, or a client, which stays open."""
    try:
        given = isinstance(cluster, distributed.Client)
        client = cluster if given else distributed.Client(cluster, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {cluster} ({error}); check --cluster, which looks "
            "like tcp://host:8786."
        ) from error
    try:
        if not client.nthreads():
            say(f"Waiting for a worker to join {client.scheduler.address}.")
            client.wait_for_workers(1)
        _require_same_version(client)
        workers = Cluster(client)
        try:
            yield workers
        finally:
            workers.abandon()
    finally:
        if not given:
            client.close()


def _require_same_version(client: distributed.Client) -> None:
    def version() -> str:  # sent by value, so that it runs where tabduel is not installed
        from importlib import metadata

        return next((each.version for each in metadata.distributions(name="tabduel")), "none")

    for address, theirs in client.run(version).items():
        if theirs != version():
            raise InputError(
                f"The worker {address} has tabduel {theirs}; install {version()} on every worker."
            )
