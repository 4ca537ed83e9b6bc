"""The part of a learner that is the same for any scikit-learn estimator."""

import importlib
import zipfile
from typing import Any

import numpy as np

from tabduel.errors import InputError
from tabduel.models.base import Learner
from tabduel.models.encoding import Inputs, State

# What scikit-learn's tree ensembles hold, beyond the types that skops trusts by itself.
TRUSTED_TYPES = (
    "functools.partial",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
    "sklearn.utils.validation.check_array",
)


class SklearnLearner(Learner):
    estimator: Any

    def warm_up(self) -> None:
        importlib.import_module("sklearn.ensemble")

    def predict(self, inputs: Inputs) -> np.ndarray:
        method = self.estimator.predict_proba if self.classes else self.estimator.predict
        return method(inputs.matrix())

    def state(self) -> State:
        import skops.io

        saved = skops.io.dumps(self.estimator, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
        return {"skops": np.frombuffer(saved, np.uint8)}

    def restore(self, state: State) -> None:
        import skops.io

        saved = state["skops"].tobytes()
        named = skops.io.get_untrusted_types(data=saved)
        for name in named:
            if not self.trusts(name):
                raise InputError(
                    f"A saved model holds the type {name}, which is not safe to load; "
                    "run compare again with a new --out."
                )
        self.estimator = skops.io.loads(saved, trusted=named)

    def trusts(self, type_name: str) -> bool:
        return type_name in TRUSTED_TYPES
