"""Lengths of time as pandas, Python, spreadsheets and ISO 8601 write them."""

import math
import re

_SECONDS = r"[0-5]\d(?:[.,]\d+)?"
_DAYS_AND_CLOCK = re.compile(
    rf"(?:(?P<days>-?\d+) days?,? ?)?(?:(?P<sign>[+-]?)(?P<clock>\d+(?::[0-5]\d)?:{_SECONDS}))?"
)
_ISO = re.compile(r"(-?)P(?=T?-?\d)(?:(-?\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?")
_TIME_OF_DAY = re.compile(r"(?:[01]?\d|2[0-3]):.*")


def to_seconds(cell: str) -> float:
    """NaN for a cell that is no duration. Two fields alone are minutes and seconds."""
    if iso := _ISO.fullmatch(cell):
        days, hours, minutes, seconds = (float(part or 0) for part in iso.groups()[1:])
        return (86_400 * days + 3600 * hours + 60 * minutes + seconds) * (-1 if iso[1] else 1)
    found = _DAYS_AND_CLOCK.fullmatch(cell)
    if not (cell and found):
        return math.nan
    fields = reversed((found["clock"] or "0").replace(",", ".").split(":"))
    clock = sum(float(field) * 60**power for power, field in enumerate(fields))
    return 86_400 * int(found["days"] or 0) + (-clock if found["sign"] == "-" else clock)


def are_durations(cells: list[str]) -> bool:
    """Most cells are durations, and one can't be a time of day, a ratio or a number of days."""
    telling = (
        cell
        for cell in cells
        if "T" in cell or (cell.count(":") == 2 and not _TIME_OF_DAY.fullmatch(cell))
    )
    return any(map(_is_duration, telling)) and sum(map(_is_duration, cells)) > len(cells) / 2


def _is_duration(cell: str) -> bool:
    return not math.isnan(to_seconds(cell))
