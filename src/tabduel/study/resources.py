"""What a command may spend, and where its fits run."""

import importlib.util
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

import loky
from rich.console import Console

from tabduel.errors import InputError
from tabduel.models.base import Model
from tabduel.models.devices import check_device
from tabduel.study.budget import DEFAULT_FIT_LIMIT, Budget
from tabduel.study.workers import Workers
from tabduel.study.workers.inline import Inline
from tabduel.study.workers.local import Processes
from tabduel.tables.memory import free_memory

WORKER_BYTES = 700 * 2**20  # with every library imported
CELL_BYTES = 50  # the table, a fold's copy of it, its encodings and a learner's own


@dataclass(frozen=True, kw_only=True)
class ResourceOptions:
    """The keywords of every call that fits models."""

    time: str | float | None = None
    trials: int | None = None
    jobs: int | None = None
    device: str = "cpu"
    cluster: Any = None
    fit_limit: str | float = DEFAULT_FIT_LIMIT
    progress: bool = True
    started: float | None = None


@dataclass(frozen=True)
class Resources:
    budget: Budget
    workers: Workers
    console: Console | None
    started: float  # the `time.time()` from which the budget counts
    memory: int | None = (
        None  # bytes, free at the start, if the number of workers is ours to choose
    )

    def preload(self, models: Iterable[Model]) -> None:
        if isinstance(self.workers, Processes):
            self.workers.preload(list(dict.fromkeys(n for each in models for n in each.libraries)))

    def for_table(self, cells: int) -> Self:
        """With no more workers than memory holds, when each fits a table of so many cells."""
        if self.memory is None or not isinstance(self.workers, Processes):
            return self
        size = min(self.workers.size, workers_within(self.memory, cells))
        self.workers.shrink(size)
        return replace(self, budget=replace(self.budget, workers=size))


def workers_within(memory: int, cells: int = 0) -> int:
    """The command itself takes about as much as a worker."""
    return max(1, memory // (WORKER_BYTES + CELL_BYTES * cells) - 1)


@contextmanager
def open_resources(options: ResourceOptions, inline: bool = False) -> Iterator[Resources]:
    """With `inline`, fits run in this process."""
    started = options.started or time.time()
    console = Console(stderr=True) if options.progress else None
    budget = Budget.parse(options.time, options.trials, options.device, options.fit_limit)
    check_device(budget.device, here=options.cluster is None)
    asked, say = time.time(), console.print if console else lambda _: None
    memory = free_memory() if options.jobs in (None, -1) else None
    with _open_workers(options, budget, say, inline) as workers:
        queued = time.time() - asked  # waiting for a cluster's first worker costs no budget
        budget = replace(budget, workers=workers.size)
        yield Resources(budget, workers, console, started + queued, memory)


@contextmanager
def _open_workers(
    options: ResourceOptions, budget: Budget, say: Callable[[str], None], inline: bool
) -> Iterator[Workers]:
    jobs = options.jobs
    if inline:
        yield Inline()
    elif options.cluster is None:
        if jobs is not None and jobs < 1 and jobs != -1:
            raise InputError(f"--jobs {jobs} is no number of workers; give at least 1.")
        cores = loky.cpu_count(only_physical_cores=True)  # within the limits of a container
        usual = min(cores, workers_within(free_memory()))
        with closing(Processes(usual if jobs in (None, -1) else jobs)) as processes:
            if budget.seconds:  # a few --trials might not need them all
                processes.start()
            yield processes
    elif jobs is not None:
        raise InputError("A cluster runs one fit on each of its threads; leave out --jobs.")
    elif not importlib.util.find_spec("distributed"):
        raise InputError("--cluster needs Dask; install tabduel with its cluster extra.")
    else:
        from tabduel.study.workers.cluster import connected

        with connected(options.cluster, budget.device, say) as workers:
            yield workers
