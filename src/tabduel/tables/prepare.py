"""From what the user handed over to a task: read, audit and split."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.tables import limits, names
from tabduel.tables.audit.copies import find_copies
from tabduel.tables.audit.entities import find_entities
from tabduel.tables.audit.extremes import find_extremes
from tabduel.tables.audit.leaks import find_leaks
from tabduel.tables.audit.near_copies import join_near_copies
from tabduel.tables.audit.order import find_time_order
from tabduel.tables.loading import Loaded, load_table, with_test_rows
from tabduel.tables.options import FILE_ORDER, Source, TableOptions
from tabduel.tables.parsing.identifiers import run_together
from tabduel.tables.parsing.levels import infer_levels
from tabduel.tables.parsing.measurements import measure
from tabduel.tables.parsing.roles import level_findings
from tabduel.tables.schema import Role
from tabduel.tables.splits.folds import Splitter
from tabduel.tables.table import Table, Task
from tabduel.tables.text import as_text


def prepare_task(
    source: Source,
    target: str,
    options: TableOptions,
    *,
    seed: int,
    max_rows: Callable[[Table], int | None],
    min_rows: int = limits.MIN_ROWS,
) -> Task:
    """Read, audit and split a table. The folds use a sample if `max_rows` names a limit."""
    loaded = load_table(source, target, options)
    limits.check_rows(len(loaded.cells), min_rows)
    if not loaded.table.schema.roles:
        raise InputError(
            "No column is left to learn from, as the others are dropped, constant or identifiers; "
            "add one, or keep one with --numeric or --categorical."
        )
    table, copies = audited(loaded.table, options)
    splitter = Splitter(table, copies, max_rows(loaded.table), np.random.default_rng(seed))
    stem = Path(source).name.split(".")[0] if isinstance(source, str | Path) else ""
    return split_task(stem or "table", loaded, splitter, options)


def split_task(title: str, loaded: Loaded, splitter: Splitter, options: TableOptions) -> Task:
    """The splitter's table, with the folds that the options ask for."""
    table, columns = splitter.table, list(loaded.cells.columns)
    if options.group is not None:
        name = names.find(options.group, columns)
        declared = name in names.find_all(options.categorical, columns)
        groups = infer_levels(loaded.cells[name], declared=declared)
        table = replace(table, findings=table.findings + level_findings(name, groups))
        split = splitter.by_group(name, groups.values.cat.codes.to_numpy(int))
    elif options.in_file_order(columns):
        split = splitter.forward(FILE_ORDER, np.arange(len(table.target)))
    elif options.order_by is not None:
        name = names.find(options.order_by, columns)
        split = splitter.forward(name, _time_ranks(loaded, name))
    elif options.test is not None:
        split = splitter.against_test(len(loaded.cells))
    else:
        split = splitter.at_random()
    return Task(title, table, split, row_labels=loaded.labels)


def audited(
    table: Table, options: TableOptions, *, near_copies: bool = True
) -> tuple[Table, np.ndarray]:
    """The table with any test rows and all findings, and the row that each row is a copy of."""
    training = np.arange(len(table.target))
    if options.test is not None and table.schema.target:
        table = with_test_rows(table, options.test, options)
    if not table.schema.roles or len(training) < 2:
        return table, np.arange(len(table.target))
    copies, about_copies = find_copies(table)
    if near_copies and table.schema.target:
        copies, about_near = join_near_copies(table, copies)
        about_copies += about_near
    originals = training[copies[training] == training]
    findings = find_leaks(table, originals) if table.schema.target else []
    if options.splits_at_random:
        findings += find_time_order(table.features) + find_entities(table, originals)
    findings += find_extremes(table, len(training))
    return replace(table, findings=(*findings, *table.findings, *about_copies)), copies


def _time_ranks(loaded: Loaded, name: str) -> np.ndarray:
    """Each row's rank in time, or -1 if it has none."""
    cells = loaded.cells[name]
    if cells.dtype.kind in "iuM":  # exact, where floats and local clock times may not be
        times = cells
    elif loaded.table.schema.roles.get(name) in (Role.DATETIME, Role.NUMERIC):
        times = loaded.table.features[name]
    elif cells.dtype == "category" and cells.cat.ordered:
        times = cells
    else:
        measured = measure(cells, loaded.conventions)
        if not measured or measured.values.count() <= len(measured.unread):
            raise InputError(
                f"{name!r} holds neither dates nor numbers, so it gives no order; "
                "pass --order-by a column that does."
            )
        times = measured.values
        if run_together(cells, times):
            times = _exact_numbers(cells, times)
    return pd.factorize(times, sort=True)[0]


def _exact_numbers(cells: pd.Series, floats: pd.Series) -> pd.Series:
    pairs = zip(as_text(cells).fillna("").str.strip(), floats, strict=True)
    return pd.Series(
        [int(cell) if cell.isdecimal() else each for cell, each in pairs], dtype=object
    )
