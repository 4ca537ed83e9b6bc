"""`load`: open a stored run."""

from collections.abc import Iterable
from pathlib import Path

from tabduel.parameters import documented
from tabduel.run import BenchmarkRun, CompareRun, run_class
from tabduel.store.store import Store


@documented(path="The run folder.")
def load(path: str | Path, *, trust: str | Iterable[str] = ()) -> CompareRun | BenchmarkRun:
    """Open a run folder.

    Examples
    --------
    >>> tabduel.load("runs/churn").model.predict({"age": 41, "plan": "basic"})
    """
    with Store(path) as store:
        return run_class(store)(path, trust=trust)
