"""What each column is, judged from its cells and its name. The target has no say in it."""

import warnings
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.tables import names
from tabduel.tables.options import to_paste
from tabduel.tables.parsing import identifiers
from tabduel.tables.parsing.cells import (
    MEASUREMENT_GAPS,
    holds_text,
    levels_of,
    sample,
    to_levels,
    to_text,
)
from tabduel.tables.parsing.dates import are_serial_dates, looks_like_date, to_dates
from tabduel.tables.parsing.numbers import looks_like_number
from tabduel.tables.parsing.units import usual_unit
from tabduel.tables.schema import Column, Role, Schema
from tabduel.tables.table import Finding

INFINITIES = {"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"}
THREADS = 4
FEW_VALUES = 10  # so few numbers beside a word are levels: 0, 1, 2, 3+
TEXT_WORDS = 4  # cells with this many words on average, and few repeats, are prose


@dataclass(frozen=True)
class Typed:
    column: Column
    values: pd.Series | None = None  # as `Schema.features` gives them; None if dropped
    finding: Finding | None = None


def assign_roles(frame: pd.DataFrame, given: Mapping[str, Column], spelling: Schema) -> list[Typed]:
    """Type every column of `frame` but the target. `given` holds the roles that the user chose."""

    def type_of(name: str, cells: pd.Series) -> Typed:
        if name in given:
            return _as_given(cells, given[name], spelling)
        return _unless_constant(_judged(name, cells, spelling, first=name == frame.columns[0]))

    wanted = {name: cells for name, cells in frame.items() if name != spelling.target}
    # Arrow's conversions run side by side. The date parser's warning filter is not thread-safe.
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(THREADS) as pool:
        typed = dict(zip(wanted, pool.map(type_of, wanted, wanted.values()), strict=True))
    if names.are_positions(frame.columns):
        numbers = {n: t.values for n, t in typed.items() if t.column.role == Role.NUMERIC}
        if (serial := identifiers.unnamed_serial_number(numbers)) and serial not in given:
            typed[serial] = _identifier(serial, "--numeric")
    return list(typed.values())


def unread_cells(cells: pd.Series, values: pd.Series) -> pd.Series:
    """The filled cells that did not become a number or a date."""
    lost = values.isna().to_numpy() & cells.notna().to_numpy()
    if not lost.any():
        return cells.iloc[:0]
    return to_text(cells[lost], MEASUREMENT_GAPS | INFINITIES).dropna()


def are_stray(unread: pd.Series, values: pd.Series) -> bool:
    """Are the unread cells slips in a column of measurements, rather than levels?"""
    if unread.empty:
        return True
    distinct = values.nunique()
    return distinct > FEW_VALUES and unread.nunique() <= max(3, 0.05 * distinct)


def _as_given(cells: pd.Series, column: Column, spelling: Schema) -> Typed:
    if column.role == Role.DROPPED:
        return Typed(column)
    values = spelling.typed(cells, column.role)
    if column.role != Role.NUMERIC:
        return Typed(column, values)
    if values.isna().all():
        raise InputError(f"Column {column.name!r} holds no numbers; take it out of --numeric.")
    return Typed(column, values, _unread_finding(column, unread_cells(cells, values), spelling))


def _judged(name: str, cells: pd.Series, spelling: Schema, *, first: bool) -> Typed:
    if cells.dtype == "category" or cells.dtype.kind == "b":
        if not identifiers.is_nearly_unique(cells):
            return Typed(Column(name, Role.CATEGORICAL), to_levels(cells))
        cells = cells.astype("str")
    unit = spelling.units.get(name)
    role = Role.NUMERIC if unit else _measurement_role(cells)
    if role is None:
        return _words(name, cells, mixed=bool(usual_unit(cells)) and cells.nunique() > FEW_VALUES)
    values = spelling.typed(cells, role)
    unread = unread_cells(cells, values)
    if not are_stray(unread, values):
        return _words(name, cells, mixed=role == Role.NUMERIC and values.nunique() > FEW_VALUES)
    if role == Role.NUMERIC and (typed := _if_not_a_quantity(name, cells, values, first=first)):
        return typed
    column = Column(name, role, f"its unit is {unit}" if unit else "")
    return Typed(column, values, _unread_finding(column, unread, spelling))


