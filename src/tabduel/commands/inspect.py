"""`inspect`: how a table is read, and what looks wrong with it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.metrics import choose_metric
from tabduel.parameters import documented, options_from
from tabduel.study.audit.findings import SEARCH_ROWS, can_experiment, with_experiments
from tabduel.tables.loading import Loaded, load_table
from tabduel.tables.options import Source, TableOptions
from tabduel.tables.prepare import audited, split_task
from tabduel.tables.schema import Label, Role
from tabduel.tables.splits.folds import Splitter
from tabduel.tables.table import Finding

SECONDS = 7  # for the quick fits, at most


@dataclass(frozen=True)
class Inspection:
    rows: int  # those with a target
    target: str | None
    classes: tuple[Label, ...]  # empty for regression
    details: pd.DataFrame  # per column, the target too: name, role, note, values, gaps
    findings: tuple[Finding, ...]
    checked: tuple[str, ...]  # what the audit looked for, in words

    @property
    def columns(self) -> dict[str, str]:
        """Each column's role."""
        return dict(zip(self.details["name"], self.details["role"], strict=True))

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        from tabduel.reporting.notebook import inspection_html

        return inspection_html(self)

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "target": self.target,
            "classes": list(self.classes),
            "columns": self.columns,
            "findings": [asdict(finding) for finding in self.findings],
            "checked": list(self.checked),
        }


@documented(target="The column to predict, to look for leaks, drift and entities.")
def inspect(
    data: Source,
    target: str | None = None,
    *,
    metric: str | None = None,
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
) -> Inspection:
    """Read and audit a table as `compare` would.

    Examples
    --------
    >>> tabduel.inspect("churn.csv", "churn").findings
    """
    options = options_from(TableOptions, locals())
    loaded = load_table(data, target, options)
    table = loaded.table
    schema, features = table.schema, table.features
    details = [
        (column.name, column.role.value, column.note, *_counts(features.get(column.name)))
        for column in schema.columns
    ]
    if schema.target:
        role = Role.CATEGORICAL if schema.classes else Role.NUMERIC
        row = (schema.target, role.value, "the target", *_counts(pd.Series(table.target)))
        details.insert(schema.target_position, row)
    return Inspection(
        len(features),
        schema.target or None,
        schema.classes,
        pd.DataFrame(details, columns=["name", "role", "note", "values", "gaps"]),
        *_audit(loaded, options, metric),
    )


def _audit(
    loaded: Loaded, options: TableOptions, metric: str | None
) -> tuple[tuple[Finding, ...], tuple[str, ...]]:
    """The findings, and what was checked."""
    scoring = choose_metric(metric, bool(loaded.table.schema.classes))
    table, copies = audited(loaded.table, options)
    checked = ["duplicates", "far-off values"]
    if table.schema.target:
        checked += ["near-duplicates", "leaks in one or two columns"]
    by_name = (*checked, *["columns named like time or an entity"] * options.splits_at_random)
    if not (table.schema.target and can_experiment(*loaded.table.features.shape)):
        return table.findings, by_name
    try:
        splitter = Splitter(table, copies, None, np.random.default_rng(0))
        task = split_task("", loaded, splitter, options)
    except InputError as error:
        finding = Finding("split", None, f"`compare` would stop: {error.message}", undermines=True)
        return (finding, *table.findings), by_name
    findings = with_experiments(task, options, scoring, SECONDS).table.findings
    if task.own_rows < SEARCH_ROWS or any(each.kind == "unchecked" for each in findings):
        return findings, by_name
    checked += ["a dominant column"]
    checked += ["worse scores on later rows or new entities"] * options.splits_at_random
    return findings, tuple(checked)


def _counts(values: pd.Series | None) -> tuple[int, int]:
    return (0, 0) if values is None else (values.nunique(), int(values.isna().sum()))
