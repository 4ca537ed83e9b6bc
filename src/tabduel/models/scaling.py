"""Scale numeric columns or a target. A fitted scale is one array of knots, a column per input."""

import warnings
from typing import Literal

import numpy as np
from scipy import special

# "absolute" is "standard" for absolute error: by the median and the mean distance from it.
Scale = Literal["raw", "centred", "standard", "absolute", "gaussian", "paper-gaussian"]
# Both map ranks to a normal distribution. Values at either end of the training range get their
# middle rank, or, as in Grinsztajn et al. and scikit-learn, the far tail.
BY_RANK = ("gaussian", "paper-gaussian")

QUANTILES = 1000
TAIL = 1e-7  # Gaussianised values stop at this tail probability, about ±5.2
LARGEST = 1e30  # beyond this, float32 arithmetic overflows
FEW_ROWS = 8  # up to here, one search through all columns is quicker than one in each


def quantiles(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Levels × columns, ignoring missing values. A column with no other gives zeros."""
    ordered = np.sort(values, axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(values), axis=0) - 1, 0)
    share, below = np.modf(levels[:, None] * last)
    low, high = (
        np.take_along_axis(ordered, at.astype(int), 0) for at in (below, below + (share > 0))
    )
    return np.nan_to_num((high - low) * share + low)


def fit(values: np.ndarray, scale: Scale) -> np.ndarray:
    """The quantiles of each column for a scale by rank; otherwise its shift and divisor."""
    if scale in BY_RANK:
        levels = np.linspace(0, 1, max(2, min(QUANTILES, len(values))))
        # Each end counts twice, so that a lone extreme has a middle rank too.
        return quantiles(values, np.r_[0, levels, 1] if scale == "gaussian" else levels)
    shift, divisor = np.zeros(values.shape[1]), np.ones(values.shape[1])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # blank columns
        if scale in ("centred", "absolute"):  # keeps the low digits of large numbers in float32
            shift = quantiles(values, np.array([0.5]))[0]
        if scale == "absolute":
            distance = np.nanmean(np.abs(values - shift), axis=0)
            divisor = np.where(distance > 0, distance, 1)
        if scale == "standard":
            shift = np.nan_to_num(np.nanmean(values, axis=0))
            deviation = np.nanstd(values, axis=0)
            varies = np.nanmax(values, axis=0) > np.nanmin(values, axis=0)
            divisor = np.where(varies & (deviation > 0), deviation, 1)
    return np.stack([shift, divisor])


class Scaler:
    """A fitted scale, ready to be applied many times."""

    def __init__(self, knots: np.ndarray, scale: Scale) -> None:
        self.knots, self.scale = knots, scale
        if scale in BY_RANK:
            # Complex numbers sort by their real part first, so this holds each column in order.
            self.columns = np.arange(knots.shape[1])
            self.keys = (self.columns + 1j * knots).T.ravel()

    def __call__(self, values: np.ndarray) -> np.ndarray:
        knots = self.knots
        if self.scale not in BY_RANK:
            return clip((values - knots[0]) / knots[1], -LARGEST, LARGEST)
        ranks = self._search(values) if len(values) <= FEW_ROWS else self._interpolate(values)
        if self.scale == "paper-gaussian":
            ranks[values >= knots[-1]] = 1
            ranks[values <= knots[0]] = 0
        return special.ndtri(clip(ranks, TAIL, 1 - TAIL))

    def _interpolate(self, values: np.ndarray) -> np.ndarray:
        levels = np.linspace(0, 1, len(self.knots))
        ranks = np.empty_like(values)
        for position, (column, edges) in enumerate(zip(values.T, self.knots.T, strict=True)):
            distinct, at = np.unique(column, return_inverse=True)  # quicker to find, in order
            # Interpolating from both ends gives a run of tied values its middle rank.
            from_above = np.interp(distinct, edges, levels)
            from_below = -np.interp(-distinct, -edges[::-1], -levels[::-1])
            ranks[:, position] = ((from_above + from_below) / 2)[at]
        return ranks

    def _search(self, values: np.ndarray) -> np.ndarray:
        """What `_interpolate` gives, for all columns at once."""
        inside = clip(values, self.knots[0], self.knots[-1])
        wanted = self.columns + 1j * inside
        first, after = self.keys.searchsorted(wanted), self.keys.searchsorted(wanted, "right")
        low, high = self.keys[first - 1].imag, self.keys.take(first, mode="clip").imag
        share = np.divide(
            inside - low, high - low, out=(after - first + 1) / 2, where=first == after
        )
        ranks = (first - 1 + share - self.columns * len(self.knots)) / (len(self.knots) - 1)
        return ranks + np.sign(values - inside)  # past either end, into the far tail


def clip(values: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """`np.clip`, without the checks that take most of its time on one row."""
    return np.minimum(np.maximum(values, low), high)


def apply(values: np.ndarray, knots: np.ndarray, scale: Scale) -> np.ndarray:
    return Scaler(knots, scale)(values)


def invert(values: np.ndarray, knots: np.ndarray, scale: Scale) -> np.ndarray:
    """Undo `apply` for one column, given as a vector."""
    if scale not in BY_RANK:
        return values * knots[1, 0] + knots[0, 0]
    return np.interp(special.ndtr(values), np.linspace(0, 1, len(knots)), knots[:, 0])
