"""`report`: rebuild every output of a run from its stored fits."""

from itertools import product
from pathlib import Path

from tabduel.analysis.benchmark.result import Benchmark
from tabduel.analysis.comparison import Comparison
from tabduel.commands.run import BenchmarkRun, CompareRun, Run
from tabduel.reporting.benchmark_charts import OPTIONAL_FIGURES, figures
from tabduel.reporting.benchmark_outputs import benchmark_page, benchmark_summary
from tabduel.reporting.compare_page import compare_page
from tabduel.reporting.exports import comparison_summary, write_csv, write_figures, write_summary
from tabduel.store.folder import write_whole
from tabduel.store.store import Store


def report(run: str | Path) -> Run:
    """Rewrite `report.html`, `summary.json`, `trials.csv` and any figures. Nothing is fitted."""
    with Store(run) as store:
        if store.study["command"] == "benchmark":
            return BenchmarkRun(store.folder, write_benchmark(store))
        return CompareRun(store.folder, write_comparison(store))


def write_comparison(store: Store) -> Comparison:
    folder = store.folder
    write_csv(folder / "trials.csv", store.fits())  # first, as it tells why there is no result
    result = Comparison.of(store)
    if result.importance:
        write_csv(folder / "importance.csv", result.importance.table)
    else:  # any such files describe models that the run no longer hands back
        for name in ("importance.csv", "row_importance.csv"):
            (folder / name).unlink(missing_ok=True)
    write_summary(folder, comparison_summary(result))
    write_whole(folder / "report.html", compare_page(result, folder).encode())
    return result


def write_benchmark(store: Store) -> Benchmark:
    folder, fits = store.folder, store.fits()
    write_csv(folder / "trials.csv", fits)
    result = Benchmark.of(store, fits)
    if result.curves.empty:
        (folder / "curves.csv").unlink(missing_ok=True)
    else:
        write_csv(folder / "curves.csv", result.curves)
    write_csv(folder / "importance.csv", result.importance)
    write_summary(folder, benchmark_summary(result))
    drawn = write_figures(folder / "figures", figures(result))
    for name, suffix in product(OPTIONAL_FIGURES - drawn.keys(), ("svg", "png", "pdf")):
        (folder / "figures" / f"{name}.{suffix}").unlink(missing_ok=True)
    write_whole(folder / "report.html", benchmark_page(result, drawn).encode())
    return result
