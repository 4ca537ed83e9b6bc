"""Conformal prediction intervals: quantiles of held-out errors, each over its likely size."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from tabduel.decisions.error_scale import ErrorScale
from tabduel.errors import InputError
from tabduel.tables.schema import Role

LEVELS = np.r_[0:800:50, 800:1000:10, 995, 999] / 1000  # that are kept; others are interpolated
FEWEST_FOR_A_SCALE, MOST_FOR_A_SCALE = 100, 5000  # rows in each half


@dataclass(frozen=True)
class HeldOut:
    """Rows, with the predictions of models that did not learn from them."""

    features: pd.DataFrame
    roles: Mapping[str, Role]
    target: np.ndarray
    predicted: np.ndarray
    weight: np.ndarray
    units: np.ndarray  # rows that share one are not independent
    blocks: np.ndarray  # numbered parts that split no unit
    in_time_order: bool  # the blocks are

    def take(self, rows: np.ndarray) -> Self:
        arrays = (self.target, self.predicted, self.weight, self.units, self.blocks)
        target, predicted, weight, units, blocks = (each[rows] for each in arrays)
        features, roles, forward = self.features.iloc[rows], self.roles, self.in_time_order
        return type(self)(features, roles, target, predicted, weight, units, blocks, forward)

    @property
    def errors(self) -> np.ndarray:
        return np.abs(self.target - self.predicted)


@dataclass(frozen=True)
class Intervals:
    """It holds a few quantiles and a forest of large leaves, and no row's error."""

    levels: list[float]  # as many of `LEVELS` as the held-out rows can vouch for
    reaches: list[float]  # per level, half an interval's width over the row's scale
    scale: ErrorScale | None  # None for too few rows: all intervals are then equally wide
    never_negative: bool

    @classmethod
    def fit(cls, held: HeldOut) -> Self:
        """Each half's errors are scaled by a forest that learnt on the other half."""
        later = held.blocks > np.median(np.unique(held.blocks))
        halves, scores, scale = [np.flatnonzero(~later), np.flatnonzero(later)], held.errors, None
        if min(map(len, halves)) >= FEWEST_FOR_A_SCALE:
            for own, other in (halves, halves[::-1]):  # the later half's forest is kept
                seen = held.take(np.random.default_rng(0).permutation(own)[:MOST_FOR_A_SCALE])
                scale = ErrorScale.fit(seen.features, held.roles, seen.predicted, seen.errors)
                scores[other] /= scale(held.features.iloc[other], held.predicted[other])
        levels = LEVELS[len(scores) / (len(scores) + 1) >= LEVELS]
        reaches = _quantiles(scores, held.weight, held.units, levels)
        if held.in_time_order and later.any():  # errors that have been growing may go on so
            latest = _quantiles(scores[later], held.weight[later], held.units[later], levels)
            reaches = np.maximum(reaches, latest)
        return cls(levels.tolist(), reaches.tolist(), scale, bool(held.target.min() >= 0))

    def check(self, level: float) -> None:
        if not (isinstance(level, Real) and 0 < level < 1):
            raise InputError(f"--interval can't be {level!r}; write 90% as 0.9.")
        if level > self.levels[-1]:
            raise InputError(
                f"This model's held-out rows can't vouch for --interval {level}; "
                f"pass {self.levels[-1]} at most."
            )

    def around(self, columns: Any, predicted: np.ndarray, level: float) -> np.ndarray:
        """Rows × 2: the low and the high end."""
        self.check(level)
        reach = np.interp(level, self.levels, self.reaches)
        if self.scale:
            reach = reach * self.scale(columns, predicted)
        least = np.minimum(predicted, 0) if self.never_negative else -np.inf
        return np.column_stack([np.maximum(predicted - reach, least), predicted + reach])


def _quantiles(
    scores: np.ndarray, weight: np.ndarray, units: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """Conformal ones, at (n + 1) / n times each level. Groups and weights make n smaller."""
    above = scores > np.median(scores)
    share = np.average(above, weights=weight)
    by_unit = np.bincount(units, weight * (above - share)) / weight.sum()
    one_over_n = max(1 / len(scores), by_unit @ by_unit / (share * (1 - share) or 1))
    raised = (levels * (1 + one_over_n) - 1e-9).clip(0, 1)  # rounding must not skip a row
    return np.quantile(scores, raised, weights=weight, method="inverted_cdf")
