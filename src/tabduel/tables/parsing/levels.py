"""The levels of a categorical column. Spellings stay apart unless the column shows a slip."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from tabduel.tables.parsing.cells import MISSING, as_list, spell, tidy
from tabduel.tables.text import TEXT

RARE_SHARE = 0.1  # of the commonest spelling's rows: a variant with no more is a slip
COMMON_ROWS = 5  # a variant with this many rows that is no slip shows that case matters

_TRUTH = {"true": "1", "false": "0"}
_ANSWERS = {"yes", "no", "ok", "1", "0"}  # in any case, each means the same
_NOT_CODES = {*_ANSWERS, *_TRUTH, "low", "med", "high", "good", "bad", "pass", "fail", "pos", "neg"}
# Spellings of a missing value that are also a place, an element or a name, and the shape of such.
_LOOKALIKES = {
    "NA": r"[A-Z]{2,5}",
    "na": r"[a-z]{2}",
    "Na": r"[A-Z][a-z]",
    "Nan": r"[A-Z][a-z]{2}",
    "Nat": r"[A-Z][a-z]+",
}
_WHOLE = re.compile(r"0|-?[1-9][0-9]*")
_ZERO_FRACTION = re.compile(r"(-?[0-9]+)\.0*")
_DECIMAL = re.compile(r"-?[0-9]+\.([0-9]+)")
_ANY_NUMBER = re.compile(r"(-?)0*(\d+)(?:\.(\d*?)0*)?")


@dataclass(frozen=True)
class Levels:
    """A column's levels in training. A cell's level depends on nothing else."""

    known: tuple[str, ...] = ()
    slips: dict[str, str] = field(default_factory=dict)  # spellings merged into a known level
    fold: bool = False  # every cell's level is its `folded` spelling

    def parse(self, column: pd.Series) -> pd.Series:
        """A category of the levels that occur. An unseen cell keeps its own spelling."""
        positions, values = pd.factorize(column)
        return _as_category(positions, self.parse_cells(as_list(values)), column.index)

    def parse_cells(self, cells: Iterable[Any]) -> np.ndarray:
        return np.array([self._level(spell(cell)) for cell in cells], object)

    def _level(self, text: str) -> str | None:
        if self.fold:
            return None if (level := folded(text)) in MISSING else level
        for spelling in (text, text := tidy(text)):
            if spelling in self._exact:
                return self._exact[spelling]
        return None if text.lower() in MISSING else self._variants.get(_key(text), text)

    @cached_property
    def _exact(self) -> dict[str, str]:
        return self.slips | {level: level for level in self.known}

    @cached_property
    def _variants(self) -> dict[str, str]:
        """The level for each key that only one level has."""
        pairs = {(_key(level), level) for level in self.known} | _without_zeros(self.known)
        owners = Counter(key for key, _ in pairs)
        return {key: level for key, level in pairs if owners[key] == 1}


@dataclass(frozen=True)
class InferredLevels:
    format: Levels
    values: pd.Series
    merged: int  # how many spellings joined another
    lookalikes: tuple[str, ...]  # levels that were taken for values though they look missing


def infer_levels(
    column: pd.Series,
    factorized: tuple[np.ndarray, pd.Index] | None = None,
    *,
    declared: bool = False,
    missing: frozenset[str] = MISSING,
) -> InferredLevels:
    """The levels of a training column. Those `declared`, or a frame's categories, all stay."""
    positions, values = factorized or pd.factorize(column)
    spellings, rows = [spell(value) for value in as_list(values)], Counter[str]()
    for spelling, count in zip(spellings, np.bincount(positions + 1)[1:].tolist(), strict=True):
        rows[spelling] += count
    tidied = {spelling: text for spelling in rows if (text := tidy(spelling))}
    markers = {text for text in tidied.values() if text.lower() in missing}
    lookalikes: tuple[str, ...] = ()
    has_blanks = len(tidied) < len(rows) or (positions < 0).any()
    if column.dtype == "category" or (declared and len(markers) + has_blanks > 1):
        markers = set()
    elif markers:
        lookalikes = _lookalikes(markers, set(tidied.values()) - markers)
        markers -= set(lookalikes)
    tidied = {spelling: text for spelling, text in tidied.items() if text not in markers}

    if declared or column.dtype == "category":
        owners, slips = Counter(tidied.values()), {}
        level_of = {own: text if owners[text] == 1 else own for own, text in tidied.items()}
    else:
        slips = _slips(tidied, rows)
        level_of = {own: slips.get(text, text) for own, text in tidied.items()}
    category = _as_category(positions, map(level_of.get, spellings), column.index)
    known = tuple(category.cat.categories.tolist())
    return InferredLevels(Levels(known, slips), category, len(level_of) - len(known), lookalikes)


