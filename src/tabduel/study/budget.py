"""How much searching the user asked for, and on what."""

import math
import re
from dataclasses import dataclass
from typing import Self

from tabduel.errors import InputError

DEFAULT_TIME = "5m"
DEFAULT_FIT_LIMIT = "12h"
UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
AMOUNT = (
    r"(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|$)\s*"
)


def parse_duration(text: str | float, option: str = "--time") -> float:
    """Seconds in "90s", "5m" or "1h30m". A lone number counts seconds."""
    spelt = str(text).strip().lower()
    parts = re.findall(AMOUNT, spelt) if re.fullmatch(f"(?:{AMOUNT})+", spelt) else []
    seconds = sum(float(amount) * UNITS[unit[:1] or "s"] for amount, unit in parts)
    if not seconds or (len(parts) > 1 and not parts[-1][1]):
        raise InputError(f"{option} {text} is not a duration; write it like 90s, 5m or 1h30m.")
    return seconds


@dataclass(frozen=True)
class Budget:
    seconds: float | None  # of wall-clock time, over all the commands that work on a run
    trials: int | None  # configurations per model
    workers: int  # when the command began
    device: str = "cpu"
    fit_limit: float = math.inf  # seconds

    @classmethod
    def parse(
        cls,
        time: str | float | None,
        trials: int | None,
        device: str,
        fit_limit: str | float,
    ) -> Self:
        if time is not None and trials is not None:
            raise InputError("--time and --trials are both budgets; give only one of them.")
        if trials is not None and trials < 1:
            raise InputError(f"--trials {trials} tries nothing; give at least 1.")
        seconds = None if trials else parse_duration(DEFAULT_TIME if time is None else time)
        return cls(seconds, trials, 1, device, parse_duration(fit_limit, "--fit-limit"))
