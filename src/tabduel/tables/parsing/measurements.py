"""Training columns of numbers or dates: each one's format, judged beside the rest of its file."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import pandas as pd

from tabduel.tables.options import ReadOptions
from tabduel.tables.parsing import date_inference
from tabduel.tables.parsing.cells import (
    AmbiguousCellError,
    holds_text,
    naming_column,
    sample,
    unread_cells,
)
from tabduel.tables.parsing.dates import DateFormat, calendar_part, looks_like_date, three_numbers
from tabduel.tables.parsing.durations import are_durations
from tabduel.tables.parsing.numbers import NumberFormat, looks_like_number, usual_unit
from tabduel.tables.text import as_text

MOST_WITHOUT_UNIT = 0.02  # of a column's filled cells

Form = TypeVar("Form", NumberFormat, DateFormat)


@dataclass(frozen=True)
class Conventions:
    """What a whole file shows or the user says, for columns whose own cells leave it open."""

    separator: str
    decimal: str
    date_order: str
    given_order: str


@dataclass(frozen=True)
class Measured(Generic[Form]):
    format: Form
    values: pd.Series
    unread: pd.Series  # filled cells that gave no value


def find_conventions(frame: pd.DataFrame, separator: str, options: ReadOptions) -> Conventions:
    """One 13/02/2024 or 0,5 settles the whole file, unless another column disagrees."""
    marks: set[str] = set()
    orders: set[str] = set()
    for _, column in frame.items():
        cells = sample(column)
        unit = usual_unit(cells)
        if unit or _mostly_numbers(cells):
            shown = NumberFormat(unit=unit).marks_shown(cells)
            if shown["."] != shown[","]:
                marks.add(max(shown, key=shown.__getitem__))
        elif any(three_numbers(calendar_part(cell)) for cell in cells[:9]):
            orders |= date_inference.orders_shown(date_inference.calendars(column))
    decimal, order = (found.pop() if len(found) == 1 else "" for found in (marks, orders))
    return Conventions(separator, options.decimal or decimal, order, options.date_order or "")


def measure(column: pd.Series, conventions: Conventions) -> Measured | None:
    """The column as numbers or dates, if enough cells look it to make reading all worthwhile."""
    if not holds_text(column):
        if column.dtype.kind == "M":
            return measure_dates(column, conventions)
        return measure_numbers(column, conventions)
    cells = sample(column)
    distinct = list(dict.fromkeys(cells))
    distinct = distinct[:: len(distinct) // 50 + 1]
    if are_durations(cells):
        return _measure_numbers(column, cells, NumberFormat(duration=True), conventions)
    if sum(map(looks_like_date, distinct)) > len(distinct) / 2:
        dates = measure_dates(column, conventions)
        if are_durations([*cells, *dates.unread[:9]]):  # the sample may hold no time past 24 hours
            return _measure_numbers(column, cells, NumberFormat(duration=True), conventions)
        return dates
    if unit := usual_unit(cells):
        numbers = _measure_numbers(column, cells, NumberFormat(unit=unit), conventions)
        filled = numbers.values.count() + len(numbers.unread)
        return numbers if len(numbers.unread) <= MOST_WITHOUT_UNIT * filled else None
    if _mostly_numbers(distinct):
        return _measure_numbers(column, cells, NumberFormat(), conventions)
    return None


def measure_numbers(column: pd.Series, conventions: Conventions) -> Measured[NumberFormat]:
    cells = sample(column)
    if column.dtype.kind == "m" or are_durations(cells):
        return _measure_numbers(column, cells, NumberFormat(duration=True), conventions)
    return _measure_numbers(column, cells, NumberFormat(unit=usual_unit(cells)), conventions)


def measure_dates(column: pd.Series, conventions: Conventions) -> Measured[DateFormat]:
    with naming_column(str(column.name)):
        form, values = date_inference.infer_dates(
            column, conventions.given_order, conventions.date_order
        )
    return Measured(form, values, unread_cells(column, values))


def _measure_numbers(
    column: pd.Series, cells: list[str], start: NumberFormat, conventions: Conventions
) -> Measured[NumberFormat]:
    form = start.fitted(cells, conventions.decimal, conventions.separator)
    try:
        values = form.parse(column)
    except AmbiguousCellError:  # the sample was not enough, so every cell with a mark has a say
        text = as_text(column).dropna()
        marked = text[text.str.contains("[.,]")].unique().tolist()
        form = start.fitted(marked, conventions.decimal, conventions.separator)
        with naming_column(str(column.name)):
            values = form.parse(column)
    return Measured(form, values, unread_cells(column, values))


def _mostly_numbers(cells: list[str]) -> bool:
    return sum(map(looks_like_number, cells)) > len(cells) / 2
