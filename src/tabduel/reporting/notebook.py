"""What a notebook shows of a run or an inspection: HTML whose style reaches nothing else."""

from pathlib import Path
from typing import TYPE_CHECKING

from tabduel.analysis.comparison import Comparison
from tabduel.reporting.compare_page import comparison_context
from tabduel.reporting.format import shortened
from tabduel.reporting.page import render

if TYPE_CHECKING:
    from tabduel.analysis.benchmark.result import Benchmark
    from tabduel.commands.inspect import Inspection


def run_html(result: "Comparison | Benchmark", folder: Path) -> str:
    report = folder / "report.html"  # an estimator's run may have no folder
    shown = {"report": shortened(report) if report.is_file() else None}
    if isinstance(result, Comparison):
        return render("notebook/compare.html", **shown | comparison_context(result))
    from tabduel.reporting.benchmark_outputs import benchmark_context  # needs SciPy's statistics

    return render("notebook/benchmark.html", **shown | benchmark_context(result))


def inspection_html(inspection: "Inspection") -> str:
    return render("notebook/inspection.html", inspection=inspection)
