"""Columns that nearly give the target away, alone or in pairs."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from tabduel.tables.audit.association import as_numbers, explained, is_measured, shuffled_sample
from tabduel.tables.options import to_paste
from tabduel.tables.parsing.levels import Levels
from tabduel.tables.schema import Role
from tabduel.tables.table import Finding, Table

# Honest columns explain more of a quantity than of a class: carat explains 93% of a price's rank.
LEAK_IN_CLASSES, LEAK_IN_QUANTITY = 0.85, 0.98
PAIR_IN_CLASSES, PAIR_IN_QUANTITY = 0.9, 0.99
MIN_FILLED = 30  # rows, not counting those with the commonest target
PAIR_ROWS, MIN_PAIR_ROWS = 3000, 100
PAIR_COLUMNS, PAIR_LEVEL_COLUMNS, MAX_LEVELS = 300, 30, 30
PAIRS_TRIED = 3  # of each scale, the best by a linear fit


def find_leaks(table: Table, rows: np.ndarray) -> list[Finding]:
    """Columns that give the target away in `rows`, by their values or by their blanks."""
    sample, target = shuffled_sample(table, rows)
    findings = []
    for name, column in table.features.iloc[sample].items():
        if table.schema.roles[name] == Role.TEXT:
            column = Levels(fold=True).parse(column)
        if sign := _sign_of_leak(name, as_numbers(column), target, bool(table.schema.classes)):
            message = f"{sign}. If it is not known before the outcome, it is a leak: drop it."
            option = to_paste("--drop", name)
            findings.append(Finding("leak", name, message, option, undermines=True))
    return findings + _leaking_pair(table, rows, [each.column for each in findings])


def _sign_of_leak(name: str, values: np.ndarray, target: np.ndarray, classify: bool) -> str:
    enough, filled = LEAK_IN_CLASSES if classify else LEAK_IN_QUANTITY, ~np.isnan(values)
    has_blanks = not filled.all()
    if has_blanks and (share := explained(filled, target, classify)) >= enough:
        return f"Whether {name!r} is blank explains {share:.0%} of the target"
    if (share := explained(values, target, classify)) >= enough:
        return f"{name!r} alone explains {share:.0%} of the target"
    if has_blanks and (share := _explained_where_filled(values, target, classify)) >= enough:
        return f"Where it is filled in, {name!r} alone explains {share:.0%} of the target"
    if classify and _is_one_class(target, filled):
        return f"{name!r} is filled in for only one class of the target"
    return ""


def _explained_where_filled(values: np.ndarray, target: np.ndarray, classify: bool) -> float:
    filled = np.isfinite(values)
    counts = np.unique(target[filled], return_counts=True)[1]
    if counts.sum() - counts.max(initial=0) < MIN_FILLED:
        return 0.0
    return explained(values[filled], target[filled], classify)


def _is_one_class(target: np.ndarray, filled: np.ndarray) -> bool:
    classes = np.unique(target[filled])
    if len(classes) != 1:
        return False
    by_chance = np.mean(target == classes[0]) ** filled.sum()
    return bool(by_chance < 1e-9)


def _leaking_pair(table: Table, rows: np.ndarray, known: list[str | None]) -> list[Finding]:
    """The pair that explains most, such as a start and an end, if neither comes close alone."""
    classify, features = bool(table.schema.classes), table.features.drop(columns=known)
    if len(rows) < MIN_PAIR_ROWS or features.shape[1] < 3:
        return []
    rows, target = shuffled_sample(table, rows, PAIR_ROWS)
    features = features.iloc[rows, :PAIR_COLUMNS]
    values = {name: as_numbers(column) for name, column in features.items()}
    measured = pd.DataFrame({name: values[name] for name in values if is_measured(features[name])})
    outcome = table.target[rows].astype(np.float64)
    joined = [*_arithmetic(measured, outcome), *_crossed_levels(values, target, classify)]
    best, pair = PAIR_IN_CLASSES if classify else PAIR_IN_QUANTITY, None
    for names, together in joined:
        if (share := _explained_where_filled(together, target, classify)) <= best:
            continue
        alone = max(_explained_where_filled(values[name], target, classify) for name in names)
        if 1 - share < (1 - alone) / 4:
            best, pair = share, names
    if pair is None:
        return []
    message = (
        f"Together, {pair[0]!r} and {pair[1]!r} explain {best:.0%} of the target. If either is "
        "not known before the outcome, it is a leak: drop it."
    )
    option = " ".join(to_paste("--drop", name) for name in pair)
    return [Finding("leak", pair[0], message, option, undermines=True)]


Joined = tuple[tuple[str, str], np.ndarray]  # two columns, and one value per row made from them


def _arithmetic(measured: pd.DataFrame, outcome: np.ndarray) -> Iterator[Joined]:
    """Sums, differences, products and ratios of the pairs that a linear fit finds promising."""
    if measured.shape[1] < 2:
        return
    with np.errstate(all="ignore"):
        logs, log_outcome = np.log(measured.abs()), np.log(np.abs(outcome))
        ranks = pd.Series(outcome).rank().to_numpy()
        clipped = measured.clip(*measured.quantile([0.01, 0.99]).to_numpy(), axis="columns")
        scales = [(measured, outcome), (clipped, ranks), (logs, log_outcome), (logs, ranks)]
        joined = []
        for columns, aim in scales:
            for names, weights in _best_linear_pairs(columns, aim):
                one, other = (columns[name].to_numpy() for name in names)
                a, b = (measured[name].to_numpy() for name in names)
                exact = [a * b, a / b] if columns is logs else [a + b, a - b]
                joined += [(names, each) for each in (*exact, weights @ [one, other])]
    yield from joined


def _best_linear_pairs(
    columns: pd.DataFrame, aim: np.ndarray
) -> Iterator[tuple[tuple[str, str], np.ndarray]]:
    """The pairs that remove most of the error that the better of the two leaves, with weights."""
    cells = np.column_stack([columns.to_numpy(), aim])
    filled = np.isfinite(cells).astype(np.float64)
    cells = np.where(filled, cells, 0)
    cells = (cells - cells.sum(axis=0) / filled.sum(axis=0)) * filled
    # Each column's blanks are left out of its own correlations.
    squares = (cells**2).T @ filled
    correlation, scale = cells.T @ cells / np.sqrt(squares * squares.T), cells.std(axis=0)
    one, other = np.triu_indices(columns.shape[1], 1)
    between, first, second = correlation[one, other], correlation[one, -1], correlation[other, -1]
    weights = np.array([first - between * second, second - between * first]) / (1 - between**2)
    left = 1 - weights[0] * first - weights[1] * second
    ratio = np.nan_to_num(left / (1 - np.maximum(first**2, second**2)), nan=1)
    for at in np.argsort(ratio, kind="stable")[:PAIRS_TRIED]:
        if ratio[at] < 0.9:
            pair = [one[at], other[at]]
            yield tuple(columns.columns[pair]), weights[:, at] / scale[pair]


def _crossed_levels(
    values: dict[str, np.ndarray], target: np.ndarray, classify: bool
) -> Iterator[Joined]:
    """The pairs of columns with few values whose combinations fix the target best."""
    codes = {name: pd.factorize(each, use_na_sentinel=False)[0] for name, each in values.items()}
    coarse = [name for name in codes if codes[name].max() < MAX_LEVELS][:PAIR_LEVEL_COLUMNS]

    def crossed(pair: tuple[str, str]) -> np.ndarray:
        return (codes[pair[0]] * MAX_LEVELS + codes[pair[1]]).astype(np.int16)  # sorts quickly

    pairs = sorted(
        combinations(coarse, 2), key=lambda pair: -explained(crossed(pair), target, classify)
    )
    return ((pair, crossed(pair).astype(np.float64)) for pair in pairs[:PAIRS_TRIED])
