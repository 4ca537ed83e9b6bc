"""Numbers that carry their unit in the cell: 57.3 kg, 36 months, 21°C."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from tabduel.tables.parsing.cells import MEASUREMENT_GAPS, holds_text, sample, to_text
from tabduel.tables.parsing.dates import looks_like_date
from tabduel.tables.parsing.numbers import looks_like_number

MOST_OTHERS = 0.02  # of a column's filled cells, that may lack its unit
_WORD = r"(?:[^\W\d_]|°)+"
_MEASURE = re.compile(rf"(.*\d)\s*(/?{_WORD}(?:[ ./]{_WORD})?\.?)")
_POWER = re.compile(r"(?<=m)[23]$|(?<=ft)[23]$")
_CASE_MATTERS = re.compile(r"m..?|.b(ps|/s)?", re.IGNORECASE)  # mW and MW, Gb and GB
_ZERO = re.compile(r"\s*0(?:[.,]0*)?\s*")
_LONGEST = 40  # characters of a cell


def _split(cell: str) -> tuple[str, str]:
    """The number and its unit, or the whole cell and no unit."""
    if len(cell) > _LONGEST or looks_like_number(cell):
        return cell, ""
    measure = _MEASURE.fullmatch(_POWER.sub(lambda power: "²³"[int(power[0]) - 2], cell.strip()))
    if not measure or not looks_like_number(measure[1]) or looks_like_date(cell):
        return cell, ""
    return measure[1], measure[2]


def _one_spelling(unit: str) -> str:
    unit = unit.replace(" ", "").replace(".", "")
    singular = unit[:-1] if len(unit) > 2 and unit[-1] in "sS" else unit
    cased = _CASE_MATTERS.fullmatch(unit) and singular.lower() != "lb"
    return singular if cased else singular.lower()


def usual_unit(cells: pd.Series) -> str:
    """The commonest unit of a column in which most cells have one, or else nothing."""
    filled = sample(cells) if holds_text(cells) else []
    measures = (cell for cell in filled[:: len(filled) // 50 + 1] if not _ZERO.fullmatch(cell))
    units = Counter(_split(cell)[1] for cell in measures)
    return units.most_common(1)[0][0] if units.pop("", 0) < units.total() else ""


def is_all_in(cells: pd.Series, unit: str) -> bool:
    """But for gaps and a few slips."""
    filled = to_text(cells, MEASUREMENT_GAPS).dropna()
    return bool(without_unit(filled, unit).isna().mean() <= MOST_OTHERS)


def without_unit(cells: pd.Series, unit: str) -> pd.Series:
    """Cells in `unit` as plain numbers, and others as gaps: 800 beside 5k is not in thousands."""
    if not unit:
        return cells
    wanted = _one_spelling(unit)

    def plain(cell: str) -> str | None:
        number, own = _split(cell)
        return number if _one_spelling(own) == wanted or _ZERO.fullmatch(cell) else None

    positions, distinct = pd.factorize(cells.astype("str"))
    spelt = np.array([*map(plain, distinct), None], object)  # position -1 is a gap
    return pd.Series(spelt[positions], cells.index, "str", cells.name)
