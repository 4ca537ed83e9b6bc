"""From a file or frame to named columns, before any of them has a role."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from tabduel.errors import InputError
from tabduel.tables import limits
from tabduel.tables.io.formats import read_file
from tabduel.tables.options import ReadOptions, Source
from tabduel.tables.parsing.cells import tidy, to_text
from tabduel.tables.parsing.numbers import looks_like_number, to_numbers
from tabduel.tables.table import Finding, RawTable

_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt):?")
_OBJECT_TYPES = {
    "boolean": "boolean",
    "floating": "float64",
    "mixed-integer-float": "float64",
    "decimal": "float64",
}


def read_table(source: Source, options: ReadOptions, expected: Collection[str] = ()) -> RawTable:
    """`expected` are names that the header probably holds, which helps with very short files."""
    if isinstance(source, str | Path):
        raw = _from_path(Path(source).expanduser(), options, expected)
    elif isinstance(source, pd.DataFrame):
        raw = RawTable(source)
    elif hasattr(source, "__arrow_c_stream__"):
        raw = RawTable(pa.table(source).to_pandas())
    else:
        raise InputError(
            f"A {type(source).__name__} is not a table; pass a path, or a pandas or polars frame."
        )
    return cleaned(raw, in_file=isinstance(source, str | Path))


def cleaned(raw: RawTable, *, in_file: bool, at_end: bool = True) -> RawTable:
    """`at_end` says that no further piece of the file follows."""
    limits.check_columns(raw.frame.shape[1])
    frame = _with_plain_columns(raw.frame.reset_index(drop=True))
    if frame.empty:
        raise InputError("The table has no rows of data; add some, or pass --header-row 0.")
    limits.check_cells(frame)
    raw = replace(raw, frame=frame)
    return _without_furniture(raw, at_end) if in_file else raw


def empty_rows(frame: pd.DataFrame) -> np.ndarray:
    """The positions of the rows in which no cell is filled."""
    rows = np.arange(len(frame))
    for _, column in frame.items():
        cells = column.iloc[rows] if len(rows) < len(column) else column
        blank = cells.isna() | (cells.str.isspace() if cells.dtype == "str" else False)
        if not len(rows := rows[blank.to_numpy()]):
            break
    return rows


def _from_path(path: Path, options: ReadOptions, expected: Collection[str]) -> RawTable:
    if path.is_dir():
        raise InputError(f"{str(path)!r} is a folder; pass a file that holds one table.")
    with reading_errors(path):
        return read_file(path, options, expected)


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


def _with_plain_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Unique, tidy names; and columns of numbers, booleans, dates, categories or text."""
    named = []
    for position, (label, column) in enumerate(frame.items()):
        name = tidy(str(label))
        if name or to_text(column).notna().any():
            named.append((name or f"Unnamed: {position}", _plain(column)))
    for name, count in Counter(name for name, _ in named).items():
        if count > 1:
            raise InputError(
                f"{count} columns are named {name!r}; give each its own name, or say where the "
                "header is with --header-row (0 for none)."
            )
    return pd.DataFrame(dict(named), copy=False)


def _plain(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    if column.dtype.kind in "biufM" or column.dtype in ("str", "category"):
        return column
    kind = pd.api.types.infer_dtype(column)
    if kind == "integer" and column.dropna().abs().max() < 2**63:
        return column.astype("Int64")
    if kind in _OBJECT_TYPES:
        return column.astype(object).where(column.notna(), None).astype(_OBJECT_TYPES[kind])
    return column.astype(object).map(str, na_action="ignore").astype("str")


def _without_furniture(raw: RawTable, at_end: bool) -> RawTable:
    """Leave out headers that recur, as in joined files, and a closing row of totals."""
    frame, findings = raw.frame, raw.findings
    if any(dtype != "str" for dtype in frame.dtypes) or frame.shape[1] < 2:
        return raw
    named = [name for name in frame if not name.startswith("Unnamed: ")] or list(frame)
    suspects = frame.iloc[np.flatnonzero(frame[named[-1]] == named[-1])]
    repeats = (suspects[named] == named).all(axis="columns") & (not looks_like_number(named[-1]))
    unwanted = list(suspects.index[repeats])
    if unwanted:
        message = f"Rows that repeat the header were left out: {len(unwanted):,}."
        findings += (Finding("layout", None, message),)
    filled = np.delete(np.arange(len(frame)), empty_rows(frame))
    if at_end and len(filled) > 2 and _ends_in_totals(frame.iloc[: filled[-1] + 1]):
        unwanted.append(filled[-1])
        findings += (Finding("layout", None, "The last row holds totals and was left out."),)
    if not unwanted:
        return raw
    return replace(raw, frame=frame.drop(index=unwanted).reset_index(drop=True), findings=findings)


def _ends_in_totals(frame: pd.DataFrame) -> bool:
    """Total may be a name, so the row must also leave cells empty or hold a column's sum."""
    last = frame.iloc[-1]
    name = last.first_valid_index()
    if not _TOTAL.fullmatch(last[name].strip()) or (frame[name] == last[name]).sum() > 1:
        return False
    numbers = (to_numbers(column) for _, column in frame.items())
    return last.hasnans or any(np.isclose(each[-1], np.nansum(each[:-1])) for each in numbers)
