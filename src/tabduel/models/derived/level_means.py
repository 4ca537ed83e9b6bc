"""Target and count encodings of many-level columns, and of crosses of columns."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from tabduel.models.cells import SHRINKAGE, cell_sums, left_out_gain
from tabduel.models.derived.scout import Scout

MANY_LEVELS = 32
STRONGEST, MOST_CROSSES, MOST_COLUMNS = 10, 8, 40
LEAST_EVIDENCE = 3  # standard errors
FEWEST_ROWS = 2  # the mean of a single row would put its label in the model file
FOLDS = 10
MIXER = np.uint64(0x9E3779B97F4A7C15)


def keys_of(matrix: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """One number for each combination of these columns' values."""
    cells = np.nan_to_num(matrix[:, columns], nan=np.inf) + np.float32(0)  # -0 becomes 0
    keys = np.zeros(len(matrix), np.uint64)
    for bits in cells.view(np.uint32).T:
        keys = (keys ^ (keys >> np.uint64(29)) ^ bits) * MIXER
    return keys


def choose(scout: Scout) -> list[np.ndarray]:
    """Each category of many levels, then the crosses that explain most of the scout's residuals.

    A numeric column whose values repeat counts as a category too.
    """
    inputs, outputs = scout.judges.inputs, scout.residuals.shape[1]
    matrix, levels = inputs.matrix(), zip(inputs.code_columns, inputs.cardinalities, strict=True)
    many = [(at,) for at, count in levels if count > MANY_LEVELS]
    ranked = np.argsort(-scout.strength, kind="stable")[: 3 * STRONGEST].tolist()
    repeating = [at for at in ranked if 1 < len(np.unique(matrix[:, at])) <= len(matrix) / 2]
    strongest = repeating[:STRONGEST]
    crosses = [each for size in (1, 2, 3) for each in combinations(strongest, size)]
    cells = {
        each: pd.factorize(keys_of(matrix, np.array(each)))[0]
        for each in crosses
        if each not in many
    }

    def gain(cross: tuple[int, ...], residuals: np.ndarray) -> float:
        share, evidence = left_out_gain(cells[cross], residuals)
        return share if evidence > LEAST_EVIDENCE else 0

    # Each cross takes what it explains out of the residuals, so that the next one differs.
    residuals, chosen = scout.residuals - scout.residuals.mean(axis=0), list(many)
    gains = {each: gain(each, residuals) for each in cells}
    for _ in range(min(MOST_CROSSES, MOST_COLUMNS // (outputs + 1))):
        hopeful = sorted(filter(gains.get, gains), key=lambda each: -gains[each])[: 2 * STRONGEST]
        gains |= {each: gain(each, residuals) for each in hopeful}
        if not hopeful or not gains.pop(best := max(hopeful, key=gains.__getitem__)):
            break
        chosen.append(best)
        own = cells[best]
        others = cell_sums(own, residuals)[own] - residuals
        guesses = others / (np.bincount(own)[own, None] + SHRINKAGE)
        residuals = residuals - guesses * (guesses * residuals).sum() / (guesses**2).sum()
    return [np.array(each) for each in chosen]


@dataclass(frozen=True)
class LevelMeans:
    columns: np.ndarray
    keys: np.ndarray  # in order
    # For each key, then for any other: the outputs' distance from their overall mean, and the
    # logarithm of the count.
    table: np.ndarray

    @classmethod
    def fit(
        cls,
        columns: np.ndarray,
        matrix: np.ndarray,
        outputs: np.ndarray,
        weight: np.ndarray | None,
        random: np.random.Generator,
    ) -> tuple[Self, np.ndarray]:
        """Also the training rows' own encodings, each without the labels of its fold."""
        keys, cells = np.unique(keys_of(matrix, columns), return_inverse=True)
        weight = np.ones(len(cells)) if weight is None else weight
        centred = outputs - np.average(outputs, axis=0, weights=weight)
        terms = np.column_stack([centred * weight[:, None], weight, np.ones(len(cells))])
        totals = cell_sums(cells, terms)
        shared = pd.factorize(cells * FOLDS + random.permutation(len(cells)) % FOLDS)[0]
        own = _encodings(totals[cells] - cell_sums(shared, terms)[shared])
        common = totals[:, -1] >= FEWEST_ROWS
        table = _encodings(np.vstack([totals[common], 0 * totals[:1]]))
        return cls(columns, keys[common], table.astype(np.float32)), own

    def apply(self, matrix: np.ndarray) -> np.ndarray:
        wanted = keys_of(matrix, self.columns)
        at = self.keys.searchsorted(wanted)
        known = self.keys.searchsorted(wanted, "right") > at
        return self.table[np.where(known, at, -1)]


def _encodings(totals: np.ndarray) -> np.ndarray:
    sums, weight, count = totals[:, :-2], totals[:, -2:-1], totals[:, -1:]
    encodings = np.hstack([sums / (weight + SHRINKAGE), np.log1p(count)])
    return np.where(count >= FEWEST_ROWS, encodings, 0)
