"""Numbers as people write them: 1,234.5, 1.234,5, 1 234,5, $12, (12), 12-, 12% and 57.3 kg."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabduel.tables.parsing.cells import (
    AmbiguousCellError,
    by_distinct,
    cast,
    spell,
)
from tabduel.tables.parsing.dates import looks_like_date
from tabduel.tables.parsing.durations import to_seconds
from tabduel.tables.parsing.missing_rules import meets
from tabduel.tables.text import is_text

_OTHER_MARK = {".": ",", ",": "."}
_USUAL_MISSING = ["NA", "N/A", "?", "NULL", "null", "-", " "]
_LOOSE = re.compile(r"['(+\-−$€£¥₹\s]*[.,]?\d[\d.,'’\s]*([eE][+-]?\d+)?[$€£¥₹%)'\s]*[-−]?")
_DECORATION = re.compile(r"^'|'$|\s*[$€£¥₹%]\s*")
_TWO_MEANINGS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_ALL_ONES = str.maketrans("23456789", "11111111")
_TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}

_WORD = r"(?:[^\W\d_]|°)+"
_MEASURE = re.compile(rf"(.*\d)\s*(/?{_WORD}(?:[ ./]{_WORD})?\.?)")
_POWER = re.compile(r"(?<=m)[23]$|(?<=ft)[23]$")
_CASE_MATTERS = re.compile(r"m..?|.b(ps|/s)?", re.IGNORECASE)  # mW and MW, Gb and GB
_ZERO = re.compile(r"\s*0(?:[.,]0*)?\s*")
_LONGEST_MEASURE = 40  # characters


def _grammar(decimal: str) -> re.Pattern[str]:
    lakhs = r"|(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""  # 12,34,567
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:[{_OTHER_MARK[decimal]} '’][0-9]{{3}})+{lakhs})"
    fraction = rf"(?:[{decimal}][0-9]*)?"
    plain = rf"(?:[0-9]+{fraction}|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    return re.compile(rf"[+-]?(?:{plain}|{grouped}{fraction})")


_GRAMMAR = {mark: _grammar(mark) for mark in ".,"}


@dataclass(frozen=True)
class NumberFormat:
    """How one column writes its numbers. A cell's value depends on nothing else."""

    decimal: str = ""  # "." or ","; empty if the table did not show it
    thousands: bool = False  # in a cell like 1,234, the other mark separates thousands
    both_marks: bool = False  # a cell that only the other decimal mark fits is read, not refused
    unit: str = ""  # of cells like 57.3 kg
    duration: bool = False  # cells like 3 days 22:32:19 are read as seconds
    missing: tuple[str, ...] = ()  # conditions like =-9999 or >5000 that make a number missing

    @property
    def is_plain(self) -> bool:
        return not (self.unit or self.duration)

    @property
    def description(self) -> str:
        numbers = f"numbers in {self.unit}" if self.unit else "numbers"
        return "durations" if self.duration else numbers

    def for_file(self, separator: str, decimal: str | None) -> Self:
        """The format for new rows, given their file's separator and `--decimal`."""
        if decimal:  # to repeat the training table's mark is to call the other cells slips
            slips = self.both_marks or self.decimal in ("", decimal)
            return replace(self, decimal=decimal, thousands=True, both_marks=slips)
        usual = {",": ".", ";": ","}.get(separator)
        if not self.decimal:
            return replace(self, both_marks=True) if usual == "," else replace(self, decimal=".")
        if usual == self.decimal:
            return replace(self, thousands=True)
        return replace(self, both_marks=True) if usual == "." and not self.thousands else self

    def parse(self, column: pd.Series) -> pd.Series:
        """Floats, with NaN for missing values, infinities and words."""
        values = None if self.unit else self._cast(column)
        if values is None:
            values = by_distinct(column, self.parse_cells)
        finite = np.where(np.isfinite(values), values, np.nan)
        finite += 0  # makes -0.0 plain 0, which pandas 2 would hash apart
        return pd.Series(self._without_missing(finite), column.index, copy=False)

    def parse_cells(self, cells: Iterable[Any]) -> np.ndarray:
        values = map(self._parse_cell, cells)
        finite = np.array([math.nan if math.isinf(value) else value + 0 for value in values])
        return self._without_missing(finite)

    def _without_missing(self, values: np.ndarray) -> np.ndarray:
        return np.where(meets(values, self.missing), np.nan, values) if self.missing else values

    def _cast(self, column: pd.Series) -> np.ndarray | None:
        """The quick way, for columns of plain numbers."""
        if column.dtype.kind in "biuf":
            return column.to_numpy(np.float64, na_value=np.nan)
        if column.dtype.kind == "m":
            return (column / pd.Timedelta(1, "s")).to_numpy(np.float64, na_value=np.nan)
        if not is_text(column):
            return None
        cells = pa.array(column)
        values = self._cast_text(cells)
        if values is None:
            cells = pc.if_else(pc.is_in(cells, pa.array(_USUAL_MISSING)), None, cells)
            values = self._cast_text(cells)
        return values

    def _cast_text(self, cells: pa.Array) -> np.ndarray | None:
        if self.thousands and _all_match(cells, f"^[$€£]?(?:{_GRAMMAR[self.decimal].pattern})$"):
            cells = pc.replace_substring_regex(cells, f"[$€£ '’{_OTHER_MARK[self.decimal]}]", "")
        elif self.decimal != "." and pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        plain = pc.replace_substring(cells, ",", ".") if self.decimal == "," else cells
        return cast(plain, pa.float64())

    def _parse_cell(self, cell: Any) -> float:
        if not isinstance(cell, str):
            if isinstance(cell, timedelta | np.timedelta64):
                return math.nan if self.unit else pd.Timedelta(cell) / pd.Timedelta(1, "s")
            if isinstance(cell, int | float | np.number | np.bool_ | Decimal):
                return float(cell) if not self.unit or cell == 0 else math.nan
            cell = spell(cell)
        if self.duration and not math.isnan(seconds := to_seconds(cell.strip())):
            return seconds
        digits = self._digits(cell)
        mark = self._decimal_mark(digits, cell)
        if not mark:
            return math.nan
        value = float(digits.translate(_TO_PLAIN[mark]))
        return value / 100 if "%" in cell else value

    def _digits(self, cell: str) -> str:
        """The cell without unit or currency, and with any minus sign in front."""
        if self.unit and not _ZERO.fullmatch(cell):
            cell, unit = _split_unit(cell)
            if _unit_key(unit) != _unit_key(self.unit):  # 800 beside 5k is not in thousands
                return ""
        if not cell.isascii():
            cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
        cell = _DECORATION.sub("", cell.strip())
        if cell.endswith("-"):  # ledgers put the sign last
            return f"-{cell[:-1].rstrip()}"
        return f"-{cell[1:-1]}" if cell.startswith("(") and cell.endswith(")") else cell

    def _decimal_mark(self, digits: str, cell: str) -> str:
        """The mark to read `digits` with, or nothing if they are no number."""
        own = self.decimal or "."
        if (found := _TWO_MEANINGS.fullmatch(digits)) and found[1] != self.decimal:
            if self.decimal and (self.thousands or self.both_marks):
                return own if self.thousands else found[1]
            raise AmbiguousCellError(
                f"{cell.strip()} could hold a decimal mark or a thousands separator; "
                "pass --decimal . or --decimal , to say which mark is the decimal one."
            )
        for mark in (own, _OTHER_MARK[own]):
            if not _GRAMMAR[mark].fullmatch(digits):
                continue
            if mark == self.decimal or self.both_marks or not {".", ","} & set(digits):
                return mark
            raise AmbiguousCellError(
                f"{cell.strip()} has the decimal mark {mark!r}, unlike the training table; pass "
                f"--decimal {mark} if the whole file is written so, or --decimal "
                f"{_OTHER_MARK[mark]} if only such cells are."
            )
        return ""

    def _shapes(self, cells: Iterable[str]) -> Counter[str]:
        """1.25 and 7.99 are written alike, so only one needs a look. A unit may hold a digit."""
        return Counter(cells if self.unit else (cell.translate(_ALL_ONES) for cell in cells))

    def marks_shown(self, cells: Iterable[str]) -> Counter[str]:
        """For each decimal mark, how many of the cells only it can read."""
        shown: Counter[str] = Counter()
        for shape, count in self._shapes(cells).items():
            digits = self._digits(shape)
            marks = [mark for mark, grammar in _GRAMMAR.items() if grammar.fullmatch(digits)]
            if len(marks) == 1:
                shown[marks[0]] += count
        return shown

    def fitted(self, cells: list[str], file_mark: str, separator: str) -> Self:
        """With the marks that training `cells` show, or else those of their file."""
        shown = self.marks_shown(cells)
        numbers = [*filter(looks_like_number, map(self._digits, self._shapes(cells)))]
        used = {mark for mark in ".," if any(mark in digits for digits in numbers)}
        decimal = max(shown, key=lambda mark: (shown[mark], mark == file_mark), default=file_mark)
        if not decimal and used and (separator == "," or (separator != ";" and used == {"."})):
            decimal = "."
        thousands = bool(decimal) and (_OTHER_MARK[decimal] in used or decimal == separator)
        return replace(self, decimal=decimal, thousands=thousands, both_marks=len(shown) > 1)


