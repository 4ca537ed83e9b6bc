"""Numbers and lists as people read them."""

import math
import shlex
from collections.abc import Iterable
from pathlib import Path

GAP = "–"  # stands for a figure that does not exist
NO_BREAK = "\N{NO-BREAK SPACE}"


def number(value: float | None, digits: int = 4) -> str:
    """At least `digits` significant digits, with a true minus sign and no exponent unless tiny."""
    if value is None or math.isnan(value):
        return GAP
    if value == 0 or math.isinf(value) or abs(value) < 1e-6:
        return f"{value:.2g}".replace("-", "−")
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    return f"{value:,.{decimals}f}".replace("-", "−")


def fixed(value: float | None, decimals: int) -> str:
    if value is None or math.isnan(value):
        return GAP
    return f"{value:z,.{decimals}f}".replace("-", "−")


def percent(share: float) -> str:
    return f"{number(100 * share, 2)}%"


def duration(seconds: float) -> str:
    if seconds < 0.1:
        amount, unit = number(1000 * seconds, 2), "ms"
    elif seconds < 120:
        amount, unit = number(seconds, 2), "s"
    elif seconds < 7200:
        amount, unit = f"{seconds / 60:.3g}", "min"
    else:
        amount, unit = f"{seconds / 3600:,.1f}", "h"
    return f"{amount}{NO_BREAK}{unit}"


def listed(names: Iterable[str]) -> str:
    *others, last = list(names) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def shortened(path: Path) -> Path:
    """From the current folder, if it lies within that."""
    here, path = Path.cwd(), path.resolve()
    return path.relative_to(here) if path.is_relative_to(here) else path


def to_type(path: Path) -> str:
    """As an argument of a command that is run from the current folder."""
    text = str(shortened(path))
    return shlex.quote(f"./{text}" if text.startswith("-") else text)
