"""Rows of cells with the header somewhere among them, as in a sheet or a JSON array of arrays."""

from collections.abc import Collection, Sequence
from datetime import timedelta

import pandas as pd

from tabduel.tables.io.header import HEAD_ROWS, find_layout
from tabduel.tables.options import ReadOptions
from tabduel.tables.table import RawTable
from tabduel.tables.text import TEXT

Range = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell, each as row and column


def read_grid(
    cells: Sequence[Sequence[object]],
    options: ReadOptions,
    expected: Collection[str],
    merged: Sequence[Range] = (),
) -> RawTable:
    """The rows are equally long. A `merged` range holds its value in its first cell."""
    header_row, decimal = options.header_row, options.decimal or "."
    rows = [[_as_written(cell, decimal) for cell in row] for row in cells]
    spans = {(top, left): right for (top, left), (_, right) in merged if right > left}
    layout = find_layout(rows[: HEAD_ROWS + (header_row or 0)], header_row, expected, spans)
    for (top, left), (bottom, right) in sorted(merged):
        if layout.first_row <= top < len(rows) and left < len(rows[top]):
            is_note = right > left and sum(map(bool, rows[top])) == 1  # such as a footnote
            for row in [] if is_note else rows[top : bottom + 1]:
                row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    frame = pd.DataFrame(rows[layout.first_row :], columns=layout.names, dtype=TEXT)
    return RawTable(frame.mask(frame == ""), layout.findings)


def _as_written(cell: object, decimal: str) -> str:
    """A number gets the `decimal` mark that it will be read by."""
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", decimal)
    return "" if cell is None else str(cell)
