"""What a training column shows of its dates: their order, century and time zone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabduel.errors import InputError
from tabduel.tables import names
from tabduel.tables.parsing.cells import holds_text, sample
from tabduel.tables.parsing.dates import (
    USUAL_FIRST_YEAR,
    DateFormat,
    calendar_part,
    short_year,
    three_numbers,
    zone_of,
)
from tabduel.tables.text import as_text

_YEAR_IN_FRONT = r"^\s*[0-9]{4}[-/.]"
_TIME_OF_DAY = r"[Tt ,] *[0-9]{1,2}:.*"


def calendars(column: pd.Series) -> list[str]:
    """The column's distinct days as written, but for those that start with a whole year."""
    if not holds_text(column):
        return []
    cells = pa.array(as_text(column))
    cells = cells.filter(pc.invert(pc.match_substring_regex(cells, _YEAR_IN_FRONT)))
    days = pc.replace_substring_regex(cells, _TIME_OF_DAY, "").unique().to_pylist()
    return [calendar_part(day).rstrip(" ,") for day in days]


def orders_shown(days: Iterable[str]) -> set[str]:
    """The orders that some date fits alone, of dmy and mdy."""
    pairs = {(int(fields[0]), int(fields[1])) for fields in map(three_numbers, days) if fields}
    return {
        "dmy" if first > second else "mdy"
        for first, second in pairs
        if 1 <= min(first, second) <= 12 < max(first, second) <= 31
    }


def infer_dates(column: pd.Series, given: str, file_order: str) -> tuple[DateFormat, pd.Series]:
    """The column's format and its values. `given` is `--date-order`."""
    name, days = str(column.name), calendars(column)
    form = DateFormat(_order(name, days, given, file_order), zone=usual_zone(column))
    years = {short_year(day, form.order) for day in days}
    if short_years := sorted(year for year in years if year is not None):
        form = replace(form, first_year=_first_year(short_years, is_birth(name)))
    values = form.parse(column)
    if values.count() and not short_years:  # new rows may shorten the years
        first_year = _century_around(values.min().year, values.max().year, is_birth(name))
        form = replace(form, first_year=first_year)
    return form, values


def usual_zone(column: pd.Series) -> str:
    """A typed column's zone, or the commonest offset in its cells."""
    if column.dtype.kind == "M":
        return pa.array(column.iloc[:0]).type.tz or "" if column.dt.tz else ""
    zones = Counter(filter(None, map(zone_of, sample(column))))
    return max(sorted(zones), key=zones.__getitem__, default="")


def is_birth(name: str) -> bool:
    return any("birth" in word or word in ("born", "dob") for word in names.words(name))


def _century_around(earliest: int, latest: int, birth: bool) -> int:
    """The first of a hundred years that hold these, with room for what new rows may bring."""
    if birth:
        return max(min(earliest, date.today().year - 97), latest - 99)
    if latest - earliest > 99 or USUAL_FIRST_YEAR <= earliest <= latest < USUAL_FIRST_YEAR + 100:
        return USUAL_FIRST_YEAR
    return earliest - (99 - latest + earliest) // 4


def _order(name: str, days: list[str], given: str, file_order: str) -> str:
    fields = {day: found for day in days if (found := three_numbers(day))}
    short = {day: found for day, found in fields.items() if len(found[0]) == len(found[2]) == 2}
    if given == "ymd" and short:
        return given
    if not given and len(short) > 0.95 * len(fields) and _suggest_year_first([*short.values()]):
        raise InputError(
            f"In column {name!r}, {next(iter(short))} could have the year first or last; "
            "pass --date-order ymd, --date-order dmy or --date-order mdy."
        )
    shown = orders_shown(fields)
    if len(shown) > 1:
        raise InputError(
            f"Column {name!r} has dates with the day first and others with the month first; "
            "write them all one way, or leave the column out with --drop."
        )
    if order := (shown.pop() if shown else given or file_order):
        return order
    if slashed := [day for day in fields if "." not in day]:
        raise InputError(
            f"In column {name!r}, {slashed[0]} could have the day or the month first; "
            "pass --date-order dmy or --date-order mdy."
        )
    return "dmy" if fields else ""  # dates with dots put the day first


def _suggest_year_first(dates: list[tuple[str, ...]]) -> bool:
    """Could dates like 23-01-31 start with the year, and is the last field more like a day?"""
    fields = np.array(dates, int).T
    _, month, day = fields
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    placeholder = (month < 1) | (month > 31)  # such as 00-00-00
    if not valid.any() or valid.sum() < 0.95 * (~placeholder).sum():
        return False
    first, month, last = fields[:, valid]
    firsts, months, lasts = (len(set(each)) for each in (first, month, last))
    impossible = np.mean((first < 1) | (first > 31)) > 0.05
    never_late = firsts > 1 and months >= 4 and first.max() < 28
    ends_of_months = np.all((last == 1) | (last >= 28))
    return bool(lasts > firsts or impossible or never_late or ends_of_months)


def _first_year(short_years: list[int], birth: bool) -> int:
    """Years lie in the past, but for a run that leads on from today, as due dates do."""
    now, years = date.today().year, [2000 + year for year in short_years]
    later = [year for year in years if year > now]
    latest = _end_of_run([now, *later], longest_step=10)
    if birth or latest >= USUAL_FIRST_YEAR + 100:
        latest = now
        if later:  # the oldest people may be over 100, if their years lead on from the others'
            oldest = _end_of_run([later[0], *reversed(years[: -len(later)])], longest_step=3)
            latest = min(now, oldest - 1) if oldest > now - 15 else now
    full = [year if year <= latest else year - 100 for year in years]
    return _century_around(min(full), max(full), birth)


def _end_of_run(years: list[int], longest_step: int) -> int:
    return next((a for a, b in pairwise(years) if abs(b - a) > longest_step), years[-1])
