"""The baseline: logistic or ridge regression."""

import importlib
import warnings
from typing import Any

import numpy as np
from scipy import special

from tabduel.models import scaling
from tabduel.models.base import Deadline, Learner, Model, Rows
from tabduel.models.encoding import Encoding, Inputs, State
from tabduel.models.space import LogUniform, Space

MOST_REWEIGHTINGS = 50
LEAST_ERROR = 1e-3  # of the mean error; a row that fits better than this weighs no more


def _least_absolute_error(ridge: Any, X: np.ndarray, train: Rows, deadline: Deadline) -> None:
    """Iteratively reweighted least squares: a row weighs 1 / |error|. It starts from the median."""
    y, weight = train.target, 1 if train.weight is None else train.weight
    errors, previous = np.abs(y - np.median(y)), np.inf
    floor = LEAST_ERROR * errors.mean() or 1
    for _ in range(MOST_REWEIGHTINGS):
        ridge.fit(X, y, sample_weight=weight / np.maximum(errors, floor))
        errors = np.abs(y - ridge.predict(X))
        loss = (weight * errors).sum() + ridge.alpha * (ridge.coef_ @ ridge.coef_) / 2
        if loss >= previous * (1 - 1e-5) or deadline.passed():
            return
        previous = loss


class Linear(Learner):
    def warm_up(self) -> None:
        importlib.import_module("sklearn.linear_model")

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression, Ridge

        penalty = self.params["penalty"]
        model = LogisticRegression(C=1 / penalty, max_iter=300) if self.classes else Ridge(penalty)
        numeric = train.inputs.numeric
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if self.metric == "mae":
                _least_absolute_error(model, numeric.astype(np.float64), train, deadline)
            else:
                model.fit(numeric.astype(np.float64), train.target, sample_weight=train.weight)
        self.fitted = {
            "weights": np.atleast_2d(model.coef_).T,
            "bias": np.atleast_1d(model.intercept_),
            "low": numeric.min(axis=0),
            "high": numeric.max(axis=0),
        }

    def predict(self, inputs: Inputs) -> np.ndarray:
        # Held to the training range, one mistyped cell cannot swamp a score.
        numeric = scaling.clip(inputs.numeric, self.fitted["low"], self.fitted["high"])
        scores = numeric @ self.fitted["weights"] + self.fitted["bias"]
        if self.classes == 2:
            return special.expit(scores * [-1, 1])
        return special.softmax(scores, axis=1) if self.classes else scores[:, 0]

    def state(self) -> State:
        return self.fitted

    def restore(self, state: State) -> None:
        self.fitted = state


MODEL = Model(
    name="linear",
    family="baseline",
    summary="Logistic or ridge regression on standardised numbers and one-hot categories",
    learner=Linear,
    spaces={
        "compact": Space(
            Encoding("standard", one_hot=True, max_levels=100),
            default={"penalty": 1.0},
            search={"penalty": LogUniform(1e-2, 1e3)},
        )
    },
    cost=lambda params, size: 0.01 + 2e-7 * size.rows * size.columns * size.outputs,
)
