"""What the two kinds of mistake cost, and the threshold that makes their sum least."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tabduel.errors import InputError
from tabduel.tables.schema import Schema

STANDARD_ERRORS = 2  # by which held-out rows must favour another threshold than break-even


class Costs(NamedTuple):
    false_alarm: float  # of treating a row as positive when it is not
    miss: float  # of treating a positive row as negative

    @classmethod
    def parse(cls, given: str | Sequence[float]) -> Self:
        try:
            costs = cls(*map(float, given.split(",") if isinstance(given, str) else given))
        except (TypeError, ValueError):
            costs = cls(math.nan, math.nan)
        if not all(0 < each < math.inf for each in costs):
            raise InputError(
                f"--costs can't be {given!r}; pass two numbers above 0, the cost of a false alarm "
                "and then that of a miss, such as 5,75."
            )
        return costs

    @property
    def break_even(self) -> float:
        """The probability at which both choices cost the same."""
        return self.false_alarm / (self.false_alarm + self.miss)

    def per_row(self, target: np.ndarray, treated: np.ndarray) -> np.ndarray:
        return np.where(target == 1, ~treated * self.miss, treated * self.false_alarm)


def require_two_classes(schema: Schema, option: str) -> None:
    if (count := len(schema.classes)) != 2:
        kind = f"has {count} classes" if count else "is a quantity"
        raise InputError(
            f"{option} is for a target of two classes, and {schema.target!r} {kind}; leave it out."
        )


def cheapest_threshold(
    costs: Costs, target: np.ndarray, probability: np.ndarray, weight: np.ndarray, units: np.ndarray
) -> float:
    """Rows at or above it are treated as positive.

    Break-even is best if the probabilities are calibrated, and the best threshold in hindsight is
    partly luck. So that one is taken only if it is clearly cheaper.
    """
    saving = weight * np.where(target == 1, costs.miss, -costs.false_alarm)  # by treating a row
    values, position = np.unique(probability, return_inverse=True)
    thresholds = np.r_[0, (values[:-1] + values[1:]) / 2, 1]
    best = float(thresholds[np.r_[0, np.bincount(position, saving).cumsum()].argmin()])
    change = (probability >= best).astype(int) - (probability >= costs.break_even)
    by_unit = np.bincount(units, change * saving)
    # A few rows that happen to be of one class show too little variance.
    at_break_even = costs.false_alarm * costs.miss * np.square(change * weight).sum()
    error = math.sqrt(max(by_unit @ by_unit, at_break_even))
    return best if by_unit.sum() > STANDARD_ERRORS * error else costs.break_even