def _if_not_a_quantity(
    name: str, cells: pd.Series, values: pd.Series, *, first: bool
) -> Typed | None:
    """Numbers that stand for something else: rows, codes or dates."""
    if names.suggests_identifier(name) and values.abs().max() > 2**53:
        return _words(name, cells)  # as floats, such long numbers would run together
    if identifiers.is_numeric_identifier(name, values, first=first):
        return _identifier(name, "--numeric")
    if names.words(name)[-1] == "id" or names.suggests_entity(name):
        codes = Column(name, Role.CATEGORICAL, "its numbers are codes")
        return Typed(codes, to_levels(cells)) if identifiers.are_whole(values.to_numpy()) else None
    if names.suggests_date(name) and are_serial_dates(values.dropna()).all():
        return Typed(Column(name, Role.DATETIME, "a spreadsheet's day numbers"), to_dates(cells))
    return None


def _measurement_role(cells: pd.Series) -> Role | None:
    """Numeric or datetime, if enough cells look it to make reading them all worthwhile."""
    if not holds_text(cells):
        return Role.DATETIME if cells.dtype.kind == "M" else Role.NUMERIC
    distinct = list(dict.fromkeys(sample(cells)))
    step = len(distinct) // 50 + 1
    for role, looks in ((Role.DATETIME, looks_like_date), (Role.NUMERIC, looks_like_number)):
        if sum(map(looks, distinct[::step])) > len(distinct[::step]) / 2:
            return role
    return None


def _words(name: str, cells: pd.Series, *, mixed: bool = False) -> Typed:
    finding = _mixed_finding(name) if mixed else None
    positions, spellings = pd.factorize(cells)
    text = to_text(pd.Series(spellings))
    distinct = text.count()
    filled = np.bincount(positions + 1, minlength=1)[1:][text.notna()].sum()
    if distinct >= identifiers.NEARLY_UNIQUE * filled and filled >= identifiers.MIN_ROWS:
        if identifiers.is_text_identifier(name, text):
            return _identifier(name, "--categorical")
        return Typed(Column(name, Role.TEXT), to_text(cells), finding)
    varied = distinct >= max(50, 0.3 * filled)
    if varied and np.mean([len(cell.split()) for cell in sample(text)]) >= TEXT_WORDS:
        return Typed(Column(name, Role.TEXT), to_text(cells), finding)
    levels = levels_of(positions, spellings)
    if not finding and (merged := text.nunique() - len(levels.cat.categories)) > 0:
        message = (
            f"In {name!r}, spellings that differ only in case or form were merged: {merged:,}."
        )
        finding = Finding("spelling", name, message)
    return Typed(Column(name, Role.CATEGORICAL), levels, finding)


def _unless_constant(typed: Typed) -> Typed:
    """One value beside gaps is not constant: where the gaps fall is information."""
    values, name = typed.values, typed.column.name
    if values is None or any(part.nunique(dropna=False) > 1 for part in (values[:99], values)):
        return typed
    note = "is empty" if values.isna().all() else "is the same in every row"
    finding = Finding("constant", name, f"{name!r} {note}, so it was dropped.")
    return Typed(Column(name, Role.DROPPED, f"it {note}"), finding=finding)


def _identifier(name: str, option: str) -> Typed:
    message = f"{name!r} identifies or counts rows, so it was dropped; {option} keeps it."
    finding = Finding("identifier", name, message, to_paste(option, name))
    return Typed(Column(name, Role.DROPPED, "it identifies rows"), finding=finding)


def _mixed_finding(name: str) -> Finding:
    message = f"{name!r} mixes numbers with other text or units, so it was not read as numbers."
    return Finding("mixed", name, message, to_paste("--numeric", name))


def _unread_finding(column: Column, unread: pd.Series, spelling: Schema) -> Finding | None:
    if unread.empty:
        return None
    kind = spelling.kind_of_cells(column.name, column.role)
    message = f"In {column.name!r}, cells that are not {kind} count as gaps: {len(unread):,}."
    return Finding("unreadable", column.name, message, to_paste("--categorical", column.name))
