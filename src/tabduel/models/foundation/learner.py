"""What foundation models share: a fit is its training rows, and the work is in predicting."""

import threading
from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np

from tabduel.errors import InputError
from tabduel.models.base import Deadline, Learner, Rows
from tabduel.models.encoding import Encoding, Inputs, State, pack_json, unpack_json
from tabduel.models.foundation.checkpoints import digest

# Blanks get a column that marks them, as the packages only fill them in.
ENCODING = Encoding("centred", bounded=True)


class InContextLearner(Learner):
    _lock = threading.Lock()  # a pass takes much memory, and every core

    @abstractmethod
    def weights(self) -> Path: ...

    @abstractmethod
    def estimator(self) -> Any:
        """The package's scikit-learn estimator, unfitted."""

    def values(self, estimator: Any, matrix: np.ndarray) -> np.ndarray:
        """The predictions of a regression."""
        return estimator.predict(matrix)

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        self.rows, self.target = self._matrix(train.inputs), train.target

    def _matrix(self, inputs: Inputs) -> np.ndarray:
        """In an order of columns that the seed chooses, so that the fits of a bag differ."""
        return inputs.matrix()[:, np.random.default_rng(self.seed).permutation(len(inputs.sources))]

    def predict(self, inputs: Inputs) -> np.ndarray:
        """The weights are read for each call, so that a bag of fits does not hold many copies."""
        with self._lock:
            estimator = self.estimator().fit(self.rows, self.target)
            if self.classes:
                return estimator.predict_proba(self._matrix(inputs))
            return self.values(estimator, self._matrix(inputs))

    def state(self) -> State:
        about = pack_json([self.metric, digest(self.weights())])
        return {"rows": self.rows, "target": self.target, "about": about}

    def restore(self, state: State) -> None:
        self.rows, self.target = state["rows"], state["target"]
        self.metric, fitted_with = unpack_json(state["about"])
        if digest(path := self.weights()) != fitted_with:
            raise InputError(
                f"{path} is not the checkpoint that this model was fitted with; "
                "restore that one, or run compare again with a new --out."
            )
