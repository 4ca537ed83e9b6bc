"""Signs that a verdict would not hold on new rows: leaks, time order and repeated entities."""

import numpy as np
import pandas as pd

from tabduel.tables import names
from tabduel.tables.audit.association import explained
from tabduel.tables.options import to_paste
from tabduel.tables.parsing.date_inference import is_birth
from tabduel.tables.parsing.levels import Levels
from tabduel.tables.schema import Role
from tabduel.tables.splits.folds import MIN_TIMES
from tabduel.tables.splits.sampling import stratified_sample
from tabduel.tables.table import Finding, Table

SAMPLE_ROWS = 20_000
# Honest columns explain more of a quantity than of a class: carat explains 93% of a price's rank.
LEAK_IN_CLASSES, LEAK_IN_QUANTITY = 0.85, 0.98
MIN_ENTITIES = 10


def find_leaks(table: Table, rows: np.ndarray) -> list[Finding]:
    """Columns that nearly give the target away in `rows`, by their values or by their blanks."""
    classify = bool(table.schema.classes)
    rows, target = _shuffled_sample(table, rows)
    enough = LEAK_IN_CLASSES if classify else LEAK_IN_QUANTITY
    findings = []
    for name, column in table.features.iloc[rows].items():
        missing = column.isna()
        if table.schema.roles[name] == Role.TEXT:
            column = Levels(fold=True).parse(column)
        if missing.any() and (share := explained(missing, target, classify)) >= enough:
            sign = f"Whether {name!r} is blank explains {share:.0%} of the target"
        elif (share := explained(column, target, classify)) >= enough:
            sign = f"{name!r} alone explains {share:.0%} of the target"
        elif classify and _is_one_class(target, ~missing.to_numpy()):
            sign = f"{name!r} is filled in for only one class of the target"
        else:
            continue
        message = f"{sign}. If it is not known before the outcome, it is a leak: drop it."
        findings.append(Finding("leak", name, message, to_paste("--drop", name), undermines=True))
    return findings


def find_time_order(features: pd.DataFrame) -> list[Finding]:
    """The column most likely to say when each row happened, if there is one."""
    candidates = [
        name
        for name, column in features.items()
        if _is_time(name, column) and column.nunique() >= MIN_TIMES
    ]
    if not candidates:
        return []
    name = max(candidates, key=lambda each: (_is_sorted(features[each]), features[each].count()))
    message = (
        f"{name!r} looks like time, but the split is random, so models learn from the future. "
        "If they will be used on later rows, split in time order."
    )
    return [Finding("time", name, message, to_paste("--order-by", name), undermines=True)]


def find_entities(table: Table, rows: np.ndarray) -> list[Finding]:
    """Columns that name someone or something that has several of the `rows`."""
    findings = []
    for name, role in table.schema.roles.items():
        if role != Role.CATEGORICAL:
            continue
        codes = table.features[name].cat.codes.to_numpy()[rows]
        sizes = np.bincount(codes[codes >= 0])
        entities, shared = np.count_nonzero(sizes), sizes[sizes > 1].sum() / len(rows)
        if entities < MIN_ENTITIES or shared < 0.1:
            continue
        small = entities >= 30 and sizes.sum() / entities <= 50
        if names.suggests_entity(name) or (
            small
            and (names.suggests_identifier(name) or (shared > 0.5 and _binds(table, name, rows)))
        ):
            message = (
                f"{name!r} repeats ({entities:,} values in {len(rows):,} rows), but the split is "
                "random, so models can recognise one they have seen. If they will be used on new "
                "ones, keep each on one side of the split."
            )
            option = to_paste("--group", name)
            findings.append(Finding("group", name, message, option, undermines=True))
    return findings


def _shuffled_sample(table: Table, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and their targets; a quantity as ranks, so that a few huge values don't decide."""
    rng = np.random.default_rng(0)
    if table.schema.classes:
        rows = rng.permutation(rows[stratified_sample(table.target[rows], SAMPLE_ROWS, rng)])
        return rows, table.target[rows]
    rows = rng.permutation(rows)[:SAMPLE_ROWS]
    return rows, pd.Series(table.target[rows]).rank().to_numpy()


def _is_one_class(target: np.ndarray, filled: np.ndarray) -> bool:
    classes = np.unique(target[filled])
    if len(classes) != 1:
        return False
    by_chance = np.mean(target == classes[0]) ** filled.sum()
    return bool(by_chance < 1e-9)


def _is_sorted(column: pd.Series) -> bool:
    return column.is_monotonic_increasing or column.is_monotonic_decreasing


def _is_time(name: str, column: pd.Series) -> bool:
    words = names.words(name)
    if is_birth(name):
        return False
    if column.dtype.kind == "M":
        return column.max() - column.min() >= pd.Timedelta(days=1) or _is_sorted(column)
    if column.dtype.kind != "f" or not names.suggests_time(name):
        return False
    return (
        _is_sorted(column)
        or words == ["year"]
        or words[-1] == "timestamp"
        or names.suggests_date(name)
    )


def _binds(table: Table, name: str, rows: np.ndarray) -> bool:
    """Do rows that share this column's value share most of their target too?"""
    codes = table.features[name].cat.codes.to_numpy()[rows]
    rows = rows[codes >= 0][np.argsort(codes[codes >= 0], kind="stable")][:SAMPLE_ROWS]
    rows, target = _shuffled_sample(table, rows)
    return explained(table.features[name].iloc[rows], target, bool(table.schema.classes)) > 0.5
