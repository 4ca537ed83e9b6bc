"""Tables that tabduel writes. In a CSV file, users' text never becomes a spreadsheet formula."""

import io
import tempfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa

from tabduel.errors import InputError
from tabduel.tables.io.arrow import PARQUET, with_int32_codes
from tabduel.tables.io.compression import format_suffix, open_file
from tabduel.tables.io.formats import NOT_DELIMITED
from tabduel.tables.options import Source
from tabduel.tables.text import as_text

_NOT_WRITTEN = {*NOT_DELIMITED, ".sqlite", ".tar"}
_FORMULA = r"(?:\s*[=+\-@]|\t)"
_HARMLESS = r"\s*[+-][\d.,]*(?:[eE][+-]?\d+)?\s*"  # a signed number, or a sign alone


def check_destination(path: Path, source: Source) -> None:
    if path.is_dir() or (
        path.suffix.lower() not in PARQUET and format_suffix(path) in _NOT_WRITTEN
    ):
        raise InputError(f"{str(path)!r} can't be written; pass --out a .csv or .parquet file.")
    read = Path(source).expanduser() if isinstance(source, str | Path) else None
    if read and read.is_file() and path.exists() and path.samefile(read):
        raise InputError("--out is the table itself, which would be lost; choose another file.")
    if read and read.is_dir() and path.resolve().is_relative_to(read.resolve()):
        raise InputError("--out is in the table's folder, and would join it; choose another place.")


def write_table(frame: pd.DataFrame, path: Path) -> None:
    write_pieces([frame], path)


def write_pieces(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """The file appears only when it is whole, so a fault leaves any earlier one as it was."""
    write = _write_parquet if path.suffix.lower() in PARQUET else _write_delimited
    if path.exists() and not path.is_file():  # a pipe, such as /dev/stdout
        return write(frames, path)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        write(frames, partial := Path(folder, path.name))
        partial.replace(path)


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    import pyarrow.parquet

    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables)
    schema = with_int32_codes(first.schema)  # a later piece may hold more categories
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(schema))


def _write_delimited(frames: Iterable[pd.DataFrame], path: Path) -> None:
    with (
        open_file(path, "wb") as (stream, suffix),
        io.TextIOWrapper(stream, encoding="utf-8", newline="") as file,
    ):
        separator = "\t" if suffix == ".tsv" else ","
        for number, frame in enumerate(frames):
            without_formulas(frame).to_csv(file, sep=separator, index=False, header=not number)


def without_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """An apostrophe goes before each name or cell that a spreadsheet would run."""
    columns = [_escape(cells) if cells.dtype.kind == "O" else cells for _, cells in frame.items()]
    return pd.concat(columns, axis="columns").set_axis(_escape(pd.Series(frame.columns)), axis=1)


def _escape(cells: pd.Series) -> pd.Series:
    positions, distinct = pd.factorize(as_text(cells), use_na_sentinel=False)
    text = pd.Series(distinct)
    # The CSV writer would not quote for a carriage return alone, so it would start a new row.
    text = text.where(text.str.contains("\n", na=True), text.str.replace("\r", "\n"))
    runs = text.str.match(_FORMULA, na=False) & ~text.str.fullmatch(_HARMLESS, na=False)
    return text.mask(runs, "'" + text).take(positions).set_axis(cells.index)
