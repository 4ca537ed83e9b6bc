"""The column to predict: classes or a quantity, and which rows have one."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.tables import limits
from tabduel.tables.parsing.cells import (
    GAPS,
    MEASUREMENT_GAPS,
    canonical,
    holds_text,
    tidy,
    to_levels,
)
from tabduel.tables.parsing.identifiers import are_whole
from tabduel.tables.parsing.roles import unread_cells
from tabduel.tables.schema import Label, Role, Schema
from tabduel.tables.table import Finding

MAX_NUMBERED_CLASSES = 10  # more whole numbers than this are taken for a quantity


@dataclass(frozen=True)
class Target:
    values: np.ndarray  # floats: positions in `classes`, or the quantity; NaN where there is none
    classes: tuple[Label, ...] = ()
    findings: tuple[Finding, ...] = ()


def read_target(cells: pd.Series, problem: str | None, spelling: Schema) -> Target:
    name = str(cells.name)
    cells = cells.astype("str") if cells.dtype.kind == "M" else cells
    numbers = spelling.typed(cells, Role.NUMERIC)
    unread = unread_cells(cells, numbers)
    distinct = numbers.nunique()
    few = distinct <= min(MAX_NUMBERED_CLASSES, numbers.count() / 3) and are_whole(
        numbers.to_numpy()
    )
    mostly_numbers = unread.empty or (
        distinct > MAX_NUMBERED_CLASSES and len(unread) < numbers.count()
    )
    quantity = distinct > 2 and mostly_numbers and not few and cells.dtype != "category"
    if problem == "regression" or (problem is None and quantity):
        if not unread.empty:
            raise InputError(
                f"The target {name!r} holds {unread.iloc[0][:40]!r}, which is not a number; "
                "correct or blank such cells, or pass --problem classification."
            )
        _check_varies(name, distinct)
        return Target(numbers.to_numpy())

    numbered = unread.empty and distinct > 1
    target = _classes(cells, MEASUREMENT_GAPS - {"none", "unknown"} if numbered else _gaps(cells))
    if problem is None and numbered and distinct > 2 and cells.dtype != "category":
        message = f"The target {name!r} has {distinct} whole values, which were taken for classes."
        finding = Finding("problem", name, message, "--problem regression")
        return Target(target.values, target.classes, (finding, *target.findings))
    return target


def read_known_target(cells: pd.Series, schema: Schema) -> np.ndarray:
    """The target of further rows, in the terms of the rows that made the schema."""
    if not schema.classes:
        numbers = schema.typed(cells, Role.NUMERIC)
        values, foreign = numbers.to_numpy(), unread_cells(cells, numbers)
    else:
        position_of = {canonical(label): at for at, label in enumerate(schema.classes)}
        levels = to_levels(cells, MEASUREMENT_GAPS.difference(position_of))
        values = levels.astype("str").map(position_of).to_numpy(np.float64)
        foreign = cells[levels.notna() & np.isnan(values)]
    if not foreign.empty:
        raise InputError(
            f"The test table's target holds {str(foreign.iloc[0])[:40]!r}, which the training "
            "table's can't; spell it as there, or remove those rows."
        )
    return values


def _gaps(cells: pd.Series) -> frozenset[str]:
    """Beside EU or US, NA is a region."""
    labels = {str(label).strip() for label in cells.unique()[: limits.MAX_CLASSES]}
    coded = any(re.fullmatch("[A-Z]{2}", label) for label in labels - {"NA", "NO", "OK"})
    return GAPS - {"na"} if coded else GAPS


def _classes(cells: pd.Series, gaps: frozenset[str]) -> Target:
    name = str(cells.name)
    levels = to_levels(cells, gaps)
    count = len(levels.cat.categories)
    _check_varies(name, count)
    if count > min(limits.MAX_CLASSES, max(levels.count() / 2, limits.MIN_ROWS / 2)):
        raise InputError(
            f"The target {name!r} has {count:,} classes in {levels.count():,} rows, and the limit "
            f"is {limits.MAX_CLASSES:,} with two rows each on average; check --target, merge "
            "classes, or pass --problem regression for a quantity."
        )
    spelling_of: dict[str, Label] = {}
    for spelling, rows in cells.value_counts().items():  # the commonest spelling stands for all
        if rows:
            spelling_of.setdefault(canonical(spelling), spelling)
    labels = _as_given([spelling_of[level] for level in levels.cat.categories], holds_text(cells))
    textual = isinstance(labels[0], str)
    order = list(range(count)) if textual else sorted(range(count), key=labels.__getitem__)
    values = np.append(np.argsort(order), np.nan)[levels.cat.codes]
    classes = tuple(labels[at] for at in order)

    rare = int((levels.value_counts() < 5).sum())
    message = f"Classes of {name!r} with fewer than 5 rows, too few to learn or score well: {rare}."
    return Target(values, classes, (Finding("rare-class", name, message),) if rare else ())


def _as_given(spellings: list, from_text: bool) -> list[Label]:
    """Plain Python labels. Text becomes numbers or booleans if these are written just the same."""
    if not from_text or not any(isinstance(each, str) for each in spellings):
        plain = [each.item() if isinstance(each, np.generic) else each for each in spellings]
        return [each if isinstance(each, int | float) else str(each) for each in plain]
    texts: list = [tidy(str(each)) for each in spellings]
    if set(texts) == {"False", "True"}:
        return [text == "True" for text in texts]
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in texts):
        return [int(text) for text in texts]
    if all(re.fullmatch(r"-?[0-9]+\.[0-9]+", text) and str(float(text)) == text for text in texts):
        return [float(text) for text in texts]
    return texts


def _check_varies(name: str, distinct: int) -> None:
    if distinct < 2:
        state = "has the same value in every row" if distinct else "is empty"
        raise InputError(
            f"The target {name!r} {state}, so there is nothing to predict; check --target."
        )
