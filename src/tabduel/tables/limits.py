"""The sizes beyond which a table is refused, before the work that they would stall."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabduel.errors import InputError
from tabduel.tables.memory import free_memory
from tabduel.tables.text import is_text

MIN_ROWS = 20
MAX_COLUMNS = 20_000
MAX_CLASSES = 1_000
MAX_CELL_CHARACTERS = 1_000_000
WORKING_COPIES = 5  # reading takes about this many times a table's uncompressed size
_LESS_DATA = "pass a sample of its rows, or use a machine with more memory."


def max_bytes() -> int:
    return free_memory() // WORKING_COPIES


def check_bytes(size: int) -> None:
    if size > (limit := max_bytes()):
        raise InputError(
            f"The table is larger than the {limit / 1e6:,.0f} MB that the free memory allows; "
            + _LESS_DATA
        )


@contextmanager
def refusing_memory_errors() -> Iterator[None]:
    """For a table that passes the checks, which are estimates, and still does not fit."""
    try:
        yield
    except MemoryError as error:
        raise InputError(f"The table does not fit in the free memory; {_LESS_DATA}") from error


def check_shape(rows: int, columns: int) -> None:
    check_columns(columns)
    check_cell_count(rows * columns)


def check_cell_count(count: int) -> None:
    """Short or well-packed cells take more room in memory than in their file."""
    check_bytes(5 * count)


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"The table has {count:,} columns and the limit is {MAX_COLUMNS:,}; "
            "keep fewer, and check that each example is a row."
        )


def check_cells(frame: pd.DataFrame) -> None:
    for name, column in frame.items():
        if is_text(column) and _is_too_long(pa.array(column)):
            raise InputError(
                f"Column {name!r} has a cell of more than {MAX_CELL_CHARACTERS:,} characters, "
                "which is the limit; shorten it or remove the column."
            )


def _is_too_long(cells: pa.ChunkedArray) -> bool:
    if cells.nbytes <= MAX_CELL_CHARACTERS:
        return False
    lengths = (measure(cells) for measure in (pc.binary_length, pc.utf8_length))  # cheap one first
    return all((pc.max(each).as_py() or 0) > MAX_CELL_CHARACTERS for each in lengths)


def check_rows(count: int, least: int = MIN_ROWS) -> None:
    if count < least:
        raise InputError(
            f"The table has {count} usable rows, too few to compare models on; "
            f"it takes at least {least}."
        )
