"""Rows that are copies of each other. Split apart, they reward a model for memorising."""

import numpy as np
import pandas as pd

from tabduel.tables.audit.association import disagreement, spread
from tabduel.tables.table import Finding, Table

COMMON_ROW = 0.1  # a row that makes up this share of a table is its normal state, not a copy
FEW_VALUES = 20
SAMPLE_ROWS = 20_000


def find_copies(table: Table) -> tuple[np.ndarray, tuple[Finding, ...]]:
    """For each row, the position of the first row that it is a copy of, or its own."""
    own = np.arange(len(table.target))
    equal = _first_equal_row(table.features)
    repeats = int((equal != own).sum())
    if not repeats:
        return own, ()
    coarse = _is_coarse(table.features, len(own) - repeats)
    first = own if coarse else np.where(_is_common(table, equal), own, equal)
    copies = int((first != own).sum())
    if not copies or _are_natural(table, first, equal == own):
        message = (
            f"Rows that repeat the features of another: {repeats:,}. They look like separate "
            "cases that happen to be alike, so they are split like any others."
        )
        return own, (Finding("repeats", None, message),)
    message = (
        f"Rows that repeat the features of another: {copies:,}. "
        "A row and its copies never fall on both sides of a split."
    )
    return first, (Finding("duplicates", None, message),)


def _first_equal_row(features: pd.DataFrame) -> np.ndarray:
    first = np.arange(len(features))
    rows, keys = first.copy(), np.zeros(len(features), np.int64)
    for _, column in features.items():  # only rows that are still alike go on to the next column
        codes, values = pd.factorize(column.iloc[rows], use_na_sentinel=False)
        keys, _ = pd.factorize(keys * len(values) + codes)
        alike = np.bincount(keys)[keys] > 1
        rows, keys = rows[alike], keys[alike]
        if not len(rows):
            return first
    _, earliest, cluster = np.unique(keys, return_index=True, return_inverse=True)
    first[rows] = rows[earliest][cluster]
    return first


def _is_coarse(features: pd.DataFrame, different_rows: int) -> bool:
    """Few rows are possible, and each recurs often. New rows will then repeat old ones too."""
    often = len(features) >= 10 * different_rows
    return often and all(column.nunique() <= FEW_VALUES for _, column in features.items())


def _is_common(table: Table, first: np.ndarray) -> np.ndarray:
    """Per row: is it a state that many cases are in, such as all zeros, rather than a copy?"""
    sizes = np.bincount(first)
    classify = bool(table.schema.classes)
    differing = np.bincount(first, disagreement(table.target, table.target[first], classify))
    varied = differing > sizes * spread(table.target, classify) / 4
    return ((sizes > 20) & (varied | (sizes > COMMON_ROW * len(first))))[first]


def _are_natural(table: Table, first: np.ndarray, novel: np.ndarray) -> bool:
    """Are the equal rows separate cases that coincide, rather than copies?"""
    copied = first != np.arange(len(first))
    classify = bool(table.schema.classes)
    differing = disagreement(table.target[copied], table.target[first[copied]], classify)
    if copied.sum() >= 20 and differing.mean() > spread(table.target, classify) / 2:
        return True  # a copy would have its original's target too
    step = 1 + len(first) // SAMPLE_ROWS
    # Copies make a fine-grained column look coarse, so there each different row counts once.
    chances = [
        _chance_of_a_match(column if column.nunique() <= FEW_VALUES else column[novel[::step]])
        for _, column in table.features.iloc[::step].items()
    ]
    return _pairs(np.bincount(first)) <= 1.5 * _pairs(np.array(len(first))) * np.prod(chances)


def _chance_of_a_match(column: pd.Series) -> float:
    counts = column.value_counts(dropna=False).to_numpy()
    return _pairs(counts) / max(_pairs(counts.sum()), 1)


def _pairs(sizes: np.ndarray) -> float:
    return float((sizes * (sizes - 1) / 2).sum())
