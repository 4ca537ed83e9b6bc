"""Any frame's columns in the few forms that parsing knows, under unique names.

The forms are numbers, booleans, dates, durations, categories and `TEXT`. No cell's value changes.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from tabduel.errors import InputError
from tabduel.tables import limits, names
from tabduel.tables.io import nested
from tabduel.tables.io.arrow import to_frame
from tabduel.tables.table import Finding, RawTable
from tabduel.tables.text import TEXT, as_text, is_text

MAX_EXACT_FLOAT = 2**53


def with_plain_columns(raw: RawTable, expected: Collection[str]) -> RawTable:
    limits.check_columns(raw.frame.shape[1])
    labelled = [(names.from_label(label), column) for label, column in raw.frame.items()]
    labels, columns, findings = {label for label, _ in labelled}, [], list(raw.findings)
    for position, (label, whole) in enumerate(labelled):
        for name, column in _flatten(label, _without_arrow_dtype(whole), expected):
            if name not in expected and _holds_nested(column):
                message = f"{name!r} holds lists or objects with no regular fields, read as text."
                findings.append(Finding("nested", name, message))
            column = _plain(column)
            # An empty `x` beside `x.1` is not a nested column that lacks that field.
            has_own_name = name and (name == label or name not in labels)
            if has_own_name or not is_blank(column).all():
                columns.append((name or f"Unnamed: {position}", column.array))
    limits.check_columns(len(columns))
    for name, count in Counter(name for name, _ in columns).items():
        if count > 1:
            raise InputError(
                f"{count} columns are named {name!r}; give each its own name, or say where the "
                "header is with --header-row (0 for none)."
            )
    return replace(raw, frame=pd.DataFrame(dict(columns), copy=False), findings=tuple(findings))


def is_blank(column: pd.Series) -> np.ndarray:
    if not is_text(column):
        return column.isna().to_numpy()
    cells = pa.array(column)
    blank = pc.or_(pc.utf8_is_space(cells), pc.equal(cells, "")).fill_null(True)
    return blank.to_numpy(zero_copy_only=False)


def _flatten(
    name: str, column: pd.Series, expected: Collection[str]
) -> Iterator[tuple[str, pd.Series]]:
    fields = None
    if column.dtype == object and infer_dtype(column) in ("mixed", "empty", "floating"):
        fields = nested.split_up(name, column.to_numpy(), expected)
    if fields is None:
        yield name, column
    for field, cells in (fields or {}).items():
        yield from _flatten(names.from_label(field), pd.Series(cells, dtype=object), expected)


def _holds_nested(column: pd.Series) -> bool:
    mixed = column.dtype == object and infer_dtype(column).startswith("mixed")
    return mixed and any(isinstance(cell, nested.NESTED) for cell in column)


def _without_arrow_dtype(column: pd.Series) -> pd.Series:
    if not isinstance(column.dtype, pd.ArrowDtype):
        return column
    return to_frame(pa.table({"cells": pa.array(column)}))["cells"]


def _plain(column: pd.Series) -> pd.Series:
    if column.dtype == object:
        column = _from_objects(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        holds_bytes = column.cat.categories.inferred_type == "bytes"
        return column.cat.rename_categories(_cell_as_text) if holds_bytes else column
    return column if column.dtype.kind in "biufmM" else as_text(column)


def _from_objects(column: pd.Series) -> pd.Series:
    cells = column.to_numpy()
    missing = pd.isna(cells)
    filled = cells[~missing]
    kind = infer_dtype(filled)
    if kind == "decimal" and all(cell.as_tuple().exponent == 0 for cell in filled):
        kind, filled = "integer", np.array([int(cell) for cell in filled], object)  # SQL's ids
    if kind == "integer" and filled.min() >= -(2**63) and filled.max() < 2**63:
        return pd.Series(pd.arrays.IntegerArray(_scatter(filled, missing, np.int64(0)), missing))
    if kind == "boolean":
        return pd.Series(pd.arrays.BooleanArray(_scatter(filled, missing, np.False_), missing))
    if kind in ("floating", "decimal") or (kind == "mixed-integer-float" and _fit_floats(filled)):
        return pd.Series(_scatter(filled, missing, np.float64("nan")))
    if kind in ("datetime", "datetime64", "timedelta", "timedelta64"):
        times = pd.Series(list(np.where(missing, None, cells)))
        if times.dtype != object:  # it stays so where time zones differ
            return times
    if kind != "string":
        filled = np.array([_cell_as_text(cell) for cell in filled], object)
    return pd.Series(_scatter(filled, missing, np.array(None)), dtype=TEXT)


def _scatter(filled: np.ndarray, missing: np.ndarray, blank: np.generic | np.ndarray) -> np.ndarray:
    """The filled cells in their rows, with the dtype of `blank`."""
    values = np.full(len(missing), blank)
    values[~missing] = filled
    return values


def _fit_floats(numbers: np.ndarray) -> bool:
    return all(isinstance(each, float) or abs(each) <= MAX_EXACT_FLOAT for each in numbers)


def _cell_as_text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return str(cell.tolist() if isinstance(cell, np.ndarray) else cell)