def joined_levels(first: pd.Series, second: pd.Series) -> pd.Series:
    """Two categorical columns, one after the other."""
    both = union_categoricals([first, second])
    return _as_category(both.codes, both.categories.tolist(), pd.RangeIndex(len(both)))


def folded(text: str) -> str:
    """One string for spellings that differ in case, padding, a last dot or a number's zeros."""
    text = _fold_letters(text)
    if number := _ANY_NUMBER.fullmatch(text):
        sign, whole, fraction = number.groups()
        return f"{sign}{whole}.{fraction}" if fraction else sign + whole
    return _TRUTH.get(text) or text.removesuffix(".") or text


def _key(text: str) -> str:
    """As `folded`, but 0389 is not 389, nor is 3.10 the same as 3.1."""
    text = _fold_letters(text)
    if number := _ZERO_FRACTION.fullmatch(text):
        return number[1]
    return _TRUTH.get(text) or text.removesuffix(".") or text


def _fold_letters(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", tidy(text)).casefold().split())


def _without_zeros(levels: tuple[str, ...]) -> set[tuple[str, str]]:
    """Codes of one width, such as 02134 or 2.50, as they come back from being read as numbers."""
    digits = {level: len(level) for level in levels if level.isdecimal()}
    places = {level: len(found[1]) for level in levels if (found := _DECIMAL.fullmatch(level))}
    alike = (widths for widths in (digits, places) if len(set(widths.values())) == 1)
    return {(folded(level), level) for widths in alike for level in widths}


def _lookalikes(markers: set[str], others: set[str]) -> tuple[str, ...]:
    """Beside EMEA or ZA, NA is a place."""
    codes = [other for other in others if other.lower() not in _NOT_CODES]
    return tuple(
        marker
        for marker, shape in _LOOKALIKES.items()
        if marker in markers and any(re.fullmatch(shape, code) for code in codes)
    )


def _slips(tidied: Mapping[str, str], spelling_rows: Counter[str]) -> dict[str, str]:
    """The commonest spelling for each variant of it that the column shows to be a slip."""
    groups: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for spelling, text in tidied.items():
        rows = groups[_key(text)]
        rows[text] = rows.get(text, 0) + spelling_rows[spelling]
    numbered = all(_WHOLE.fullmatch(key) for key in groups)  # then 1.0 is 1
    certain, rare, case_matters = {}, {}, False
    for key, rows in groups.items():
        if len(rows) == 1:
            continue
        # A spelling that is in `tidied` occurs without padding.
        usual, *variants = sorted(rows, key=lambda text: (text not in tidied, -rows[text], text))
        for variant in variants:
            answer = key in _ANSWERS and (variant + usual).isalpha()
            if numbered or answer or (usual in tidied and variant not in tidied):
                certain[variant] = usual
            elif rows[variant] <= RARE_SHARE * rows[usual] and not _WHOLE.fullmatch(key):
                rare[variant] = usual
            else:
                case_matters |= rows[variant] >= COMMON_ROWS
    # A column is never merged into one level: what differs there is all that it says.
    return certain if case_matters or len(groups) == 1 else certain | rare


def _as_category(positions: np.ndarray, levels: Iterable[str | None], index: pd.Index) -> pd.Series:
    """`levels` has one entry for each distinct cell that `positions` points to."""
    levels = list(levels)
    found = sorted(
        {each for each in levels if each is not None}, key=lambda each: (folded(each), each)
    )
    code_of: dict[str | None, int] = {level: code for code, level in enumerate(found)}
    codes = np.array([*(code_of.get(level, -1) for level in levels), -1], np.int32)[positions]
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(found, dtype=TEXT)), index)
