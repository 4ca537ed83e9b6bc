"""From a file, a frame or dicts to named columns, before any of them has a role."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa

from tabduel.errors import InputError
from tabduel.tables import limits
from tabduel.tables.io.arrow import read_parquet_folder, to_frame
from tabduel.tables.io.columns import with_plain_columns
from tabduel.tables.io.extra_rows import drop_extra_rows
from tabduel.tables.io.formats import read_file
from tabduel.tables.io.records import from_dict, from_records
from tabduel.tables.options import ReadOptions, Source
from tabduel.tables.table import RawTable


def read_table(source: Source, options: ReadOptions, expected: Collection[str] = ()) -> RawTable:
    """`expected` are names that the table probably has: the target, or the training table's.

    They help to find the header of a short file, and decide which nested columns are split up.
    """
    with limits.refusing_memory_errors():
        if not isinstance(source, str | Path):
            return checked_table(_from_memory(source, expected), expected)
        path = Path(source).expanduser()
        with reading_errors(path):
            raw = read_parquet_folder(path) if path.is_dir() else read_file(path, options, expected)
        return drop_extra_rows(checked_table(raw, expected))


def checked_table(raw: RawTable, expected: Collection[str]) -> RawTable:
    """The table with plain columns and a RangeIndex, if it has rows and is within the limits."""
    raw = with_plain_columns(raw, expected)
    if raw.frame.empty:
        raise InputError("The table has no rows of data; add some, or pass --header-row 0.")
    limits.check_cells(raw.frame)
    return raw


@contextmanager
def reading_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"There is no file {str(path)!r}; check the path.") from error
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:  # each format's library has errors of its own for a damaged file
        cause = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise InputError(
            f"{str(path)!r} can't be read ({cause!r}); check that it is whole and that its "
            "extension matches its format."
        ) from error


def _from_memory(source: object, expected: Collection[str]) -> RawTable:
    if isinstance(source, pd.DataFrame):
        return RawTable(source)
    if isinstance(source, pd.Series):
        return RawTable(pd.DataFrame([list(source)], columns=source.index, dtype=object))
    if isinstance(source, Mapping):
        return from_dict(source, expected)
    if isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
        return RawTable(from_records(source))
    if hasattr(source, "__arrow_c_stream__"):
        # polars' own call avoids the string views that older versions of Arrow can't convert.
        table = source.to_arrow() if hasattr(source, "to_arrow") else source
        if not isinstance(table, pa.Array | pa.ChunkedArray):  # a single column
            return RawTable(to_frame(pa.table(table)))
    raise InputError(
        f"A {type(source).__name__} is not a table; pass a path, a pandas or polars frame, a dict "
        "or a list of dicts."
    )
