"""`inspect`: how a table is read, and what looks wrong with it. Nothing is fitted."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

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


def inspect(data: Source, target: str | None = None, **table_options: Any) -> Inspection:
    """Read and audit `data` as `compare` would, with the same keywords for the table."""
    options = TableOptions(**table_options)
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
