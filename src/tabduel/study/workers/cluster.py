"""Workers on a Dask cluster. They share no files with the coordinator, and may come and go."""

import pickle
import queue
import time
import uuid
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import cloudpickle
import distributed

from tabduel.errors import InputError, TabduelError
from tabduel.models.devices import check_device
from tabduel.store.records import Fit, Key, Status
from tabduel.study.arm import Job
from tabduel.study.workers import ABANDONED, cluster_side
from tabduel.tables.table import Task

RECOUNT_EVERY = 1.0  # seconds between looks at which workers there are
GATHER_WITHIN = 120  # seconds


class Cluster:
    """One fit per Dask thread. A fit whose worker leaves starts again on another."""

    def __init__(
        self, client: distributed.Client, device: str = "cpu", fit: Callable = cluster_side.fit
    ) -> None:
        self._client, self._fit, self._study = client, fit, uuid.uuid4().hex
        self._address, self._device = client.scheduler.address, device
        self._tasks: dict[str, distributed.Future] = {}
        self._jobs: dict[distributed.Future, tuple[Job, str | None, float]] = {}
        self._load: Counter[str | None] = Counter()
        self._ended: queue.SimpleQueue[distributed.Future] = queue.SimpleQueue()
        self._unsettled: list[distributed.Future] = []  # ended, but lost before they were read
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
            threads = self._client.nthreads()
            if joined := sorted(set(threads) - set(self._threads)):
                _require_able(self._client, joined, self._device)
        self._threads, self._counted = threads, time.monotonic()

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
        ended, self._unsettled = self._unsettled, []
        with suppress(queue.Empty):
            ended.append(self._ended.get(timeout=timeout))
            while True:
                ended.append(self._ended.get_nowait())
        ended = [future for future in ended if future in self._jobs]
        broken = {future for future in ended if future.status in ("error", "cancelled")}
        if broken or time.monotonic() > self._counted + RECOUNT_EVERY:
            self._recount()  # a lost scheduler shows here, and is no fit's failure
        fits = self._results([future for future in ended if future.status == "finished"])
        for future in ended:
            job, address, _ = self._jobs[future]
            if future in broken:
                fits[job.key] = job.result(Status.FAILED, _cause(future))
            if job.key in fits:
                del self._jobs[future]
                self._load[address] -= 1
            else:
                self._unsettled.append(future)
        return list(fits.values())

    def _results(self, futures: list[distributed.Future]) -> dict[Key, Fit]:
        """Empty if a worker leaves meanwhile, as Dask would wait for that fit to run again."""
        gather = partial(self._client.gather, futures, "skip", asynchronous=True)
        with self._scheduler(), suppress(TimeoutError):
            fits = self._client.sync(gather, callback_timeout=GATHER_WITHIN) if futures else []
            return {fit.key: fit for fit in fits}
        return {}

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


def _cause(future: distributed.Future) -> str:
    error = future.exception() if future.status == "error" else None
    if isinstance(error, distributed.KilledWorker):
        return "several cluster workers died while they ran it"
    return f"its cluster worker gave no result ({error!r})"[:300]


@contextmanager
def connected(cluster: Any, device: str, say: Callable[[str], None]) -> Iterator[Cluster]:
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
        workers = Cluster(client, device)
        try:
            yield workers
        finally:
            workers.abandon()
    finally:
        if not given:
            client.close()


def _require_able(client: distributed.Client, addresses: list[str], device: str) -> None:
    """A worker that fails every fit at once is always free, so it would use up the whole plan."""

    def version() -> str:  # sent by value, so that it runs where tabduel is not installed
        from importlib import metadata

        return next((each.version for each in metadata.distributions(name="tabduel")), "none")

    for address, theirs in client.run(version, workers=addresses, on_error="ignore").items():
        if theirs != version():
            raise InputError(
                f"The worker {address} has tabduel {theirs}; install {version()} on every worker."
            )
    if device == "cuda":
        answers = client.run(check_device, device, True, workers=addresses, on_error="return")
        for address, answer in answers.items():
            if isinstance(answer, InputError):
                raise InputError(f"On the worker {address}: {answer.message}")
