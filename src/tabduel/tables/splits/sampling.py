"""Seeded samples that keep rare classes and never cut a unit in two."""

import numpy as np

RARE_CLASS_ROWS = 25  # a sample keeps this many of each class, as far as there are so many


def stratified_sample(strata: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """The sorted positions of `size` rows."""
    return sample_units(np.arange(len(strata)), strata, size, rng)


def sample_units(
    units: np.ndarray, strata: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """The sorted positions of the rows of whole units: about `size`, more if units are large."""
    if len(units) <= size:
        return np.arange(len(units))
    unit, order, stratum = shuffled_units(units, strata, rng)
    counts = np.bincount(stratum)
    rank = np.arange(len(order)) - (np.cumsum(counts) - counts)[stratum]
    rows_per_unit = len(units) / len(order)
    floor = max(5, min(RARE_CLASS_ROWS, size / (2 * len(counts))) / rows_per_unit)
    # Each stratum's first few units come first, and then all strata in proportion.
    priority = np.where(rank < floor, -1, rank / counts[stratum])
    queue = order[np.argsort(priority, kind="stable")]
    fitting = np.searchsorted(np.cumsum(np.bincount(unit)[queue]), size, side="right")
    chosen = np.zeros(len(order), bool)
    chosen[queue[: max(fitting, np.count_nonzero(priority < 0))]] = True
    return np.flatnonzero(chosen[unit])


def shuffled_units(
    units: np.ndarray, strata: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's unit, numbered from 0; the units, shuffled within strata; and their strata.

    A unit's stratum is the rarest that it holds. Strata are renumbered from the rarest up.
    """
    unit = (np.cumsum(np.bincount(units) > 0) - 1)[units]
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable")).astype(np.int16)
    stratum = np.full(unit.max() + 1, len(rarity), np.int16)
    np.minimum.at(stratum, unit, rarity[strata])
    order = rng.permutation(len(stratum))
    order = order[np.argsort(stratum[order], kind="stable")]
    return unit, order, stratum[order]
