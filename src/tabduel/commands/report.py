"""`report`: rebuild every output of a run from its stored fits."""

from pathlib import Path

from tabduel.analysis.comparison import Comparison
from tabduel.commands.run import Run
from tabduel.reporting.compare_page import compare_page
from tabduel.reporting.exports import comparison_summary, write_summary, write_trials
from tabduel.store.folder import write_whole
from tabduel.store.store import Store


def report(run: str | Path) -> Run:
    """Rewrite `report.html`, `summary.json` and `trials.csv`. Nothing is fitted."""
    with Store(run) as store:
        return Run(store.folder, write_outputs(store))


def write_outputs(store: Store) -> Comparison:
    write_trials(store.folder, store.fits())  # first, as it tells why a run has no results
    result = Comparison.of(store)
    write_summary(store.folder, comparison_summary(result))
    write_whole(store.folder / "report.html", compare_page(result, store.folder).encode())
    return result
