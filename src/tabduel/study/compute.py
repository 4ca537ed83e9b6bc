"""Where fits run, as the user asked."""

import importlib.util
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import loky

from tabduel.errors import InputError
from tabduel.models.devices import check_device
from tabduel.study.budget import Budget
from tabduel.study.workers import Processes, Workers


@contextmanager
def open_workers(
    jobs: int | None, cluster: Any, budget: Budget, say: Callable[[str], None]
) -> Iterator[Workers]:
    """Local processes, or with `cluster` the workers of a Dask scheduler or client."""
    check_device(budget.device, here=cluster is None)
    if cluster is None:
        if jobs is not None and jobs < 1 and jobs != -1:
            raise InputError(f"--jobs {jobs} is no number of workers; give at least 1.")
        cores = loky.cpu_count(only_physical_cores=True)  # within the limits of a container
        with closing(Processes(cores if jobs in (None, -1) else jobs)) as processes:
            if budget.seconds:  # a few --trials might not need them all
                processes.start()
            yield processes
        return
    if jobs is not None:
        raise InputError("A cluster runs one fit on each of its threads; leave out --jobs.")
    if not importlib.util.find_spec("distributed"):
        raise InputError("--cluster needs Dask; install tabduel with its cluster extra.")
    from tabduel.study.cluster import connected

    with connected(cluster, budget.device, say) as workers:
        yield workers
