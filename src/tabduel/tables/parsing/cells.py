"""Single cells: which are gaps, and which spellings are one level."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa

SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
GAPS = frozenset({"", "?", "na", "n/a", "nan", "nat", "null", "<na>", "\\n", *SPREADSHEET_ERRORS})
# These can be real levels ("none", a minus sign), but never a number or a date.
MEASUREMENT_GAPS = GAPS | {"none", "missing", "unknown", "n.a.", ".", "-", "--", "–", "—"}
SAMPLE_CELLS = 200

_INVISIBLE = re.compile("[\x00\u200b\ufeff]")
_PLAIN_NUMBER = re.compile(r"(-?)0*(\d+)(?:\.(\d*?)0*)?")
_TRUTH = {"true": "1", "false": "0"}


def tidy(text: str) -> str:
    """The text without padding or invisible characters, and with its accents composed."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).strip()


def canonical(value: object) -> str:
    """One string for every spelling of a level: 1, 1.0, "01" and True; "Yes", " yes" and "YES."."""
    if isinstance(value, float | np.floating):
        value = np.format_float_positional(value + 0, trim="-")  # adding 0 makes -0.0 plain 0
    text = " ".join(unicodedata.normalize("NFKC", tidy(str(value))).casefold().split())
    if number := _PLAIN_NUMBER.fullmatch(text):
        sign, whole, fraction = number.groups()
        return f"{sign}{whole}.{fraction}" if fraction else sign + whole
    return _TRUTH.get(text) or text.removesuffix(".") or text


def to_levels(column: pd.Series, gaps: frozenset[str] = GAPS) -> pd.Series:
    """The column as a category of canonical strings, in sorted order."""
    positions, values = pd.factorize(column)
    return levels_of(positions, values, gaps).set_axis(column.index)


def levels_of(positions: np.ndarray, values: pd.Index, gaps: frozenset[str] = GAPS) -> pd.Series:
    """As `to_levels`, for a column that is factorized already."""
    spelt = [canonical(value) for value in values.to_numpy()]
    levels = sorted(set(spelt) - gaps)
    code_of = {level: code for code, level in enumerate(levels)}
    codes = np.array([*(code_of.get(each, -1) for each in spelt), -1])[positions]  # -1 is a gap
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str")))


def to_text(column: pd.Series, gaps: frozenset[str] = GAPS) -> pd.Series:
    """The column as unpadded strings, with gaps as missing values."""
    text = column.astype("str").str.strip()
    return text.mask(text.str.lower().isin(gaps))


def holds_text(column: pd.Series) -> bool:
    return column.dtype.kind == "O"  # str, object and category


def sample(column: pd.Series) -> list[str]:
    """Filled cells from all over the column, as text: enough to judge what it holds."""
    cells = (cell.strip() for cell in _spread(column))
    filled = [cell for cell in cells if cell.lower() not in MEASUREMENT_GAPS]
    if len(filled) < SAMPLE_CELLS / 10 and len(column) > SAMPLE_CELLS:
        return _spread(to_text(column, MEASUREMENT_GAPS).dropna())
    return filled


def _spread(column: pd.Series) -> list[str]:
    """Four runs of rows, evenly spaced: slices of an Arrow column cost nothing."""
    cells, run = pa.array(column.astype("str")), SAMPLE_CELLS // 4
    starts = range(0, len(cells), max(run, (len(cells) - run) // 3))
    return [cell for start in starts for cell in cells[start : start + run].to_pylist() if cell]
