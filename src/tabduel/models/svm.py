"""A second baseline: a support vector machine with a Gaussian kernel."""

import numpy as np
from scipy import optimize, special

from tabduel.models.base import Deadline, Model, Rows, Size
from tabduel.models.encoding import Encoding, Inputs
from tabduel.models.sklearn_learner import SklearnLearner
from tabduel.models.space import LogUniform, Params, Space

MOST_ROWS = 10_000  # that it trains on, since its time grows with their square


class SVM(SklearnLearner):
    """A classifier holds out a fifth of its training rows, to turn margins into probabilities."""

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        from sklearn.svm import SVC, SVR

        gamma = self.params["gamma"] / train.inputs.numeric.shape[1]
        machine = (SVC if self.classes else SVR)(C=self.params["C"], gamma=gamma)
        if self.metric == "mae":  # its loss is absolute error, but for errors under epsilon
            machine.set_params(epsilon=0.001)
        order = np.random.default_rng(self.seed).permutation(len(train.target))
        if not self.classes:
            rows = train.take(order[:MOST_ROWS])
            self.estimator = [machine.fit(rows.inputs.numeric, rows.target, rows.weight)]
            return
        firsts = np.unique(train.target, return_index=True)[1]  # it must see every class
        spare, others = np.split(order[~np.isin(order, firsts)], [max(1, len(order) // 5)])
        rows, held = (
            train.take(np.union1d(others[:MOST_ROWS], firsts)),
            train.take(spare[:MOST_ROWS]),
        )
        self.estimator = [machine.fit(rows.inputs.numeric, rows.target, rows.weight)]
        self.estimator.append(_calibration(self._margins(held.inputs), held))

    def _margins(self, inputs: Inputs) -> np.ndarray:
        margins = self.estimator[0].decision_function(inputs.numeric)
        return np.column_stack([-margins, margins]) if self.classes == 2 else margins

    def predict(self, inputs: Inputs) -> np.ndarray:
        if not self.classes:
            return self.estimator[0].predict(inputs.numeric)
        return np.exp(_log_probabilities(self._margins(inputs), self.estimator[1]))


def _log_probabilities(margins: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    return special.log_softmax(calibration[0] * margins + calibration[1:], axis=1)


def _calibration(margins: np.ndarray, held: Rows) -> np.ndarray:
    """One slope, then an intercept per class, each with a standard normal prior."""
    target = held.target
    weight = np.ones(len(target)) if held.weight is None else held.weight

    def loss(calibration: np.ndarray) -> tuple[float, np.ndarray]:
        logs, rows = _log_probabilities(margins, calibration), np.arange(len(target))
        errors = np.exp(logs)
        errors[rows, target] -= 1
        errors *= weight[:, None]
        gradient = np.append((errors * margins).sum(), errors.sum(axis=0)) + calibration
        return calibration @ calibration / 2 - (weight * logs[rows, target]).sum(), gradient

    return optimize.minimize(loss, np.zeros(1 + margins.shape[1]), jac=True, method="L-BFGS-B").x


def _cost(params: Params, size: Size) -> float:
    return 0.02 + min(size.rows, MOST_ROWS) ** 2 * (1e-8 + 5e-10 * size.columns)


MODEL = Model(
    name="svm",
    family="baseline",
    summary="A support vector machine with a Gaussian kernel, on up to 10,000 rows",
    learner=SVM,
    spaces={
        "compact": Space(
            Encoding("standard", one_hot=True, max_levels=100),
            default={"C": 1.0, "gamma": 1.0},  # gamma is divided by the number of columns
            search={"C": LogUniform(0.1, 30), "gamma": LogUniform(0.1, 10)},
        )
    },
    cost=_cost,
    keeps_rows=True,
    libraries=("sklearn", "skops"),
)
