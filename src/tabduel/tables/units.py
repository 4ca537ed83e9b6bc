"""Numbers that carry their unit in the cell: 57.3 kg, 36 months, 21°C."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from tabduel.tables.cells import holds_text, sample
from tabduel.tables.dates import looks_like_date
from tabduel.tables.numbers import looks_like_number

_WORD = r"(?:[^\W\d_]|°)+"
_MEASURE = re.compile(rf"(.*\d)\s*(/?{_WORD}(?:[ ./]{_WORD})?\.?)")
_POWER = re.compile(r"(?<=m)[23]$|(?<=ft)[23]$")
_LONGEST = 40  # characters of a cell
# Beside 5k, a bare 800 is not in thousands.
_MULTIPLIERS = {"k", "m", "mm", "mn", "b", "bn", "l", "cr", "lakh", "crore"}
_MULTIPLIERS |= {"thousand", "million", "billion"}


def _split(cell: str) -> tuple[str, str]:
    """The number and its unit, spelt one way; or the whole cell and no unit."""
    if len(cell) > _LONGEST or looks_like_number(cell):
        return cell, ""
    measure = _MEASURE.fullmatch(_POWER.sub(lambda power: "²³"[int(power[0]) - 2], cell.strip()))
    if not measure or not looks_like_number(measure[1]) or looks_like_date(cell):
        return cell, ""
    unit = re.sub(r"[ .]", "", measure[2]).lower()
    if len(unit) > 2:
        return measure[1], unit.removesuffix("s")
    return measure[1], "M" + unit[1:] if measure[2][0] == "M" else unit  # MW is not mW


def usual_unit(cells: pd.Series) -> str:
    """The commonest unit of a column in which most cells have one, or else nothing."""
    filled = sample(cells) if holds_text(cells) else []
    units = Counter(_split(cell)[1] for cell in filled[:: len(filled) // 50 + 1])
    return units.most_common(1)[0][0] if units.pop("", 0) < units.total() else ""


def without_unit(cells: pd.Series, unit: str) -> pd.Series:
    """Cells in `unit` as plain numbers. One that may be in another unit will not read as one."""
    if not unit:
        return cells

    def plain(cell: str) -> str | None:
        number, own = _split(cell)
        if own == unit:
            return number
        return None if unit.lower() in _MULTIPLIERS and re.search("[1-9]", cell) else cell

    positions, distinct = pd.factorize(cells.astype("str"))
    spelt = np.array([*map(plain, distinct), None], object)  # position -1 is a gap
    return pd.Series(spelt[positions], cells.index, "str", cells.name)
