"""`explain`: which columns matter, overall and per row."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from tabduel.commands.report import write_outputs
from tabduel.parameters import documented, options_from
from tabduel.reporting.exports import write_csv
from tabduel.run import CompareRun
from tabduel.store.store import Store
from tabduel.study.explaining import explain_models
from tabduel.study.shipping import SavedModels
from tabduel.study.surfaces import decision_surfaces
from tabduel.tables.new_rows import read_new_rows
from tabduel.tables.options import ReadOptions, Source


@documented(rows="Rows for TabNet to explain one by one, in `row_importance.csv`.")
def explain(
    run: str | Path,
    *,
    rows: Source | None = None,
    trust: str | Iterable[str] = (),
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    skip_bad_rows: bool = False,
) -> CompareRun:
    """Add column importances to a run's report and `importance.csv`.

    Examples
    --------
    >>> tabduel.explain("runs/churn").importance
    """
    reading = options_from(ReadOptions, locals())
    with Store.resume(run) as store:
        saved = SavedModels(store, trust)
        schema = saved.board.task.table.schema
        new = None if rows is None else read_new_rows(rows, schema, reading).features
        explanation, row_shares = explain_models(saved, new)
        if row_shares is not None:
            write_csv(store.folder / "row_importance.csv", row_shares)
        store.update(explanation=explanation)
        plan = store.state.probes
        if plan and plan.surfaces and set(plan.surfaces.values) <= set(explanation.increases):
            store.update(probes=replace(plan, surfaces=decision_surfaces(saved, plan)))
        return CompareRun(store.folder, write_outputs(store), trust)
