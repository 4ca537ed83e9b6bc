"""The orders that rows may have come in: by a time column, or as the file has them."""

import numpy as np
import pandas as pd

from tabduel.tables import names
from tabduel.tables.audit.association import is_measured
from tabduel.tables.options import to_paste
from tabduel.tables.parsing.date_inference import is_birth
from tabduel.tables.splits.folds import MIN_TIMES
from tabduel.tables.table import Finding, Table

UNIX_TIMES = (8e8, 2.2e9)  # in seconds, from 1995 to 2039
SORTED = 0.95  # of the steps from one value to another go the same way


def time_columns(features: pd.DataFrame) -> list[str]:
    """The columns that may say when each row happened, the likeliest first."""
    found = [
        name
        for name, column in features.items()
        if _is_time(name, column) and column.nunique() >= MIN_TIMES
    ]
    return sorted(found, key=lambda name: (not _is_sorted(features[name]), -features[name].count()))


def find_time_order(features: pd.DataFrame) -> list[Finding]:
    return [time_finding(name) for name in time_columns(features)[:1]]


def time_finding(name: str) -> Finding:
    message = (
        f"{name!r} looks like time, but the split is random, so models learn from the future. "
        "If they will be used on later rows, split in time order."
    )
    return Finding("time", name, message, to_paste("--order-by", name), undermines=True)


def is_sorted_by_target(table: Table) -> bool:
    """Wholly, or in a few long stretches, as when sorted files are joined."""
    steps = np.diff(table.target)
    steps = steps[steps != 0]
    if table.schema.classes and len(steps) <= 3 * len(table.schema.classes):
        return True
    return bool(max(np.mean(steps > 0), np.mean(steps < 0)) >= SORTED)


def sorting_column(features: pd.DataFrame) -> str | None:
    """The first column by which the file is sorted. Levels may follow each other in any order."""
    for name, column in features.items():
        if is_measured(column):
            if _is_sorted(column.iloc[:1000].dropna()) and _is_sorted(column.dropna()):
                return str(name)
        elif column.dtype == "category":
            changes = np.count_nonzero(np.diff(column.cat.codes))
            if changes <= min(len(column.cat.categories) - 1, len(column) / 5):
                return str(name)
    return None


def _is_sorted(column: pd.Series) -> bool:
    return column.is_monotonic_increasing or column.is_monotonic_decreasing


def _is_time(name: str, column: pd.Series) -> bool:
    words = names.words(name)
    if is_birth(name) or not is_measured(column):
        return False
    if column.dtype.kind == "M":
        return column.max() - column.min() >= pd.Timedelta(days=1) or _is_sorted(column)
    if names.suggests_time(name) or words in (["t"], ["ts"]):
        named = words == ["year"] or words[-1] == "timestamp" or names.suggests_date(name)
        return named or _is_sorted(column) or _are_unix_times(column)
    return words[-1] in ("at", "ts") and _are_unix_times(column)


def _are_unix_times(column: pd.Series) -> bool:
    low, high = UNIX_TIMES
    return any(low <= column.min() / unit and column.max() / unit <= high for unit in (1, 1000))
