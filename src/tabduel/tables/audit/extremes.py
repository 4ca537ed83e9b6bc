"""Numbers far from all others: a code such as -9999 (a sentinel), or a few slips (outliers)."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tabduel.tables.options import to_paste
from tabduel.tables.parsing.missing_rules import condition, meets
from tabduel.tables.table import Finding, Table

_CODE = re.compile(r"-9|-?9+[789](\.9+)?|-?9\.9+|-?(7{3,}|8{3,})|-?99+0+")
FEW_VALUES, WIDER = 10, 5  # so few ordinary values say little, so the gap must be this much wider
MIN_REPEATS = 4  # of a code that does not look like one
MAX_CODES = 3  # on each side of a column
# How far beyond the other values each kind lies, in multiples of their range.
CODE_GAP, REPEATED_GAP, TARGET_GAP, COLUMN_GAP = 0.5, 3, 2, 10
MAX_REPEATED, MAX_OUTLIERS = 0.1, 0.005  # shares of the rows; a code of nines may fill any
SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Extreme:
    kind: str
    condition: str  # as `--missing` takes it
    rows: int


def find_extremes(table: Table, rows: int) -> list[Finding]:
    """In the table's first `rows`. A code that several columns share makes one finding."""
    findings = []
    if table.schema.target and not table.schema.classes:
        target = table.target[:rows]
        found = _extremes(target, TARGET_GAP)
        findings += [_in_target(table.schema.target, target, each) for each in found]
    counts: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for name, column in table.features.items():
        if column.dtype.kind == "f":
            for each in _extremes(column.to_numpy()[:rows], COLUMN_GAP):
                code = each.condition if each.kind == "sentinel" else ""
                counts[each.kind, code][name + each.condition] = each.rows
    return findings + [_in_columns(kind, code, rules) for (kind, code), rules in counts.items()]


def _in_target(name: str, target: np.ndarray, extreme: Extreme) -> Finding:
    squares = (target - np.median(target)) ** 2
    share = squares[meets(target, [extreme.condition])].sum() / squares.sum()
    if extreme.kind == "sentinel":
        message = (
            f"The target {name!r} is {extreme.condition[1:]} in {extreme.rows:,} rows, far from "
            "its other values. If that is a code for a missing value, leave those rows out."
        )
    else:
        message = (
            f"Values of the target {name!r} that lie far beyond all others: {extreme.rows:,}, with "
            f"{share:.0%} of its variance. If they are slips, correct them or leave them out."
        )
    option = to_paste("--missing", name + extreme.condition)
    return Finding(extreme.kind, name, message, option, undermines=bool(share > 0.2))


def _in_columns(kind: str, code: str, rules: dict[str, int]) -> Finding:
    """`rules` counts the cells that each rule for `--missing` names."""
    names = list(dict.fromkeys(re.sub(r"[=<>][^=<>]*$", "", rule) for rule in rules))
    where = ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5} more" if names[5:] else "")
    cells = sum(rules.values())
    if kind == "sentinel":
        message = (
            f"In {where}, {cells:,} cells are {code[1:]}, far from the other values. "
            "If that is a code for a missing value, say so."
        )
    else:
        message = (
            f"In {where}, values that lie far beyond all others: {cells:,}. "
            "If they are slips, correct them or count them as missing."
        )
    option = " ".join(to_paste("--missing", rule) for rule in rules)
    return Finding(kind, names[0], message, option)


def _extremes(column: np.ndarray, outlier_gap: float) -> list[Extreme]:
    if not _may_have_a_gap(column):
        return []
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    rows = counts.sum()
    is_code = np.zeros(len(values), bool)
    for at in (*range(len(values))[:MAX_CODES], *range(len(values))[-MAX_CODES:]):
        is_code[at] = counts[at] > 1 and _CODE.fullmatch(condition("", values[at])) is not None
    plain = np.repeat(values[~is_code], counts[~is_code])
    if np.count_nonzero(~is_code) < 2:
        return []
    few = min(max(3, int(MAX_OUTLIERS * rows)), len(plain) // 10)
    found: list[Extreme] = []
    for sign, step in (("<", -1), (">", 1)):
        ends = (step * values[::step], counts[::step], is_code[::step])
        other_end = step * plain[::step][few]  # without that end's own codes and outliers
        found += _beyond_gap(*ends, other_end, few, outlier_gap, sign)
    return found


def _beyond_gap(
    values: np.ndarray,
    counts: np.ndarray,
    is_code: np.ndarray,
    start: float,
    few: int,
    outlier_gap: float,
    sign: str,
) -> Iterator[Extreme]:
    """The extremes at the top of `values`, which are negated if `sign` is "<"."""
    step, end = (1 if sign == ">" else -1), len(values)
    with np.errstate(all="ignore"):  # the gap above each value, in ranges of those below
        gaps = np.diff(values) / (values[:-1] - start)
    gaps[values[:-1] <= start] = 0
    gaps[: FEW_VALUES - 1] /= WIDER
    repeated = is_code | ((counts >= MIN_REPEATS) & (counts <= MAX_REPEATED * counts.sum()))
    for first in range(max(1, end - MAX_CODES), end):
        needed = CODE_GAP if is_code[first:].all() else REPEATED_GAP
        if repeated[first:].all() and gaps[first - 1] >= needed:
            for value, count in zip(values[first:], counts[first:], strict=True):
                yield Extreme("sentinel", condition("=", step * value + 0), int(count))
            end = first
            break
    above = counts[:end].sum() - np.cumsum(counts[: end - 1])
    for at in np.flatnonzero((gaps[: end - 1] >= outlier_gap) & (above <= few))[:1]:
        limit = _round_between(values[at], values[at + 1], values[at] - start)
        yield Extreme("outlier", condition(sign, step * limit + 0), int(above[at]))


def _may_have_a_gap(column: np.ndarray) -> bool:
    """A sample rules most columns out, and saves sorting them."""
    ends = [np.fmin.reduce(column), np.fmax.reduce(column)]
    values = np.unique(np.append(column[:: 1 + len(column) // SAMPLE_ROWS], ends))
    values = values[~np.isnan(values)]
    return len(values) > 1 and np.diff(values).max() >= (ends[1] - ends[0]) / 4


def _round_between(ordinary: float, far: float, reach: float) -> float:
    """A round number that quotes neither value, and leaves new rows room to be a little larger."""
    middle = min(ordinary + reach, (ordinary + far) / 2)
    return float(round(middle, 1 - math.ceil(math.log10(middle - ordinary))))
