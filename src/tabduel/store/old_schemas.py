"""How runs of formats 1 to 3 read their tables, in the terms of today's schema."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from tabduel.tables.parsing.cells import TextFormat, spell
from tabduel.tables.parsing.dates import DateFormat, to_utc
from tabduel.tables.parsing.levels import Levels
from tabduel.tables.parsing.numbers import NumberFormat
from tabduel.tables.schema import Format, Role
from tabduel.tables.table import Table


def lift_schema(saved: dict[str, Any]) -> dict[str, Any]:
    """A schema of formats 1 to 3 as `Schema.from_json` takes it. A newer one stays as it is.

    Those runs had one decimal mark and date order, folded every level, read two-digit years from
    1970 and turned time zones to UTC. Formats 1 and 2 knew no units.
    """
    if "target_format" in saved:
        return saved
    decimal, units, target = saved["decimal"], saved.get("units", {}), saved["target"]

    def numbers(name: str) -> NumberFormat:
        return NumberFormat(decimal, thousands=decimal == ".", unit=units.get(name, ""))

    def format_of(name: str, role: str) -> dict[str, Any]:
        others: dict[Role, Format] = {
            Role.NUMERIC: numbers(name),
            Role.CATEGORICAL: Levels(fold=True),
            Role.DATETIME: DateFormat(saved["date_order"], 1970, "UTC", zone_stated=False),
        }
        return asdict(others.get(Role(role), TextFormat()))

    classes = tuple(map(spell, saved["classes"]))
    return {
        "columns": [
            {**column, "format": format_of(column["name"], column["role"])}
            for column in saved["columns"]
        ],
        "target": target,
        "classes": saved["classes"],
        "target_position": saved["target_position"],
        "target_format": asdict(Levels(classes) if classes else numbers(target)),
    }


def as_read_before(table: Table) -> pd.DataFrame:
    """A newly read table's features as formats 1 to 3 held them, where the roles are the same."""
    features = table.features.copy(deep=False)
    for column in table.schema.used:
        values = features[column.name]
        if isinstance(column.format, Levels):
            features[column.name] = Levels(fold=True).parse(values)
        elif isinstance(column.format, DateFormat) and column.format.zone:
            features[column.name] = to_utc(values, column.format.zone)
    return features