ANY_NUMBERS = NumberFormat(".", thousands=True, both_marks=True)


def looks_like_number(cell: str) -> bool:
    return _LOOSE.fullmatch(cell) is not None


def to_numbers(column: pd.Series) -> np.ndarray:
    """A column of unknown format, with the point as the decimal mark wherever either fits."""
    return ANY_NUMBERS.parse(column).to_numpy()


def _all_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())


def usual_unit(cells: list[str]) -> str:
    """The commonest unit of a sample in which most cells have one, or else nothing."""
    measures = (cell for cell in cells[:: len(cells) // 50 + 1] if not _ZERO.fullmatch(cell))
    units = Counter(_split_unit(cell)[1] for cell in measures)
    return units.most_common(1)[0][0] if units.pop("", 0) < units.total() else ""


def _split_unit(cell: str) -> tuple[str, str]:
    """The number and its unit, or the whole cell and no unit."""
    if len(cell) > _LONGEST_MEASURE or looks_like_number(cell):
        return cell, ""
    measure = _MEASURE.fullmatch(_POWER.sub(lambda power: "²³"[int(power[0]) - 2], cell.strip()))
    if not measure or not looks_like_number(measure[1]) or looks_like_date(cell):
        return cell, ""
    return measure[1], measure[2]


def _unit_key(unit: str) -> str:
    """The same for every spelling of a unit."""
    unit = unit.replace(" ", "").replace(".", "")
    singular = unit[:-1] if len(unit) > 2 and unit[-1] in "sS" else unit
    cased = _CASE_MATTERS.fullmatch(unit) and singular.lower() != "lb"
    return singular if cased else singular.lower()
