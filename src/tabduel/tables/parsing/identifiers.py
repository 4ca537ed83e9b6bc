"""Columns that name a row rather than measure it. In a sorted file they give the target away."""

import numpy as np
import pandas as pd

from tabduel.tables import names
from tabduel.tables.parsing.cells import sample

MIN_ROWS = 10  # in fewer, any column may be unique by chance
NEARLY_UNIQUE = 0.9


def are_whole(values: np.ndarray) -> bool:
    """NaN counts as whole. The first values rule most columns out cheaply."""
    return not any((part > np.floor(part)).any() for part in (values[:99], values))


def is_nearly_unique(values: pd.Series) -> bool:
    parts = (values.iloc[:2000], values)  # the first rows rule most columns out cheaply
    unique = all(part.nunique() >= NEARLY_UNIQUE * part.count() for part in parts)
    return unique and values.count() >= MIN_ROWS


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
    low, high = values.to_numpy().min(), values.to_numpy().max()  # NaN if there are gaps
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
    cells = pd.Series(sample(text), dtype="str")
    counted = cells.str.fullmatch(r"\D+\d+") & (cells.str.rstrip("0123456789").nunique() <= 3)
    coded = cells.str.fullmatch(r"[\w-]*\d[\w-]*") & (cells.str.len() == cells.str.len().median())
    with_unit = cells.str.fullmatch(r"\d+[^\d]+") & (cells.str.lstrip("0123456789").nunique() <= 3)
    return bool((counted | (coded & ~with_unit)).mean() >= NEARLY_UNIQUE)
