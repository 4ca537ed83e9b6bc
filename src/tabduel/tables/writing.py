"""Tables that tabduel writes. In a CSV file, users' text never becomes a spreadsheet formula."""

from pathlib import Path

import pandas as pd

from tabduel.errors import InputError
from tabduel.tables.cells import holds_text
from tabduel.tables.formats import JSON_LINES, PARQUET, WORKBOOKS
from tabduel.tables.options import Source

_FORMULA = r"\s*[=+\-@]|\t"
_HARMLESS = r"\s*[+-][\d.,]*(?:[eE][+-]?\d+)?\s*"  # a signed number, or a sign alone


def check_destination(path: Path, source: Source) -> None:
    if path.is_dir() or path.suffix.lower() in {*WORKBOOKS, *JSON_LINES, ".arff", ".sqlite"}:
        raise InputError(f"{str(path)!r} can't be written; pass --out a .csv or .parquet file.")
    read = Path(source).expanduser() if isinstance(source, str | Path) else None
    if read and read.is_file() and path.exists() and path.samefile(read):
        raise InputError("--out is the table itself, which would be lost; choose another file.")


def write_table(frame: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() in PARQUET:
        frame.to_parquet(path, index=False)
    else:
        separator = "\t" if ".tsv" in path.suffixes[-2:] else ","
        without_formulas(frame).to_csv(path, sep=separator, index=False)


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
