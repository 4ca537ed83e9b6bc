"""What each column is, judged from its cells and its name. The target has no say in it."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.tables import names
from tabduel.tables.options import to_paste
from tabduel.tables.parsing import identifiers
from tabduel.tables.parsing.cells import TextFormat, sample, to_text
from tabduel.tables.parsing.dates import DAY_NUMBERS, USUAL_FIRST_YEAR, DateFormat
from tabduel.tables.parsing.levels import InferredLevels, infer_levels
from tabduel.tables.parsing.measurements import (
    Conventions,
    Measured,
    measure,
    measure_dates,
    measure_numbers,
)
from tabduel.tables.parsing.numbers import NumberFormat, usual_unit
from tabduel.tables.schema import Column, Role
from tabduel.tables.table import Finding

THREADS = 4
FEW_VALUES = 10  # so few numbers beside a word are levels: 0, 1, 2, 3+
TEXT_WORDS = 4  # cells with this many words on average, and few repeats, are prose


@dataclass(frozen=True)
class Typed:
    column: Column
    values: pd.Series | None = None  # as `Schema.features` gives them; None if dropped
    findings: tuple[Finding, ...] = ()


def assign_roles(
    frame: pd.DataFrame, target: str, given: Mapping[str, Column], conventions: Conventions
) -> list[Typed]:
    """Type every column of `frame` but the target. `given` holds the roles that the user chose."""

    def type_of(name: str, cells: pd.Series) -> Typed:
        if name in given:
            return _as_given(cells, given[name], conventions)
        return _unless_constant(_judged(cells, conventions, first=name == frame.columns[0]))

    wanted = {name: cells for name, cells in frame.items() if name != target}
    with ThreadPoolExecutor(THREADS) as pool:  # Arrow's conversions run side by side
        typed = dict(zip(wanted, pool.map(type_of, wanted, wanted.values()), strict=True))
    if names.are_positions(frame.columns):
        numbers = {n: t.values for n, t in typed.items() if t.column.role == Role.NUMERIC}
        if (serial := identifiers.unnamed_serial_number(numbers)) and serial not in given:
            typed[serial] = _identifier(serial, "--numeric")
    return list(typed.values())


def kept_anyway(cells: pd.Series, conventions: Conventions) -> Typed:
    """A column that `assign_roles` dropped as an identifier or constant, in its likeliest role."""
    measured = measure(cells, conventions)
    if measured and measured.unread.empty and not identifiers.run_together(cells, measured.values):
        return _measurement(str(cells.name), measured)
    return _categorical(cells)


def level_findings(name: str, levels: InferredLevels) -> tuple[Finding, ...]:
    """Every merge of spellings, and every level that could have been a missing value."""
    findings = []
    if levels.merged:
        message = f"In {name!r}, spellings that look like slips were merged: {levels.merged:,}."
        findings.append(Finding("spelling", name, message, to_paste("--categorical", name)))
    for level in levels.lookalikes:
        message = f"In {name!r}, {level} is like the other levels, so it is not a missing value."
        findings.append(Finding("spelling", name, message))
    return tuple(findings)


def unreadable_finding(name: str, description: str, count: int, option: str = "") -> Finding:
    message = f"In {name!r}, cells that are not {description} count as missing: {count:,}."
    return Finding("unreadable", name, message, option)


def _as_given(cells: pd.Series, column: Column, conventions: Conventions) -> Typed:
    name = column.name
    if column.role == Role.DROPPED:
        return Typed(column)
    if column.role == Role.CATEGORICAL:
        return _categorical(cells, column.note, declared=True)
    measured = measure_numbers(cells, conventions)
    if measured.values.isna().all():
        raise InputError(f"Column {name!r} holds no numbers; take it out of --numeric.")
    if identifiers.run_together(cells, measured.values):
        raise InputError(
            f"Column {name!r} has numbers with too many digits to tell apart as quantities; pass "
            "it to --categorical in place of --numeric, or subtract its smallest value."
        )
    return _measurement(name, measured, column.note)


def _judged(cells: pd.Series, conventions: Conventions, *, first: bool) -> Typed:
    name = str(cells.name)
    declared = cells.dtype == "category" and not identifiers.is_nearly_unique(cells)
    if declared or cells.dtype.kind == "b":
        return _categorical(cells)
    measured = measure(cells, conventions)
    if measured is None:
        has_units = bool(usual_unit(sample(cells)))
        return _words(cells, mixed=has_units and cells.nunique() > FEW_VALUES)
    numeric = isinstance(measured.format, NumberFormat)
    if not _are_stray(measured):
        return _words(cells, mixed=numeric and measured.values.nunique() > FEW_VALUES)
    if numeric and (typed := _if_not_a_quantity(cells, measured, conventions, first=first)):
        return typed
    return _measurement(name, measured)


def _are_stray(measured: Measured) -> bool:
    """Are the unread cells slips in a column of measurements, rather than levels?"""
    if measured.unread.empty:
        return True
    distinct = measured.values.nunique()
    return distinct > FEW_VALUES and measured.unread.nunique() <= max(3, 0.05 * distinct)


def _if_not_a_quantity(
    cells: pd.Series, measured: Measured[NumberFormat], conventions: Conventions, *, first: bool
) -> Typed | None:
    """Numbers that stand for something else: rows, codes or dates."""
    name, values = str(cells.name), measured.values
    if measured.format.duration:
        return None
    long_id = names.suggests_identifier(name) and identifiers.are_too_long(values)
    if long_id or identifiers.run_together(cells, values):
        if identifiers.is_nearly_unique(cells):
            return _identifier(name, "--categorical")
        return _categorical(cells, "its numbers are too long for quantities")
    if identifiers.is_numeric_identifier(name, values, first=first):
        return _identifier(name, "--numeric")
    if names.words(name)[-1] == "id" or names.suggests_entity(name):
        whole = identifiers.are_whole(values.to_numpy())
        return _categorical(cells, "its numbers are codes") if whole else None
    if identifiers.are_padded_codes(cells, values):
        return _categorical(cells, "its numbers are codes, with zeros in front")
    if names.suggests_date(name) and values.dropna().between(*DAY_NUMBERS).all():
        return _measurement(name, measure_dates(cells, conventions), "a spreadsheet's day numbers")
    return None


def _measurement(name: str, measured: Measured, note: str = "") -> Typed:
    form, findings = measured.format, []
    if len(measured.unread):
        option = to_paste("--categorical", name)
        findings.append(unreadable_finding(name, form.description, len(measured.unread), option))
    role = Role.NUMERIC if isinstance(form, NumberFormat) else Role.DATETIME
    return Typed(Column(name, role, note or _note(form), form), measured.values, tuple(findings))


def _note(form: NumberFormat | DateFormat) -> str:
    if isinstance(form, NumberFormat):
        return "in seconds" if form.duration else form.unit and f"its unit is {form.unit}"
    notes = [f"clock times in {form.zone}"] if form.zone else []
    if form.first_year != USUAL_FIRST_YEAR:
        notes.append(f"two-digit years run from {form.first_year}")
    return "; ".join(notes)


def _words(cells: pd.Series, *, mixed: bool) -> Typed:
    name = str(cells.name)
    message = f"{name!r} mixes numbers with other text or units, so it was not read as numbers."
    findings = (Finding("mixed", name, message, to_paste("--numeric", name)),) if mixed else ()
    positions, spellings = pd.factorize(cells)
    text = to_text(pd.Series(spellings))
    distinct = text.count()
    filled = np.bincount(positions + 1, minlength=1)[1:][text.notna()].sum()
    unique = distinct >= identifiers.NEARLY_UNIQUE * filled and filled >= identifiers.MIN_ROWS
    if unique and identifiers.is_text_identifier(name, text):
        return _identifier(name, "--categorical")
    varied = distinct >= max(50, 0.3 * filled)
    if unique or (varied and np.mean([len(cell.split()) for cell in sample(text)]) >= TEXT_WORDS):
        return Typed(Column(name, Role.TEXT), TextFormat().parse(cells), findings)
    levels = infer_levels(cells, (positions, spellings))
    column = Column(name, Role.CATEGORICAL, "", levels.format)
    return Typed(column, levels.values, findings + level_findings(name, levels))


def _categorical(cells: pd.Series, note: str = "", *, declared: bool = False) -> Typed:
    name, levels = str(cells.name), infer_levels(cells, declared=declared)
    column = Column(name, Role.CATEGORICAL, note, levels.format)
    return Typed(column, levels.values, level_findings(name, levels))


def _unless_constant(typed: Typed) -> Typed:
    """One value beside missing ones is not constant: where they fall is information."""
    values, name = typed.values, typed.column.name
    if values is None or any(part.nunique(dropna=False) > 1 for part in (values[:99], values)):
        return typed
    note = "is empty" if values.isna().all() else "is the same in every row"
    finding = Finding("constant", name, f"{name!r} {note}, so it was dropped.")
    return Typed(Column(name, Role.DROPPED, f"it {note}"), findings=(finding,))


def _identifier(name: str, option: str) -> Typed:
    message = f"{name!r} identifies or counts rows, so it was dropped; {option} keeps it."
    finding = Finding("identifier", name, message, to_paste(option, name))
    return Typed(Column(name, Role.DROPPED, "it identifies rows"), findings=(finding,))
