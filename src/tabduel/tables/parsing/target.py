"""The column to predict: classes or a quantity, and which rows have one."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.tables import limits
from tabduel.tables.parsing.cells import (
    MISSING,
    MISSING_MEASUREMENTS,
    as_list,
    naming_column,
    spell,
    unread_cells,
)
from tabduel.tables.parsing.identifiers import (
    are_padded_codes,
    are_whole,
    is_nearly_unique,
    run_together,
)
from tabduel.tables.parsing.levels import Levels, infer_levels
from tabduel.tables.parsing.measurements import Conventions, Measured, measure_numbers
from tabduel.tables.parsing.numbers import NumberFormat
from tabduel.tables.parsing.roles import level_findings
from tabduel.tables.schema import Label
from tabduel.tables.table import Finding

MAX_NUMBERED_CLASSES = 10  # more whole numbers than this are taken for a quantity


@dataclass(frozen=True)
class Target:
    values: np.ndarray  # floats: positions in `classes`, or the quantity; NaN where there is none
    format: NumberFormat | Levels  # the known levels are in the order of `classes`
    classes: tuple[Label, ...] = ()
    findings: tuple[Finding, ...] = ()


def read_target(
    cells: pd.Series, problem: str | None, conventions: Conventions, *, declared: bool
) -> Target:
    """`declared` says that each spelling is a class, as a frame's categories are."""
    name, declared = str(cells.name), declared or cells.dtype == "category"
    if declared and problem != "regression":
        return _classes(cells, MISSING, declared=True)
    measured = measure_numbers(cells, conventions)
    if problem == "regression" or (problem is None and _is_quantity(cells, measured)):
        if not measured.unread.empty:
            raise InputError(
                f"The target {name!r} holds {measured.unread.iloc[0][:40]!r}, which is not a "
                "number; correct or blank such cells, or pass --problem classification."
            )
        _check_varies(name, measured.values.nunique())
        return Target(measured.values.to_numpy(), measured.format)

    numbered = measured.format.is_plain and measured.unread.empty and measured.values.nunique() > 1
    target = _classes(cells, MISSING_MEASUREMENTS - {"none", "unknown"} if numbered else MISSING)
    if problem is None and numbered and (count := len(target.classes)) > 2:
        message = f"The target {name!r} has {count} whole values, which were taken for classes."
        finding = Finding("problem", name, message, "--problem regression")
        return replace(target, findings=(finding, *target.findings))
    return target


def read_known_target(cells: pd.Series, form: NumberFormat | Levels) -> np.ndarray:
    """The target of further rows, in the terms of the training rows."""
    with naming_column(str(cells.name)):
        values = form.parse(cells)
    if isinstance(form, Levels):
        positions = values.cat.set_categories(form.known).cat.codes
        values = positions.astype(np.float64).where(positions >= 0)
    if not (foreign := unread_cells(cells, values)).empty:
        raise InputError(
            f"The test table's target holds {foreign.iloc[0][:40]!r}, which the training "
            "table's can't; spell it as there, or remove those rows."
        )
    return values.to_numpy()


def _is_quantity(cells: pd.Series, measured: Measured[NumberFormat]) -> bool:
    numbers, unread = measured.values, measured.unread
    distinct, filled = numbers.nunique(), numbers.count()
    if distinct <= MAX_NUMBERED_CLASSES:
        few = distinct <= filled / 3 and are_whole(numbers.to_numpy())
        if distinct <= 2 or few or measured.format.unit or not unread.empty:
            return False  # a few values with a unit, like 5 mg, are labels too
    codes = are_padded_codes(cells, numbers) or (
        run_together(cells, numbers) and not is_nearly_unique(cells)
    )
    return len(unread) < filled and not codes


def _classes(cells: pd.Series, missing: frozenset[str], *, declared: bool = False) -> Target:
    name = str(cells.name)
    levels = infer_levels(cells, declared=declared, missing=missing)
    known, filled = levels.format.known, levels.values.count()
    _check_varies(name, len(known))
    if len(known) > min(limits.MAX_CLASSES, max(filled / 2, limits.MIN_ROWS / 2)):
        raise InputError(
            f"The target {name!r} has {len(known):,} classes in {filled:,} rows, and the limit "
            f"is {limits.MAX_CLASSES:,} with two rows each on average; check --target, merge "
            "classes, or pass --problem regression for a quantity."
        )
    labels = _labels(known, cells)
    order = list(range(len(known)))
    if not isinstance(labels[0], str):
        order.sort(key=labels.__getitem__)
    elif all(level.isdecimal() for level in known):  # codes with zeros in front
        order.sort(key=lambda at: int(known[at]))
    values = np.append(np.argsort(order), np.nan)[levels.values.cat.codes]
    form = replace(levels.format, known=tuple(known[at] for at in order))

    findings = level_findings(name, levels)
    if rare := int((levels.values.value_counts() < 5).sum()):
        message = (
            f"Classes of {name!r} with fewer than 5 rows, too few to learn or score well: {rare}."
        )
        findings += (Finding("rare-class", name, message),)
    return Target(values, form, tuple(labels[at] for at in order), findings)


def _labels(levels: tuple[str, ...], cells: pd.Series) -> list[Label]:
    """Plain Python labels. Text becomes numbers or booleans if these are written just the same."""
    given = {spell(cell): cell for cell in as_list(pd.Index(cells.unique()).dropna())}
    if all(isinstance(cell, int | float) for cell in given.values()):
        return [given[level] for level in levels]
    if set(levels) == {"False", "True"}:
        return [level == "True" for level in levels]
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", level) for level in levels):
        return [int(level) for level in levels]
    if all(re.fullmatch(r"-?[0-9]+\.[0-9]+", each) and str(float(each)) == each for each in levels):
        return [float(level) for level in levels]
    return list(levels)


def _check_varies(name: str, distinct: int) -> None:
    if distinct < 2:
        state = "has the same value in every row" if distinct else "is empty"
        raise InputError(
            f"The target {name!r} {state}, so there is nothing to predict; check --target."
        )
