"""Columns that name someone or something with several rows, such as a patient or a site."""

import numpy as np
import pandas as pd

from tabduel.tables import names
from tabduel.tables.audit.association import (
    SAMPLE_ROWS,
    as_numbers,
    disagreement,
    explained,
    shuffled_sample,
    spread,
)
from tabduel.tables.options import to_paste
from tabduel.tables.schema import Role
from tabduel.tables.table import Finding, Table

MIN_NAMED, MIN_UNNAMED = 10, 20  # different values; fewer are a fixed list, such as of regions
COMMONEST = 0.2  # no entity has a larger share of the rows
MIN_PAIRS = 50
MIN_LIKENESS = 0.08


def find_entities(table: Table, rows: np.ndarray) -> list[Finding]:
    """Categories that look like entities in `rows`, by their name or their hold on the target."""
    findings = []
    for name, role in table.schema.roles.items():
        if role != Role.CATEGORICAL:
            continue
        codes = table.features[name].cat.codes.to_numpy()[rows]
        sizes = np.bincount(codes[codes >= 0])
        entities, shared = np.count_nonzero(sizes), sizes[sizes > 1].sum() / len(rows)
        if entities < MIN_NAMED or shared < 0.1:
            continue
        small = entities >= 30 and sizes.sum() / entities <= 50
        if names.suggests_entity(name) or (
            small
            and (names.suggests_identifier(name) or (shared > 0.5 and _binds(table, name, rows)))
        ):
            findings.append(entity_finding(name, int(entities), len(rows)))
    return findings


def entity_finding(name: str, entities: int, rows: int) -> Finding:
    message = (
        f"{name!r} repeats ({entities:,} values in {rows:,} rows), but the split is random, so "
        "models can recognise one they have seen. If they will be used on new ones, keep each on "
        "one side of the split."
    )
    return Finding("group", name, message, to_paste("--group", name), undermines=True)


def repeating_columns(features: pd.DataFrame) -> list[str]:
    """Columns of any name or type that have many values, each in a few of these rows."""
    found = []
    for name, column in features.items():
        if column.dtype.kind == "M" or names.suggests_time(name):
            continue
        sizes = np.bincount(pd.factorize(column)[0] + 1)[1:]
        enough = MIN_NAMED if names.suggests_identifier(name) else MIN_UNNAMED
        repeats = sizes.sum() - len(sizes)
        if len(sizes) >= enough and repeats >= MIN_PAIRS and sizes.max() <= COMMONEST * sizes.sum():
            found.append(name)
    return found


def likeness(column: pd.Series, target: np.ndarray, errors: np.ndarray, classify: bool) -> float:
    """How much more alike rows with one value are than rows with the next value, from 0 to 1.

    An entity's rows share their target, or a simple model's `errors`, while a neighbouring value
    says nothing. Neighbouring values of a quantity are nearly as alike. Rows come shuffled.
    """
    values = as_numbers(column)
    order = np.argsort(values, kind="stable")[: column.count()]
    _, starts, value, sizes = np.unique(
        values[order], return_index=True, return_inverse=True, return_counts=True
    )
    at = np.flatnonzero(value[:-1] == value[1:])
    following = (value[at] + 1) % len(sizes)
    own, same = order[at], order[at + 1]
    near = order[starts[following] + (at - starts[value[at]]) % sizes[following]]

    def gains(outcome: np.ndarray, classes: bool) -> tuple[float, float]:
        total = spread(outcome[order], classes) or np.inf
        within, across = (disagreement(outcome[own], outcome[b], classes) for b in (same, near))
        gain = (across.astype(np.float64) - within) / total
        is_clear = gain.mean() > 3 * gain.std() / np.sqrt(len(gain))
        return gain.mean() if is_clear else 0.0, 1 - across.mean() / total

    by_value, by_neighbourhood = gains(target, classify)
    if column.dtype.kind == "f" and by_neighbourhood > max(by_value, 0.15):
        return 0.0
    ranks = (pd.Series(each).rank().to_numpy() for each in (errors, np.abs(errors)))
    best = max(by_value, *(gains(each, False)[0] for each in ranks))
    return best if best >= MIN_LIKENESS else 0.0


def _binds(table: Table, name: str, rows: np.ndarray) -> bool:
    """Do rows that share this column's value share most of their target too?"""
    codes = table.features[name].cat.codes.to_numpy()[rows]
    rows = rows[codes >= 0][np.argsort(codes[codes >= 0], kind="stable")][:SAMPLE_ROWS]
    rows, target = shuffled_sample(table, rows)
    values = as_numbers(table.features[name].iloc[rows])
    return explained(values, target, bool(table.schema.classes)) > 0.5
