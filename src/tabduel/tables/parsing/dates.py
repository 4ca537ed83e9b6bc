"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24 5:00 PM and 31 Jan 2024."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from tabduel.errors import InputError
from tabduel.tables.parsing.cells import MEASUREMENT_GAPS, to_text

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_CLOCK = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_ZONE = r"(?: ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?))?"
_CALENDAR = (
    r"(?:1[5-9]|2\d)\d\d(?:[-/.]\d\d?[-/.]\d\d?|[-/](?:0\d|1[012]))",
    r"\d\d?[-/]\d\d?[-/](?:\d\d|\d{4})",
    r"\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d",  # but 1.2.10 is a version
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[-/ ]?{_MONTH}|{_MONTH}[-/ ]{_DAY}),?[-/ ]?(?:\d\d|\d{{4}})",
    rf"{_MONTH}[- ]\d{{4}}",
)
_DATE = rf"(?i:(?:{'|'.join(_CALENDAR)})(?:(?:t|,? +){_CLOCK}{_ZONE})?|{_CLOCK})"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)"
_ALL_SHORT = r"^(\d\d)[-/.](\d\d?)[-/.](\d\d)(?:\D|$)"  # the year could be at either end
_SHOWS_ORDER = {
    "dmy": r"(?:1[3-9]|2\d|3[01])[-/.](?:0?\d|1[012])[-/.]\d\d",
    "mdy": r"(?:0?\d|1[012])[-/.](?:1[3-9]|2\d|3[01])[-/.]\d\d",
}


def looks_like_date(cell: str) -> bool:
    return re.fullmatch(_DATE, cell) is not None


def to_dates(column: pd.Series, order: str = "") -> pd.Series:
    """Moments without a zone (UTC where one is given), with NaT for gaps and other cells."""
    if column.dtype.kind == "M":
        return _without_zone(pd.to_datetime(column, utc=True))
    with suppress(pa.ArrowInvalid):  # plain ISO dates need only a cast
        text = pa.array(column.astype("str"))
        text[:200].cast(pa.timestamp("us"))  # a cast that fails is slow, so fail early
        return text.cast(pa.timestamp("us")).to_pandas().set_axis(column.index)
    positions, distinct = pd.factorize(column)
    text = to_text(pd.Series(distinct), MEASUREMENT_GAPS)
    days = pd.to_numeric(text.where(text.str.fullmatch(r"[0-9]{5}(\.[0-9]+)?")))
    days = pd.to_timedelta(days.where(are_serial_dates(days)), unit="D").dt.round("s")
    moments = (pd.Timestamp("1899-12-30") + days).astype("datetime64[us]")
    text = _year_first(text.where(text.str.fullmatch(_DATE)), str(column.name), order)
    text = text.str.replace(r"^(\d\d?:)", r"1970-01-01 \1", regex=True)  # a time of day alone
    for spelling in ("ISO8601", None, "mixed"):  # fastest first; None is that of the first cell
        unread = text[moments.isna()].dropna()
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            read = pd.to_datetime(unread, format=spelling, errors="coerce", utc=True)
        moments.loc[unread.index] = _without_zone(read)
    return pd.Series(moments.array.take(positions, allow_fill=True), index=column.index)


def are_serial_dates(numbers: pd.Series) -> pd.Series:
    """Which numbers could be a spreadsheet's count of days, for a date from 1927 to 2064."""
    return numbers.between(10_000, 60_000)


def date_order(columns: Sequence[pd.Series], saved: str) -> str:
    """A file's order of day, month and year: the one that its columns show and agree on, if any."""
    texts = [to_text(column.drop_duplicates()) for column in columns]
    for text in texts:
        fields = _year_first_fields(text)
        if fields.size and saved == "ymd":
            return saved
        if fields.size and not saved and _suggest_year_first(*fields):
            raise InputError(
                f"In column {text.name!r}, {text[text.str.match(_ALL_SHORT)].iloc[0]} could have "
                "the year first or last; pass --date-order ymd, dmy or mdy."
            )
    shown = set().union(*map(_orders_shown, texts))
    return shown.pop() if len(shown) == 1 else saved


def _year_first_fields(text: pd.Series) -> np.ndarray:
    """Years, months and days, if the dates are like 23-01-31 and could be read so, bar slips."""
    fields = text[text.str.match(_YEAR_LAST)].str.extract(_ALL_SHORT).astype(float).to_numpy().T
    _, month, day = fields
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    placeholder = (month < 1) | (month > 31)  # such as 00-00-00
    return fields[:, valid & (valid.sum() >= 0.95 * (~placeholder).sum())]


def _suggest_year_first(first: np.ndarray, month: np.ndarray, last: np.ndarray) -> bool:
    """Does the first field look less like days of the month than the last?"""
    firsts, months, lasts = (len(set(each)) for each in (first, month, last))
    impossible = np.mean((first < 1) | (first > 31)) > 0.05
    never_late = firsts > 1 and months >= 4 and first.max() < 28
    ends_of_months = np.all((last == 1) | (last >= 28))
    return bool(lasts > firsts or impossible or never_late or ends_of_months)


def has_year_last(cell: str) -> bool:
    return bool(re.match(_YEAR_LAST, cell)) and looks_like_date(cell)


def _orders_shown(text: pd.Series) -> set[str]:
    return {order for order, sign in _SHOWS_ORDER.items() if text.str.match(sign).any()}


def _year_first(text: pd.Series, name: str, order: str) -> pd.Series:
    if order == "ymd":
        short = text.str.match(_ALL_SHORT)
        dashed = text.str.replace(_YEAR_LAST, r"\1-\2-\3", regex=True)
        text, order = text.mask(short, _with_century(dashed)), ""
    year_last = text[text.str.match(_YEAR_LAST)]
    if year_last.empty:
        return text
    shown = _orders_shown(year_last)
    if len(shown) > 1:
        raise InputError(
            f"Column {name!r} has dates with the day first and others with the month first; "
            "write them all one way, or leave the column out with --drop."
        )
    if not (shown or order or year_last.str.match(r"\d+\.").all()):
        raise InputError(
            f"In column {name!r}, {year_last.iloc[0]} could have the day or the month first; "
            "pass --date-order dmy or --date-order mdy."
        )
    order = shown.pop() if shown else order or "dmy"  # dates with dots put the day first
    reordered = r"\3-\1-\2" if order == "mdy" else r"\3-\2-\1"
    return _with_century(text.str.replace(_YEAR_LAST, reordered, regex=True))


def _with_century(text: pd.Series) -> pd.Series:
    text = text.str.replace(r"^([0-6]\d-\d)", r"20\1", regex=True)
    return text.str.replace(r"^([7-9]\d-\d)", r"19\1", regex=True)


def _without_zone(moments: pd.Series) -> pd.Series:
    return moments.dt.tz_localize(None).astype("datetime64[us]")
