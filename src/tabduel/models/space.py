"""Search spaces. Each distribution maps a unit float to a value, so any sampler can drive it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from tabduel.models.encoding import UNCHANGED, Encoding

Params = dict[str, Any]


class Distribution(Protocol):
    def ppf(self, unit: float, /) -> Any:
        """The value at this quantile. SciPy's frozen distributions qualify."""

    def cdf(self, value: Any, /) -> float:
        """A unit float that maps to this value."""


class _FromSciPy(ABC):
    """Describes a SciPy distribution. `scipy.stats` is slow to import, so only a draw does it."""

    @abstractmethod
    def scipy(self) -> tuple[Any, ...]:
        """Its name in `scipy.stats`, then its arguments."""

    def _call(self, method: str, value: float) -> float:
        from scipy import stats

        name, *arguments = self.scipy()
        return float(getattr(getattr(stats, name), method)(value, *arguments))

    def ppf(self, unit: float) -> float:
        return self._call("ppf", unit)

    def cdf(self, value: float) -> float:
        return self._call("cdf", value)


@dataclass(frozen=True)
class Uniform(_FromSciPy):
    low: float
    high: float

    def scipy(self) -> tuple[Any, ...]:
        return "uniform", self.low, self.high - self.low

    def __str__(self) -> str:
        return f"uniform {self.low:g} to {self.high:g}"


class LogUniform(Uniform):
    def scipy(self) -> tuple[Any, ...]:
        return "loguniform", self.low, self.high

    def __str__(self) -> str:
        return f"log-{super().__str__()}"


@dataclass(frozen=True)
class Normal(_FromSciPy):
    mean: float
    deviation: float

    def scipy(self) -> tuple[Any, ...]:
        return "norm", self.mean, self.deviation

    def __str__(self) -> str:
        return f"normal, mean {self.mean:g}, sd {self.deviation:g}"


@dataclass(frozen=True)
class LogNormal(_FromSciPy):
    median: float
    factor: float  # one standard deviation multiplies by this

    def scipy(self) -> tuple[Any, ...]:
        return "lognorm", math.log(self.factor), 0, self.median

    def __str__(self) -> str:
        return f"log-normal, median {self.median:g}, sd ×{self.factor:g}"


@dataclass(frozen=True)
class Rounded:
    inner: Distribution

    def ppf(self, unit: float) -> int:
        return round(self.inner.ppf(unit))

    def cdf(self, value: int) -> float:
        return self.inner.cdf(value)

    def __str__(self) -> str:
        return f"{self.inner}, rounded"


@dataclass(frozen=True)
class Choice:
    options: Sequence[Any]
    weights: Sequence[float] | None = None

    def ppf(self, unit: float) -> Any:
        edges = np.cumsum(self.weights or [1] * len(self.options))
        return self.options[int(np.searchsorted(edges[:-1], unit * edges[-1], side="right"))]

    def cdf(self, value: Any) -> float:
        weights, position = self.weights or [1] * len(self.options), self.options.index(value)
        return (sum(weights[:position]) + weights[position] / 2) / sum(weights)

    def __str__(self) -> str:
        if self.weights is None:
            return ", ".join(map(str, self.options))
        pairs = zip(self.options, self.weights, strict=True)
        return ", ".join(f"{option} ({weight / sum(self.weights):.0%})" for option, weight in pairs)


@dataclass(frozen=True)
class ZeroOr:
    """Zero in half of the draws."""

    inner: Distribution

    def ppf(self, unit: float) -> float:
        return self.inner.ppf(2 * unit - 1) if unit > 0.5 else 0.0

    def cdf(self, value: float) -> float:
        return (1 + self.inner.cdf(value)) / 2 if value else 0.25

    def __str__(self) -> str:
        return f"0 (50%), or {self.inner}"


Search = Mapping[str, Distribution]


def learners_own(params: Params) -> Params:
    return {name: each for name, each in params.items() if name not in ("target", "derived")}


@dataclass(frozen=True)
class Space:
    """A model's default configuration, what a search varies, and the input that it expects.

    Two parameters are not the learner's: `target` says how a regression target is scaled, and
    `derived` adds derived columns.
    """

    encoding: Encoding
    default: Params = field(default_factory=dict)
    search: Search = field(default_factory=dict)
    fixed: Params = field(default_factory=dict)  # overrides the default in every searched draw
    classification: Search = field(default_factory=dict)  # searched for this problem only
    regression: Search = field(default_factory=dict)
    for_users: Params = field(default_factory=dict)  # overrides in a model that is handed back

    def encoding_for(self, params: Params) -> Encoding:
        return UNCHANGED if params.get("derived") else self.encoding

    def dimensions(self, classify: bool) -> Search:
        return {**self.search, **(self.classification if classify else self.regression)}

    def at(self, units: Mapping[str, float], classify: bool) -> Params:
        """The configuration at one point of the unit cube."""
        drawn = {name: each.ppf(units[name]) for name, each in self.dimensions(classify).items()}
        plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in drawn.items()}
        return {**self.default, **self.fixed, **plain}


# Grinsztajn et al. Gaussianise a regression target in half of their searched configurations.
PAPER_TARGET = {"target": Choice(["raw", "paper-gaussian"])}
