"""Single cells: which are missing values, and what each is as text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tabduel.errors import InputError
from tabduel.tables.text import TEXT, as_text, is_text

SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
MISSING = frozenset(
    {"", "?", "na", "n/a", "nan", "nat", "null", "<na>", "\\n"} | SPREADSHEET_ERRORS
)
# These can be real levels ("none", a minus sign), but never a number or a date.
MISSING_MEASUREMENTS = MISSING | {"none", "missing", "unknown", "n.a.", ".", "-", "--", "–", "—"}
SAMPLE_CELLS = 200
FIRST_CELLS = 200  # a cast that fails is slow, so it is tried on these first

_INVISIBLE = re.compile("[\x00\u200b\ufeff]")


class AmbiguousCellError(ValueError):
    """A cell that its column's format can't settle. The message goes on from "In column x, "."""


@contextmanager
def naming_column(name: str) -> Iterator[None]:
    try:
        yield
    except AmbiguousCellError as error:
        raise InputError(f"In column {name!r}, {error}") from None


def tidy(text: str) -> str:
    """The text without padding or invisible characters, and with its accents composed."""
    if text.isascii() and "\x00" not in text:
        return text.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).strip()


def spell(cell: Any) -> str:
    """Any cell as text, the same whichever type it came in: 1.0 is "1", and a missing one ""."""
    if isinstance(cell, str):
        return str(cell)
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, Decimal) and cell.as_tuple().exponent == 0:
        return str(cell)
    if isinstance(cell, float | np.floating | Decimal):
        return _spell_float(float(cell))
    if isinstance(cell, timedelta | np.timedelta64):
        return _spell_float(pd.Timedelta(cell).total_seconds())
    if isinstance(cell, date | np.datetime64):
        return str(pd.Timestamp(cell)).removesuffix(" 00:00:00")
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)


def _spell_float(number: float) -> str:
    if number.is_integer():
        return str(int(number))
    single = np.float32(number)
    widened = float(single) == number and len(str(single)) < 10  # 0.1 once stored as float32
    return np.format_float_positional(single if widened else number)


@dataclass(frozen=True)
class TextFormat:
    """Free text: only padding is removed."""

    def parse_cells(self, cells: Iterable[Any]) -> np.ndarray:
        texts = (spell(cell).strip() for cell in cells)
        return np.array([None if text.lower() in MISSING else text for text in texts], object)

    def parse(self, column: pd.Series) -> pd.Series:
        if is_text(column):
            return to_text(column)
        return pd.Series(by_distinct(column, self.parse_cells), column.index, TEXT)


def by_distinct(column: pd.Series, parse_cells: Callable[[list[Any]], np.ndarray]) -> np.ndarray:
    """`parse_cells` of the whole column, for the work of its distinct values."""
    positions, values = pd.factorize(column)
    return parse_cells([*as_list(values), None])[positions]  # position -1 is a missing value


def as_list(values: pd.Index) -> list[Any]:
    """Far quicker than iterating over Arrow strings."""
    return values.to_numpy(object).tolist()


def cast(cells: pa.Array, kind: pa.DataType) -> np.ndarray | None:
    """Arrow's reading of a text column, if it can read every cell."""
    try:
        cells[:FIRST_CELLS].cast(kind)
        return cells.cast(kind).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def to_text(column: pd.Series, missing: frozenset[str] = MISSING) -> pd.Series:
    """The column as unpadded strings, with NaN for the `missing` spellings."""
    text = as_text(column).str.strip()
    return text.mask(text.str.lower().isin(missing))


def holds_text(column: pd.Series) -> bool:
    return column.dtype.kind == "O"  # str, object and category


def sample(column: pd.Series) -> list[str]:
    """Filled cells from all over a column of text: enough to judge what it holds."""
    if not holds_text(column):
        return []
    cells = (cell.strip() for cell in _spread(column))
    filled = [cell for cell in cells if cell.lower() not in MISSING_MEASUREMENTS]
    if len(filled) < SAMPLE_CELLS / 10 and len(column) > SAMPLE_CELLS:
        return _spread(to_text(column, MISSING_MEASUREMENTS).dropna())
    return filled


def _spread(column: pd.Series) -> list[str]:
    """Four runs of rows, evenly spaced: slices of an Arrow column cost nothing."""
    cells, run = pa.array(as_text(column)), SAMPLE_CELLS // 4
    starts = range(0, len(cells), max(run, (len(cells) - run) // 3))
    return [cell for start in starts for cell in cells[start : start + run].to_pylist() if cell]


def is_filled(cell: Any) -> bool:
    """Would it be a loss if this cell gave no number or date? Infinity counts as missing."""
    text = spell(cell).strip().lower()
    return text not in MISSING_MEASUREMENTS and text.lstrip("+-") not in ("inf", "infinity")


def unread_cells(cells: pd.Series, values: pd.Series) -> pd.Series:
    """The filled cells that did not become a number or a date, as text."""
    is_lost = values.isna().to_numpy() & cells.notna().to_numpy()
    if not is_lost.any():
        return pd.Series(dtype=TEXT)
    lost = cells[is_lost]
    filled = by_distinct(lost, lambda distinct: np.array([*map(is_filled, distinct)]))
    return as_text(lost[filled]).str.strip()
