"""The files that a comparison shows its results in."""

from collections.abc import Mapping
from pathlib import Path

from tabduel.analysis.comparison import Comparison
from tabduel.files import write_whole
from tabduel.reporting.compare_page import compare_page
from tabduel.reporting.exports import Snippet, comparison_summary, write_csv, write_summary


def write_comparison(folder: Path, result: Comparison, snippets: Mapping[str, Snippet]) -> None:
    if result.importance:
        write_csv(folder / "importance.csv", result.importance.table)
    else:  # any such files describe models that the run no longer hands back
        for name in ("importance.csv", "row_importance.csv"):
            (folder / name).unlink(missing_ok=True)
    write_summary(folder, comparison_summary(result, snippets))
    write_whole(folder / "report.html", compare_page(result, snippets, folder).encode())
