"""`report`: rebuild every output of a run from its stored fits."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tabduel.analysis.comparison import Comparison
from tabduel.decisions.costs import Costs, require_two_classes
from tabduel.errors import InputError
from tabduel.parameters import documented
from tabduel.reporting.exports import write_csv
from tabduel.reporting.outputs import write_comparison
from tabduel.run import Run, run_class
from tabduel.store.spec import CompareSpec
from tabduel.store.store import Store
from tabduel.study.snippets import booster_snippets


@documented()
def report(run: str | Path, *, costs: str | Sequence[float] | None = None) -> Run:
    """Rewrite `report.html`, `summary.json`, `trials.csv` and any figures. Nothing is fitted.

    Examples
    --------
    >>> tabduel.report("runs/churn").verdict
    """
    if costs is not None:
        _set_costs(run, Costs.parse(costs))
    with Store(run) as store:
        return run_class(store)(store.folder, write_outputs(store))


def _set_costs(run: str | Path, costs: Costs) -> None:
    with Store.resume(run) as store:
        if not isinstance(store.spec, CompareSpec):
            raise InputError(f"--costs is for a run of compare, and {run} is a benchmark.")
        require_two_classes(store.results().task.table.schema, "--costs")
        store.update(costs=costs)


def write_outputs(store: Store) -> Any:
    """Returns the `Comparison` or the `Benchmark` that they show."""
    results = store.results()
    write_csv(store.folder / "trials.csv", results.trials)  # first: it says why there is no result
    if isinstance(store.spec, CompareSpec):
        comparison = Comparison.of(results)
        write_comparison(store.folder, comparison, booster_snippets(store))
        return comparison
    # A comparison's budget should not pay for importing these.
    from tabduel.analysis.benchmark.result import Benchmark
    from tabduel.reporting.benchmark_outputs import write_benchmark

    benchmark = Benchmark.of(results)
    write_benchmark(store.folder, benchmark)
    return benchmark
