"""Scale numeric columns or a target. A fitted scale is one array of knots, a column per input."""

import warnings
from typing import Literal

import numpy as np
from scipy import special

Scale = Literal["raw", "centred", "standard", "gaussian", "paper-gaussian"]
# Both map ranks to a normal distribution. Values at either end of the training range get their
# middle rank, or, as in Grinsztajn et al. and scikit-learn, the far tail.
BY_RANK = ("gaussian", "paper-gaussian")

QUANTILES = 1000
TAIL = 1e-7  # Gaussianised values stop at this tail probability, about ±5.2
LARGEST = 1e30  # beyond this, float32 arithmetic overflows


def quantiles(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Levels × columns, ignoring gaps. An all-blank column gives zeros."""
    result = np.zeros((len(levels), values.shape[1]))
    for position, column in enumerate(values.T):
        known = np.sort(column[~np.isnan(column)])
        if len(known):
            ranks = np.arange(len(known))
            result[:, position] = np.interp(levels * ranks[-1], ranks, known)
    return result


def fit(values: np.ndarray, scale: Scale) -> np.ndarray:
    """The quantiles of each column for a scale by rank; otherwise its shift and divisor."""
    if scale in BY_RANK:
        levels = np.linspace(0, 1, max(2, min(QUANTILES, len(values))))
        # Each end counts twice, so that a lone extreme has a middle rank too.
        return quantiles(values, np.r_[0, levels, 1] if scale == "gaussian" else levels)
    shift, divisor = np.zeros(values.shape[1]), np.ones(values.shape[1])
    if scale == "centred":  # keeps the low digits of timestamps and the like in float32
        shift = quantiles(values, np.array([0.5]))[0]
    elif scale == "standard":
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # blank columns
            shift = np.nan_to_num(np.nanmean(values, axis=0))
            varies = np.nanmax(values, axis=0) > np.nanmin(values, axis=0)
            divisor = np.where(varies, np.nanstd(values, axis=0), 1)
    return np.stack([shift, divisor])


def apply(values: np.ndarray, knots: np.ndarray, scale: Scale) -> np.ndarray:
    if scale not in BY_RANK:
        return np.clip((values - knots[0]) / knots[1], -LARGEST, LARGEST)
    levels = np.linspace(0, 1, len(knots))
    ranks = np.empty_like(values)
    for position, (column, edges) in enumerate(zip(values.T, knots.T, strict=True)):
        # Interpolating from both ends gives a run of tied values its middle rank.
        from_above = np.interp(column, edges, levels)
        from_below = -np.interp(-column, -edges[::-1], -levels[::-1])
        ranks[:, position] = (from_above + from_below) / 2
    if scale == "paper-gaussian":
        ranks[values >= knots[-1]] = 1
        ranks[values <= knots[0]] = 0
    return special.ndtri(np.clip(ranks, TAIL, 1 - TAIL))


def invert(values: np.ndarray, knots: np.ndarray, scale: Scale) -> np.ndarray:
    """Undo `apply` for one column, given as a vector."""
    if scale not in BY_RANK:
        return values * knots[1, 0] + knots[0, 0]
    return np.interp(special.ndtr(values), np.linspace(0, 1, len(knots)), knots[:, 0])
