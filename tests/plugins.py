"""Estimators that join a study as `plugins:Name`."""

import ctypes
import os
import time
from typing import ClassVar

import numpy as np
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeClassifier


class Stump(BaseEstimator):
    family = "trees"
    search_space: ClassVar = {"depth": stats.randint(1, 5), "leaf": [20, 50]}

    def __init__(self, depth=1, leaf=20, random_state=None):
        self.depth, self.leaf, self.random_state = depth, leaf, random_state

    def fit(self, X, y):
        tree = DecisionTreeClassifier(max_depth=self.depth, min_samples_leaf=self.leaf)
        self.tree_ = tree.set_params(random_state=self.random_state).fit(X, y)
        X[:] = 0  # a rude estimator must not spoil the rows for the next fit
        return self

    def predict_proba(self, X):
        return self.tree_.predict_proba(X)


class Raises(Stump):
    family = "other"

    def fit(self, X, y):
        raise RuntimeError("no [bold]luck</b>")


class Exits(Raises):
    def fit(self, X, y):
        os._exit(7)


class Crashes(Raises):
    def fit(self, X, y):
        ctypes.string_at(0)


class Sleeps(Raises):
    def fit(self, X, y):
        time.sleep(600)


class GivesNaN(Stump):
    family = "other"

    def predict_proba(self, X):
        return np.full((len(X), 2), np.nan)


class Watchful(Ridge):
    """It keeps what `fit` was given."""

    display_name, validation_rows, encoded_as = "Watchful ridge", True, "networks"

    @staticmethod
    def declines(problem):
        return "it is for regression" if problem.classes else None

    def fit(self, X, y, X_val, y_val, cardinalities):
        self.given_ = [X.shape, X_val.shape, y_val.shape, cardinalities]
        return super().fit(X, y)


class Perceptron(MLPRegressor):
    """A network without embeddings that fits in a blink."""

    family = "networks"

    def __init__(self, random_state=None):
        super().__init__(
            hidden_layer_sizes=12, activation="tanh", solver="lbfgs", alpha=1, max_iter=40
        )
        self.random_state = random_state
