"""`compare`: from a table to a verdict, a report and a model."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tabduel.commands.report import write_outputs
from tabduel.parameters import documented, options_from
from tabduel.reporting.terminal import print_decision
from tabduel.run import CompareRun
from tabduel.store.state import DEFAULT_MARGIN
from tabduel.study.budget import DEFAULT_FIT_LIMIT
from tabduel.study.comparison import CompareOptions, compared
from tabduel.study.resources import ResourceOptions, open_resources
from tabduel.tables.options import Source, TableOptions


@documented()
def compare(
    data: Source,
    target: str,
    *,
    out: str | Path | None = None,
    time: str | float | None = None,
    trials: int | None = None,
    models: str | Iterable[object] = "default",
    metric: str | None = None,
    margin: float = DEFAULT_MARGIN,
    costs: str | Sequence[float] | None = None,
    search: str = "random",
    space: str = "compact",
    unlabelled: Source | None = None,
    seed: int = 0,
    problem: str | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    numeric: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    group: str | None = None,
    order_by: str | None = None,
    test: Source | None = None,
    weight: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    skip_bad_rows: bool = False,
    jobs: int | None = None,
    device: str = "cpu",
    cluster: Any = None,
    fit_limit: str | float = DEFAULT_FIT_LIMIT,
    progress: bool = True,
    started: float | None = None,
) -> CompareRun:
    """Find out whether trees or networks suit a table, and get a model for it.

    Examples
    --------
    >>> run = tabduel.compare(frame, "churn", time="5m", drop=["customer_id"])
    >>> run.verdict.outcome, run.leaderboard, run.model.predict(new_rows)
    """
    given = locals()
    options, table = options_from(CompareOptions, given), options_from(TableOptions, given)
    with (
        open_resources(options_from(ResourceOptions, given)) as resources,
        compared(data, target, table, options, resources) as (store, line_up),
    ):
        result = write_outputs(store)
        if resources.console and resources.console.is_jupyter:
            print_decision(result, resources.console)
        return CompareRun(store.folder, result, [each.name for each in line_up])
