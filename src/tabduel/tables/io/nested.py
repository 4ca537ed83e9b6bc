"""Cells that hold objects or lists become columns: `size.width`, `vector[0]`.

A field's name depends on its own cell alone. The training table's cells decide which columns are
split up, and for new rows the training table's names do.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

NESTED = (Mapping, list, tuple, np.ndarray)
MAX_SPARSE_FIELDS = 100  # more keys than this, each in few rows, are data rather than names


def has_fields(name: str, cell: object, expected: Collection[str]) -> bool:
    """Whether the cell is nested, and gives a column that is `expected`."""
    if not isinstance(cell, NESTED) or name in expected or not _fields_among(expected, name):
        return False
    return any(
        has_fields(name + suffix, value, expected)
        if isinstance(value, NESTED)
        else name + suffix in expected
        for suffix, value in _fields(cell).items()
    )


def split_up(name: str, cells: np.ndarray, expected: Collection[str]) -> dict[str, list] | None:
    """The fields of a column of objects, one level down, or None if it stays whole."""
    if name in expected:
        return None
    filled = cells[~pd.isna(cells)]
    if not all(isinstance(cell, NESTED) for cell in filled):
        return None
    wanted = _fields_among(expected, name)
    if not wanted and not _has_regular_fields([cell for cell in filled if len(cell)]):
        return None
    rows = [_fields(cell) if isinstance(cell, NESTED) else {} for cell in cells]
    suffixes = dict.fromkeys(suffix for row in rows for suffix in row)
    columns = {name + suffix: [row.get(suffix) for row in rows] for suffix in suffixes}
    # A field that none of these rows has is missing, as it would be beside rows that have it.
    given = {*columns, *(field for column in columns for field in _fields_among(wanted, column))}
    return columns | {field: [None] * len(cells) for field in wanted if field not in given}


def _fields(cell: Any) -> dict[str, object]:
    if isinstance(cell, Mapping):
        return {f".{key}": value for key, value in cell.items()}
    return {f"[{position}]": value for position, value in enumerate(cell)}


def _fields_among(names: Collection[str], parent: str) -> list[str]:
    return [name for name in names if name.startswith((f"{parent}.", f"{parent}["))]


def _has_regular_fields(cells: list) -> bool:
    """Objects that share their keys do, and so do equally long lists, unless they list words."""
    if cells and all(isinstance(cell, Mapping) for cell in cells):
        keys = len(set().union(*cells))
        return keys <= max(MAX_SPARSE_FIELDS, 10 * sum(map(len, cells)) / len(cells))
    return len(set(map(len, cells))) == 1 and not any(
        isinstance(cell, Mapping) or isinstance(cell[0], str) for cell in cells
    )
