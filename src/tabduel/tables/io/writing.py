"""Tables that tabduel writes. In a CSV file, users' text never becomes a spreadsheet formula."""

import tempfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pandas.io.common import get_handle

from tabduel.errors import InputError
from tabduel.tables.io.formats import JSON_LINES, PARQUET, WORKBOOKS
from tabduel.tables.options import Source
from tabduel.tables.parsing.cells import holds_text

_FORMULA = r"\s*[=+\-@]|\t"
_HARMLESS = r"\s*[+-][\d.,]*(?:[eE][+-]?\d+)?\s*"  # a signed number, or a sign alone


def check_destination(path: Path, source: Source) -> None:
    if path.is_dir() or path.suffix.lower() in {*WORKBOOKS, *JSON_LINES, ".arff", ".sqlite"}:
        raise InputError(f"{str(path)!r} can't be written; pass --out a .csv or .parquet file.")
    read = Path(source).expanduser() if isinstance(source, str | Path) else None
    if read and read.is_file() and path.exists() and path.samefile(read):
        raise InputError("--out is the table itself, which would be lost; choose another file.")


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
    schema = pa.schema(map(_roomy, first.schema), first.schema.metadata)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(schema))


def _roomy(field: pa.Field) -> pa.Field:
    """A later piece may hold more categories than the first."""
    coded = pa.types.is_dictionary(field.type)
    return field.with_type(pa.dictionary(pa.int32(), field.type.value_type)) if coded else field


def _write_delimited(frames: Iterable[pd.DataFrame], path: Path) -> None:
    separator = "\t" if ".tsv" in path.suffixes[-2:] else ","
    # pandas' own opener compresses as the suffix says.
    with get_handle(path, "w", compression="infer") as file:
        for number, frame in enumerate(frames):
            without_formulas(frame).to_csv(
                file.handle, sep=separator, index=False, header=not number
            )


def without_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """An apostrophe goes before each name or cell that a spreadsheet would run."""
    columns = [_as_text(column) if holds_text(column) else column for _, column in frame.items()]
    return pd.concat(columns, axis="columns").set_axis(_as_text(pd.Series(frame.columns)), axis=1)


def _as_text(cells: pd.Series) -> pd.Series:
    positions, distinct = pd.factorize(cells.astype("str"), use_na_sentinel=False)
    # The CSV writer would not quote a lone carriage return, so it would start a new row.
    text = pd.Series(distinct).str.replace(r"\r\n?", "\n", regex=True)
    text = text.mask(text.str.match(_FORMULA) & ~text.str.fullmatch(_HARMLESS), "'" + text)
    return text.take(positions).set_axis(cells.index)
