"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24 5:00 PM, 31 Jan 2024 and 2024Q1."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import Any, Self
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa

from tabduel.tables.parsing.cells import AmbiguousCellError, by_distinct, cast, spell
from tabduel.tables.text import is_text

DTYPE = "datetime64[us]"
USUAL_FIRST_YEAR = 1970
DAY_NUMBERS = (10_000, 60_000)  # a spreadsheet's count of days, for dates from 1927 to 2064
_DAY_ZERO, _EPOCH = datetime(1899, 12, 30), datetime(1970, 1, 1)
_MICROSECOND, _NOT_A_TIME = timedelta(microseconds=1), np.iinfo(np.int64).min

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY, _WEEKDAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?:[a-z]{3,9},? )??"
_YEAR, _ANY_YEAR = r"(?P<year>(?:1[5-9]|2\d)\d\d)", r"(?P<year>\d{4}|\d\d)"
_PERIOD = r"(?P<period>[qhsmw])(?P<number>\d\d?)"
_PERIOD_MONTHS = {"m": 1, "q": 3, "h": 6, "s": 6}
_CALENDARS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?:/\d{4}-\d\d-\d\d)?",  # or a pandas week
        rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        rf"{_YEAR}[-/](?P<month>0\d|1[012])",
        rf"(?P<month>0?\d|1[012])[-/]{_YEAR}",
        rf"{_WEEKDAY}{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_ANY_YEAR}",
        rf"{_MONTH}[- ](?P<year>\d{{4}})",
        rf"{_WEEKDAY}{_MONTH}[-/ ]{_DAY},?[-/ ]?{_ANY_YEAR}",
        rf"(?:fy ?)?{_YEAR}[-/ ]?{_PERIOD}",
        rf"{_PERIOD}[-/ ](?:fy ?)?{_YEAR}",
    )
]
# Three numbers, whose order is the column's. 1.2.10 is a version.
_THREE_NUMBERS = re.compile(
    r"(?!\d\.\d+\.\d\d$|\d\d\.\d\.\d\d$)(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)"
)
_CLOCK = re.compile(
    r"(?:^|t|,? +)(?P<hour>[01]?\d|2[0-3])"
    r"(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?"
    r"|(?<=-\d\d[t ]\d\d))"  # only an ISO date may have an hour alone
    r"(?: ?(?P<half>[ap])m)?(?: ?(?P<zone>z|utc|gmt|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?))?$"
)
_DAY_NUMBER = re.compile(r"[0-9]{5}(\.[0-9]+)?")


@dataclass(frozen=True)
class DateFormat:
    """How one column writes its dates. A cell's value depends on nothing else."""

    order: str = ""  # "dmy", "mdy" or "ymd", for cells like 01/02/03; empty if nothing showed it
    first_year: int = USUAL_FIRST_YEAR  # two-digit years lie in the century that starts here
    zone: str = ""  # values are clock times in this zone; if empty, each is as it was written
    zone_stated: bool = True  # training cells named the zone, so cells that don't deserve a note
    strict: bool = True  # a date in another order is refused; otherwise it is a missing value

    description = "dates"

    def for_file(self, order: str | None) -> Self:
        """The format for new rows, given `--date-order`."""
        if not order:
            return self
        return replace(self, order=order, strict=self.order not in ("", order))

    def parse(self, column: pd.Series) -> pd.Series:
        """Clock times without a zone, with NaT for missing values and other cells."""
        values = self._cast(column)
        if values is None:
            values = by_distinct(column, self.parse_cells)
        return pd.Series(values, column.index, copy=False)

    def parse_cells(self, cells: Iterable[Any]) -> np.ndarray:
        return np.array([*map(self._microseconds, cells)], np.int64).view(DTYPE)

    def _cast(self, column: pd.Series) -> np.ndarray | None:
        """The quick way, for typed columns and plain ISO dates."""
        if column.dtype.kind == "M":
            moments = pd.DatetimeIndex(column)
        elif not is_text(column):
            return None
        elif (plain := cast(pa.array(column), pa.timestamp("us"))) is not None or not self.zone:
            return plain
        elif (instants := cast(pa.array(column), pa.timestamp("us", "UTC"))) is not None:
            moments = pd.DatetimeIndex(instants, tz=UTC)
        else:
            return None
        if moments.tz and self.zone:
            moments = moments.tz_convert(_time_zone(self.zone))
        return moments.tz_localize(None).to_numpy().astype(DTYPE)

    def _microseconds(self, cell: Any) -> int:
        try:
            moment = self._moment(spell(cell).strip().lower())
            if moment is None:
                return _NOT_A_TIME
            if moment.tzinfo:
                moment = moment.astimezone(_time_zone(self.zone)) if self.zone else moment
                moment = moment.replace(tzinfo=None)
        except OverflowError:  # a change of zone led out of the years 1 to 9999
            return _NOT_A_TIME
        return (moment - _EPOCH) // _MICROSECOND

    def _moment(self, text: str) -> datetime | None:
        if _DAY_NUMBER.fullmatch(text) and DAY_NUMBERS[0] <= float(text) <= DAY_NUMBERS[1]:
            return _DAY_ZERO + timedelta(seconds=round(float(text) * 86_400))
        calendar, clock = _split_clock(text)
        day = _EPOCH if clock and not calendar else _day(calendar, self)
        if not (day and clock):
            return day
        hour, minute, second, fraction, half, zone = clock.groups()
        hours = int(hour) % 12 + 12 * (half == "p") if half and int(hour) <= 12 else int(hour)
        micro = int(fraction[:6].ljust(6, "0")) if fraction else 0
        time = (hours, int(minute or 0), int(second or 0), micro)
        return datetime(day.year, day.month, day.day, *time, _time_zone(zone) if zone else None)


