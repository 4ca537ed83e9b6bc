"""Columns that name something rather than measure it: codes, and identifiers of rows.

In a sorted file, an identifier gives the target away.
"""

import numpy as np
import pandas as pd

from tabduel.tables import names
from tabduel.tables.parsing.cells import sample
from tabduel.tables.text import TEXT, as_text, is_text

MIN_ROWS = 10  # in fewer, any column may be unique by chance
NEARLY_UNIQUE = 0.9
LARGEST_EXACT = 2**53  # beyond it, float64 skips whole numbers
_COUNTED_WORDS = {"age", "hour", "minute", "second", "amount", "price", "count", "qty", "quantity"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "postal", "plz", "fips", "sku", "ean", "upc"}


def are_whole(values: np.ndarray) -> bool:
    """NaN counts as whole. The first values rule most columns out cheaply."""
    return not any((part > np.floor(part)).any() for part in (values[:99], values))


def is_nearly_unique(values: pd.Series) -> bool:
    parts = (values.iloc[:2000], values)  # the first rows rule most columns out cheaply
    unique = all(part.nunique() >= NEARLY_UNIQUE * part.count() for part in parts)
    return unique and values.count() >= MIN_ROWS


def are_too_long(values: pd.Series) -> bool:
    numbers = values.to_numpy()
    return numbers.dtype.kind == "f" and np.fmax.reduce(np.abs(numbers)) >= LARGEST_EXACT


def run_together(cells: pd.Series, values: pd.Series) -> bool:
    """Did different long whole numbers become one float?"""
    if cells.dtype.kind == "f" or not are_too_long(values):
        return False
    digits = as_text(cells).str.strip()
    whole = digits.str.fullmatch(r"-?[1-9][0-9]*").to_numpy(bool, na_value=False)
    return bool(digits[whole].nunique() > values[whole].nunique())


def are_padded_codes(cells: pd.Series, values: pd.Series) -> bool:
    """Zeros in front make 02134 a code, unless they are slips or fill out a fixed-width amount."""
    if not is_text(cells) or not are_whole(values.to_numpy()):
        return False
    words = names.words(str(cells.name))
    if names.suggests_time(str(cells.name)) or words[-1] in _COUNTED_WORDS:
        return False
    start = cells.str.startswith("0").to_numpy(bool, na_value=False) & (values > 0).to_numpy()
    padded = cells[start]
    padded = padded[padded.str.fullmatch("[0-9]+").to_numpy(bool)]
    if padded.empty or not _CODE_WORDS.isdisjoint(words):
        return not padded.empty
    short = (values > 0) & (values < 10.0 ** min(padded.str.len().max() - 1, 300))
    return len(padded) >= max(2, 0.2 * short.sum()) and not is_nearly_unique(values)


def is_numeric_identifier(name: str, values: pd.Series, *, first: bool) -> bool:
    """Unique whole numbers may be prices, so it also takes the name or the look of a counter."""
    if not are_whole(values.to_numpy()) or len(values) < MIN_ROWS:
        return False
    if name == "Unnamed: 0" and values.min() in (0, 1):
        return True  # pandas' index, which starts again in each part of a joined table
    if names.suggests_identifier(name) or names.suggests_entity(name):
        return is_nearly_unique(values)
    if names.suggests_time(name) or "rank" in names.words(name):
        return False
    low, high = values.to_numpy().min(), values.to_numpy().max()  # NaN if any is missing
    if not len(values) - 1 <= high - low < 2 * len(values):  # a counter may have lost some rows
        return False
    in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
    # As the first column, a counter may also be shuffled, or start anywhere.
    from_the_start = 0 <= low <= 1 + 0.02 * len(values)
    if in_order:
        counts = from_the_start or (first and len(values) >= 100)
    else:
        counts = first and low in (0, 1) and high - low + 1 == len(values)
    return bool(counts) and values.is_unique


def unnamed_serial_number(numbers: dict[str, pd.Series]) -> str | None:
    """With no header to go by: the one column of long, unique numbers that lie close together.

    Map coordinates look the same, but come in pairs; and from 10⁹ on it may be Unix time.
    """
    long = [name for name, values in numbers.items() if values.min() >= 1e5]
    if len(long) != 1:
        return None
    values = numbers[long[0]]
    low, middle, high = values.quantile([0.25, 0.5, 0.75])
    close = high - low < 0.02 * middle and middle < 1e9
    return long[0] if close and are_whole(values.to_numpy()) and is_nearly_unique(values) else None


def is_text_identifier(name: str, text: pd.Series) -> bool:
    """For nearly unique text: is it a code such as C-1042 or a UUID, rather than words?"""
    if names.suggests_identifier(name):
        return True
    cells = pd.Series(sample(text), dtype=TEXT)
    counted = cells.str.fullmatch(r"\D+\d+") & (cells.str.rstrip("0123456789").nunique() <= 3)
    coded = cells.str.fullmatch(r"[\w-]*\d[\w-]*") & (cells.str.len() == cells.str.len().median())
    with_unit = cells.str.fullmatch(r"\d+[^\d]+") & (cells.str.lstrip("0123456789").nunique() <= 3)
    return bool((counted | (coded & ~with_unit)).mean() >= NEARLY_UNIQUE)
