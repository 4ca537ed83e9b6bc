"""A second baseline: a support vector machine with a Gaussian kernel."""

import numpy as np

from tabduel.models.base import Deadline, Model, Rows, Size
from tabduel.models.encoding import Encoding, Inputs
from tabduel.models.sklearn_learner import SklearnLearner
from tabduel.models.space import LogUniform, Params, Space

MOST_ROWS = 10_000  # that it trains on, since its time grows with their square


class SVM(SklearnLearner):
    """A logistic regression on held-out rows turns a classifier's margins into probabilities."""

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.svm import SVC, SVR

        width = {"gamma": self.params["gamma"] / train.inputs.numeric.shape[1]}
        order = np.random.default_rng(self.seed).permutation(len(train.target))
        if not self.classes:
            rows = train.take(order[:MOST_ROWS])
            self.estimator = [
                SVR(C=self.params["C"], **width).fit(rows.inputs.numeric, rows.target)
            ]
            return
        # Both steps see a row of every class, however rare.
        firsts = np.unique(train.target, return_index=True)[1]
        if stop is None:
            held, order = np.split(order, [len(order) // 5])
            stop = train.take(held)
        rows, each_class = train.take(np.union1d(order[:MOST_ROWS], firsts)), train.take(firsts)
        self.estimator = [SVC(C=self.params["C"], **width).fit(rows.inputs.numeric, rows.target)]
        parts = [part for part in (stop, each_class) if len(part.target)]
        margins = np.concatenate([self._margins(part.inputs) for part in parts])
        labels = np.concatenate([part.target for part in parts])
        self.estimator.append(LogisticRegression(max_iter=300).fit(margins, labels))

    def _margins(self, inputs: Inputs) -> np.ndarray:
        return self.estimator[0].decision_function(inputs.numeric).reshape(len(inputs), -1)

    def predict(self, inputs: Inputs) -> np.ndarray:
        if self.classes:
            return self.estimator[1].predict_proba(self._margins(inputs))
        return self.estimator[0].predict(inputs.numeric)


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
)
