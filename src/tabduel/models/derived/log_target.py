"""The logarithm of a heavy-tailed target, if a scout learns better from it."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from tabduel.models.base import Rows
from tabduel.models.derived.scout import Scout

HEAVY_SKEW = 1.0
OFFSETS = np.geomspace(0.01, 3, 12)  # below the least target, in standard deviations
TOLERANCE = 1.01  # a network gains more by it than a scout does


def _skew(values: np.ndarray) -> float:
    return float(np.mean((values - values.mean()) ** 3) / (values.std() ** 3 or 1))


class LogTarget(NamedTuple):
    origin: float
    mean: float
    deviation: float
    highest: float  # of the encoded targets

    @classmethod
    def fit(cls, target: np.ndarray) -> Self:
        origins = target.min() - OFFSETS * target.std()
        origin = min(origins, key=lambda each: abs(_skew(np.log(target - each))))
        logs = np.log(target - origin)
        return cls(origin, logs.mean(), logs.std(), (logs.max() - logs.mean()) / logs.std())

    def encode(self, rows: Rows) -> Rows:
        logs = np.log(np.maximum(rows.target - self.origin, 1e-3))
        return replace(rows, target=(logs - self.mean) / self.deviation)

    def decode(self, predicted: np.ndarray) -> np.ndarray:
        logs = np.minimum(predicted, self.highest).astype(np.float64) * self.deviation + self.mean
        return self.origin + np.exp(logs)


def choose(rows: Rows, scout: Scout, power: int, seed: int) -> tuple[LogTarget | None, Scout]:
    """With the scout of the chosen target. Errors count to this `power`."""
    if _skew(rows.target) < HEAVY_SKEW:
        return None, scout
    logarithm = LogTarget.fit(rows.target)
    other = Scout.fit(logarithm.encode(rows), 0, seed)
    plain, logged = (
        np.average(np.abs(each - scout.judges.target) ** power, weights=scout.judges.weight)
        for each in (scout.predicted[:, 0], logarithm.decode(other.predicted[:, 0]))
    )
    return (logarithm, other) if logged < TOLERANCE**power * plain else (None, scout)
