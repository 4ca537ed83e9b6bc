"""scikit-learn's random forest."""

import importlib
import math
from typing import Any

import numpy as np
import pandas as pd

from tabduel.forest import Forest, forest_arrays
from tabduel.models.base import Deadline, Learner, Model, Rows, Size
from tabduel.models.encoding import Encoding, Inputs, State
from tabduel.models.space import (
    PAPER_TARGET,
    Choice,
    LogUniform,
    Params,
    Rounded,
    Search,
    Space,
    Uniform,
)
from tabduel.models.trees.boosting import PAPER_ONE_HOT

TREES_PER_STEP = 10  # between looks at the clock

# Grinsztajn et al. search these for forests and for gradient boosting.
PAPER_SPLITTING: Search = {
    "min_samples_leaf": Rounded(LogUniform(1.5, 50.5)),
    "min_samples_split": Choice([2, 3], [95, 5]),
    "min_impurity_decrease": Choice([0.0, 0.01, 0.02, 0.05], [85, 5, 5, 5]),
}


def _leaf_medians(tree: Any, matrix: np.ndarray, train: Rows) -> np.ndarray:
    leaves = tree.apply(matrix)
    if train.weight is None:
        medians = pd.Series(train.target).groupby(leaves).median()
    else:
        rows = pd.DataFrame({"leaf": leaves, "y": train.target, "w": train.weight}).sort_values("y")
        weights = rows.groupby("leaf").w
        medians = rows[weights.cumsum() >= weights.transform("sum") / 2].groupby("leaf").y.first()
    return medians.reindex(range(tree.tree_.node_count)).to_numpy()[:, None]


class RandomForest(Learner):
    """For absolute error, it predicts the median over its trees of each leaf's median.

    The library's own criterion for that is many times slower, and averages its trees all the same.
    """

    def warm_up(self) -> None:
        importlib.import_module("sklearn.ensemble")

    def shortened(self, share: float, rows: int) -> Params:
        return {"n_estimators": max(TREES_PER_STEP, round(share * self.params["n_estimators"]))}

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        from sklearn import ensemble

        params = dict(self.params)
        if params.pop("extra_trees", False):  # thresholds are drawn at random, not searched for
            forest = ensemble.ExtraTreesClassifier if self.classes else ensemble.ExtraTreesRegressor
        elif self.classes:
            forest = ensemble.RandomForestClassifier
        else:
            forest = ensemble.RandomForestRegressor
        estimator = forest(**params, random_state=self.seed, warm_start=True)
        trees, matrix = self.params["n_estimators"], train.inputs.matrix()
        for grown in [*range(TREES_PER_STEP, trees, TREES_PER_STEP), trees]:
            estimator.set_params(n_estimators=grown).fit(matrix, train.target, train.weight)
            if grown < trees and deadline.passed():
                break
        median = self.metric == "mae"
        values = [
            _leaf_medians(each, matrix, train) if median else each.tree_.value[:, 0]
            for each in estimator
        ]
        self.restore(forest_arrays([each.tree_ for each in estimator], values, median))

    def predict(self, inputs: Inputs) -> np.ndarray:
        predicted = self.forest.predict(inputs.matrix(), self.threads_for(inputs))
        return predicted if self.classes else predicted[:, 0]

    def state(self) -> State:
        return self.arrays

    def restore(self, state: State) -> None:
        self.arrays, self.forest = state, Forest(state)


def _cost(params: Params, size: Size) -> float:
    share = params.get("max_features") or 1.0
    tried = size.columns**0.5 if isinstance(share, str) else size.columns * share
    depth = params.get("max_depth") or math.log2(size.rows / params.get("min_samples_leaf", 1) + 2)
    slowdown = 5 if params.get("criterion") == "absolute_error" else 1
    return params["n_estimators"] * (1e-3 + 2.5e-8 * size.rows * (1 + tried) * depth * slowdown)


MODEL = Model(
    name="random-forest",
    family="trees",
    summary="scikit-learn's random forest on one-hot categories",
    learner=RandomForest,
    spaces={
        "compact": Space(
            Encoding("centred", keep_missing=True, one_hot=True, max_levels=32),
            # The cap on leaves keeps a saved forest to tens of megabytes on any table.
            default={
                "n_estimators": 100,
                "max_features": 0.33,
                "min_samples_leaf": 3,
                "max_leaf_nodes": 3000,
            },
            search={
                "max_features": Uniform(0.1, 0.8),
                # A leaf of one row would put that row's label in the model file.
                "min_samples_leaf": Rounded(LogUniform(2, 30)),
                "max_samples": Uniform(0.5, 1),
            },
        ),
        "paper": Space(
            PAPER_ONE_HOT,
            default={"n_estimators": 100, "target": "raw"},
            fixed={"n_estimators": 250},
            search={
                **PAPER_SPLITTING,
                "max_depth": Choice([None, 2, 3, 4], [7, 1, 1, 1]),
                "max_features": Choice(
                    ["sqrt", "log2", None, *(tenths / 10 for tenths in range(1, 10))],
                    [2, *[1] * 11],
                ),
                "bootstrap": Choice([True, False]),
            },
            classification={"criterion": Choice(["gini", "entropy"])},
            regression={"criterion": Choice(["squared_error", "absolute_error"]), **PAPER_TARGET},
        ),
    },
    cost=_cost,
)
