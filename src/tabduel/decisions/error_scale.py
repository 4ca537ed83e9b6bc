"""How large a regression's error is likely to be, from a row's columns and its prediction."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tabduel.forest import Forest, forest_arrays
from tabduel.tables.schema import Role

TREES, LEAST_LEAF, MOST_LEAVES = 16, 30, 100
MOST_COLUMNS, BINS = 10, 8  # the columns that the forest sees, screened on so many bins each
FLOOR = 0.02  # of the mean error, added so that no interval is empty
FLOAT32_MAX = float(np.finfo(np.float32).max)

Levels = dict[str, dict[str, float]]  # per categorical column, a number for each common level


@dataclass(frozen=True)
class ErrorScale:
    """A small forest. It learns the roots of errors, which a few huge ones cannot dominate."""

    roles: dict[str, Role]  # of the columns that it reads
    levels: Levels
    unit: float  # the mean error
    trees: dict[str, list[Any]]  # as `forest_arrays` gives them

    @classmethod
    def fit(
        cls,
        features: pd.DataFrame,
        roles: Mapping[str, Role],
        predicted: np.ndarray,
        errors: np.ndarray,
    ) -> Self:
        from sklearn.ensemble import RandomForestRegressor

        unit = float(errors.mean()) or 1.0
        roots = np.sqrt(errors / unit)
        levels = {
            name: _level_means(features[name], roots)
            for name, role in roles.items()
            if role == Role.CATEGORICAL
        }
        relevance = {
            name: max(
                _relevance(each, roots) for each in _numbers(features[name], role, levels.get(name))
            )
            for name, role in roles.items()
            if role != Role.TEXT
        }
        names = sorted(relevance, key=relevance.__getitem__, reverse=True)[:MOST_COLUMNS]
        roles = {name: roles[name] for name in names}
        levels = {name: levels[name] for name in names if name in levels}
        forest = RandomForestRegressor(
            TREES,
            min_samples_leaf=LEAST_LEAF,
            max_leaf_nodes=MOST_LEAVES,
            max_features=0.6,
            random_state=0,
        ).fit(_matrix(features, roles, levels, predicted), roots)
        trees = [each.tree_ for each in forest]
        arrays = forest_arrays(trees, [each.value[:, 0] for each in trees], median=False)
        arrays["thresholds"] = arrays["thresholds"].clip(max=FLOAT32_MAX)  # JSON has no infinity
        return cls(
            roles, levels, unit, {key: np.atleast_1d(arrays[key]).tolist() for key in arrays}
        )

    def __call__(self, columns: Any, predicted: np.ndarray) -> np.ndarray:
        roots = self._forest.predict(_matrix(columns, self.roles, self.levels, predicted), 1)[:, 0]
        return self.unit * (roots**2 + FLOOR)

    @cached_property
    def _forest(self) -> Forest:
        # If no tree splits, some lists are empty, and so tell neither their type nor their shape.
        arrays = {key: np.array(each, None if each else int) for key, each in self.trees.items()}
        return Forest(arrays | {"children": arrays["children"].reshape(-1, 2)})


def _level_means(column: pd.Series, roots: np.ndarray) -> dict[str, float]:
    groups = pd.Series(roots).groupby(np.asarray(column, object), sort=False).agg(["mean", "size"])
    return groups["mean"][groups["size"] >= LEAST_LEAF].to_dict()


def _numbers(column: Any, role: Role, levels: dict[str, float] | None) -> Iterator[np.ndarray]:
    if levels is not None:
        yield np.array([levels.get(level, np.nan) for level in column.tolist()], float)
    elif role == Role.DATETIME:
        days = (np.asarray(column, "datetime64[us]") - np.datetime64(0, "s")) / np.timedelta64(
            1, "D"
        )
        yield from (days, days % 1, days % 7, days % 365.25)
    else:
        yield np.asarray(column, float)


def _matrix(
    columns: Any, roles: Mapping[str, Role], levels: Levels, predicted: np.ndarray
) -> np.ndarray:
    parts = [
        each
        for name, role in roles.items()
        for each in _numbers(columns[name], role, levels.get(name))
    ]
    return np.column_stack([predicted, *parts]).clip(-1e30, 1e30).astype(np.float32)


def _relevance(values: np.ndarray, roots: np.ndarray) -> float:
    """The sum of squares of `roots` between bins of `values`. Missing values have their own."""
    bins = np.nan_to_num(np.ceil(pd.Series(values).rank(pct=True) * BINS)).astype(int)
    totals = np.bincount(bins, roots - roots.mean())
    return float((totals**2 / np.bincount(bins).clip(1)).sum())
