"""`inspect`: how a table is read, and what looks wrong with it. Nothing is fitted."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from tabduel.parameters import documented, options_from
from tabduel.tables.loading import load_table
from tabduel.tables.options import Source, TableOptions
from tabduel.tables.prepare import audited
from tabduel.tables.schema import Label, Role
from tabduel.tables.table import Finding


@dataclass(frozen=True)
class Inspection:
    rows: int  # those with a target
    target: str | None
    classes: tuple[Label, ...]  # empty for regression
    details: pd.DataFrame  # per column, the target too: name, role, note, values, gaps
    findings: tuple[Finding, ...]

    @property
    def columns(self) -> dict[str, str]:
        """Each column's role."""
        return dict(zip(self.details["name"], self.details["role"], strict=True))

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "target": self.target,
            "classes": list(self.classes),
            "columns": self.columns,
            "findings": [asdict(finding) for finding in self.findings],
        }


@documented(target="The column to predict, to look for leaks.")
def inspect(
    data: Source,
    target: str | None = None,
    *,
    problem: str | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    numeric: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    group: str | None = None,
    order_by: str | None = None,
    test: Source | None = None,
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
    table = load_table(data, target, options).table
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
        audited(table, options)[0].findings,
    )


def _counts(values: pd.Series | None) -> tuple[int, int]:
    return (0, 0) if values is None else (values.nunique(), int(values.isna().sum()))