def looks_like_date(cell: str) -> bool:
    calendar, clock = _split_clock(cell.lower())
    if clock and not calendar:
        return True
    return any(pattern.fullmatch(calendar) for pattern in (_THREE_NUMBERS, *_CALENDARS))


def calendar_part(cell: str) -> str:
    """The cell without its time of day."""
    return _split_clock(cell.strip().lower())[0]


def three_numbers(calendar: str) -> tuple[str, ...]:
    """The fields of a date like 01/02/2024 or 24-01-31, whose order its column must settle."""
    found = _THREE_NUMBERS.fullmatch(calendar)
    return found.groups() if found else ()


def zone_of(cell: Any) -> str:
    """The offset that a cell states, as +09:00 or UTC, or nothing."""
    clock = _split_clock(spell(cell).strip().lower())[1]
    if not (clock and clock["zone"]):
        return ""
    return str(_time_zone(clock["zone"])).replace("UTC+", "+").replace("UTC-", "-")


def short_year(calendar: str, order: str) -> int | None:
    """The year of a date that gives it in two digits."""
    if fields := three_numbers(calendar):
        year = fields[0] if order == "ymd" and len(fields[2]) == 2 else fields[2]
    else:
        year = _named_fields(calendar).get("year", "")
    return int(year) if len(year) == 2 else None


def _split_clock(text: str) -> tuple[str, re.Match[str] | None]:
    clock = _CLOCK.search(text)
    return (text[: clock.start()] if clock else text), clock


def _named_fields(calendar: str) -> dict[str, str]:
    found = next(filter(None, (pattern.fullmatch(calendar) for pattern in _CALENDARS)), None)
    return found.groupdict() if found else {}


@lru_cache(2**16)  # a column has far fewer days than times
def _day(calendar: str, form: DateFormat) -> datetime | None:
    """A period counts as its first day."""
    if numbers := three_numbers(calendar):
        return _day_in_order(calendar, numbers, form)
    if not (fields := _named_fields(calendar)):
        return None
    if fields.get("period") == "w":
        try:
            return datetime.fromisocalendar(int(fields["year"]), int(fields["number"]), 1)
        except ValueError:
            return None
    if "period" in fields:
        month = (int(fields["number"]) - 1) * _PERIOD_MONTHS[fields["period"]] + 1
    else:
        name = fields["month"]
        month = _MONTHS.index(name) + 1 if name.isalpha() else int(name)
    return _valid_day(fields["year"], month, fields.get("day", 1), form.first_year)


def _day_in_order(calendar: str, numbers: tuple[str, ...], form: DateFormat) -> datetime | None:
    first, middle, last = numbers
    days = {
        "dmy": _valid_day(last, middle, first, form.first_year),
        "mdy": _valid_day(last, first, middle, form.first_year),
    }
    if len(first) == len(last) == 2 and form.order in ("", "ymd"):
        days["ymd"] = _valid_day(first, middle, last, form.first_year)
    days = {order: day for order, day in days.items() if day}
    order = form.order if len(last) == 2 or form.order != "ymd" else ""
    if not order and "." in calendar and "ymd" not in days:
        order = "dmy"  # dates with dots put the day first
    if not order and len(set(days.values())) > 1:
        choices = " or ".join(f"--date-order {each}" for each in days)
        part = "the year first or last" if "ymd" in days else "the day or the month first"
        raise AmbiguousCellError(f"{calendar} could have {part}; pass {choices}.")
    if order and days and order not in days and form.strict:
        raise AmbiguousCellError(
            f"{calendar} is not in the order {order}; pass --date-order {next(iter(days))} if the "
            f"whole file is written so, or --date-order {order} to count such cells as missing."
        )
    return days.get(order) if order else next(iter(days.values()), None)


def _valid_day(year: str, month: str | int, day: str | int, first_year: int) -> datetime | None:
    full_year = first_year + (int(year) - first_year) % 100 if len(year) == 2 else int(year)
    try:
        return datetime(full_year, int(month), int(day))
    except ValueError:
        return None


@cache
def _time_zone(name: str) -> tzinfo:
    """From a name like Asia/Tokyo, or an offset like +09:00."""
    if name.lower() in ("z", "utc", "gmt"):
        return UTC
    if name[0] not in "+-":
        return ZoneInfo(name)
    offset = timedelta(hours=int(name[1:3]), minutes=int(name[3:].lstrip(":") or 0))
    return timezone(-offset if name[0] == "-" else offset)


def to_utc(values: pd.Series, zone: str) -> pd.Series:
    """Clock times in `zone` as clock times in UTC. An hour that occurs twice is the first."""
    first = np.ones(len(values), bool)
    local = values.dt.tz_localize(_time_zone(zone), ambiguous=first, nonexistent="shift_forward")
    return local.dt.tz_convert(None)
