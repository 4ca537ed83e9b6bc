"""The files that a run shows its results in."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

from tabduel.analysis.benchmark.result import Benchmark
from tabduel.analysis.comparison import Comparison
from tabduel.files import write_whole
from tabduel.reporting.benchmark_charts import OPTIONAL_FIGURES, figures
from tabduel.reporting.benchmark_outputs import benchmark_page, benchmark_summary
from tabduel.reporting.compare_page import compare_page
from tabduel.reporting.exports import (
    Snippet,
    comparison_summary,
    write_csv,
    write_figures,
    write_summary,
)


def write_comparison(folder: Path, result: Comparison, snippets: Mapping[str, Snippet]) -> None:
    if result.importance:
        write_csv(folder / "importance.csv", result.importance.table)
    else:  # any such files describe models that the run no longer hands back
        for name in ("importance.csv", "row_importance.csv"):
            (folder / name).unlink(missing_ok=True)
    write_summary(folder, comparison_summary(result, snippets))
    write_whole(folder / "report.html", compare_page(result, snippets, folder).encode())


def write_benchmark(folder: Path, result: Benchmark) -> None:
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
