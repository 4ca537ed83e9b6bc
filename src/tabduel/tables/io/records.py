"""JSON files, and Python's dicts and lists of them.

Cells stay Python objects here. `pandas.read_json` would round long integers beside a null.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from tabduel.errors import InputError
from tabduel.tables.io.grid import read_grid
from tabduel.tables.io.nested import has_fields
from tabduel.tables.options import ReadOptions
from tabduel.tables.table import Finding, RawTable


def from_records(records: Sequence[Mapping]) -> pd.DataFrame:
    return pd.DataFrame([dict(record) for record in records], dtype=object)


def from_dict(content: Mapping, expected: Collection[str]) -> RawTable:
    """One row, or columns, or rows under their keys."""
    values = list(content.values())
    if not all(map(is_list_like, values)) or any(
        has_fields(str(key), value, expected) for key, value in content.items()
    ):
        return RawTable(from_records([content]))
    if values and all(isinstance(value, Mapping) for value in values):
        return _from_dict_of_dicts(content, expected)
    if len(lengths := set(map(len, values))) > 1:
        raise InputError(
            f"The columns have from {min(lengths):,} to {max(lengths):,} cells; "
            "give each one cell for every row."
        )
    return RawTable(pd.DataFrame({key: _as_column(value) for key, value in content.items()}))


def _as_column(cells: Any) -> pd.Series:
    if isinstance(cells, pd.Series):
        return cells  # pandas lines these up by their index
    if hasattr(cells, "dtype") and getattr(cells, "ndim", None) == 1:
        return pd.Series(cells)
    return pd.Series(list(cells), dtype=object)


def _from_dict_of_dicts(content: Mapping, expected: Collection[str]) -> RawTable:
    """pandas' orients "columns" and "index" differ only in which keys name the columns."""

    def likeness_to_names(keys: Collection) -> tuple[int, bool, int]:
        labels = set(map(str, keys))
        return len(labels.intersection(expected)), not all(map(str.isdecimal, labels)), -len(labels)

    inner = dict.fromkeys(key for value in content.values() for key in value)
    if likeness_to_names(inner) > likeness_to_names(content):
        note = Finding("layout", None, "Each outer key was read as a row, and is not a column.")
        return RawTable(from_records(list(content.values())), (note,))
    columns = {name: [cells.get(key) for key in inner] for name, cells in content.items()}
    return RawTable(pd.DataFrame(columns, dtype=object))


def read_json_lines(data: bytes) -> pd.DataFrame:
    records = []
    for number, line in enumerate(data.splitlines(), start=1):
        try:
            records += [{**json.loads(line)}] if line.strip() else []
        except (ValueError, TypeError) as error:
            raise InputError(
                f"Line {number:,} is not a JSON object; JSON Lines has one object on each line."
            ) from error
    return pd.DataFrame(records, dtype=object)


def read_json(data: bytes, options: ReadOptions, expected: Collection[str]) -> RawTable:
    try:
        content = json.loads(data)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return RawTable(read_json_lines(data))
        raise InputError(
            f"The file is not valid JSON at line {error.lineno:,}, column {error.colno:,} "
            f"({error.msg!r}); mend it there."
        ) from error
    if _is_list_of(content, dict):
        return RawTable(from_records(content))
    if _is_list_of(content, list) and len(set(map(len, content))) == 1:
        return read_grid(content, options, expected)
    if isinstance(content, dict):
        return _from_json_object(content, expected)
    raise InputError(
        "The JSON holds no table; pass an array of objects or of equally long arrays, or an "
        "object of columns."
    )


def _from_json_object(content: dict, expected: Collection[str]) -> RawTable:
    data, schema = content.get("data"), content.get("schema")
    if "columns" in content and _is_list_of(data, list):  # pandas' orient "split"
        labels = [tuple(each) if isinstance(each, list) else each for each in content["columns"]]
        return RawTable(pd.DataFrame(data, columns=labels, dtype=object))
    if isinstance(schema, dict) and "fields" in schema and _is_list_of(data, dict):
        return RawTable(_with_table_schema(from_records(content["data"]), schema))
    lists = [key for key, value in content.items() if _is_list_of(value, dict)]
    if len(lists) == 1 and content.keys().isdisjoint(expected):  # as web services wrap their rows
        others = [value for key, value in content.items() if key != lists[0]]
        rows = content[lists[0]]
        if not any(isinstance(value, list) and len(value) == len(rows) for value in others):
            note = Finding("layout", None, f"The rows were read from the key {lists[0]!r}.")
            return RawTable(from_records(rows), (note,))
    return from_dict(content, expected)


def _with_table_schema(frame: pd.DataFrame, schema: dict) -> pd.DataFrame:
    """pandas' orient "table" declares levels and time zones, and stores the index as a field."""
    for field in schema["fields"]:
        name = str(field["name"])
        if "enum" in field.get("constraints", ()):
            frame[name] = frame[name].astype("category")
        elif zone := field.get("tz"):
            frame[name] = pd.to_datetime(frame[name], utc=True).dt.tz_convert(zone)
    return frame.drop(columns="index") if schema.get("primaryKey") == ["index"] else frame


def _is_list_of(content: object, kind: type) -> bool:
    return isinstance(content, list) and bool(content) and all(isinstance(x, kind) for x in content)
