"""What the boosters share."""

import numpy as np

from tabduel.models.base import Learner, Rows
from tabduel.models.encoding import Encoding
from tabduel.models.space import Params

NATIVE = Encoding("centred", keep_gaps=True)
PAPER_ONE_HOT = Encoding("raw", one_hot=True)
ROUNDS = {"n_estimators": 5000, "patience": 50}


def likely_rounds(params: Params, rows: int) -> float:
    """About where early stopping ends a booster."""
    rate, most = params.get("learning_rate", 0.1), params.get("n_estimators", 100)
    return min(most, params.get("patience", most) + 0.2 * rows**0.5 / rate)


def fixed_rounds(length: int, growth: float) -> Params:
    """In place of early stopping: more rows support somewhat more rounds."""
    return {"n_estimators": round(length * growth**0.5), "patience": None}


def own_params(params: Params) -> Params:
    """A configuration without the parameters that are tabduel's and not the library's."""
    return {name: each for name, each in params.items() if name not in ("patience", "target")}


def snippet(module: str, prefix: str, params: Params, classes: int, metric: str | None) -> str:
    name = prefix + ("Classifier" if classes else "Regressor")
    lines = "".join(f"    {key}={value!r},\n" for key, value in own_params(params).items())
    return f"from {module} import {name}\n\nmodel = {name}(\n{lines})\nmodel.fit(X, y)\n"


class Booster(Learner):
    """`n_estimators` caps the rounds; `patience`, if given, stops them early."""

    def split_params(self) -> tuple[int, int | None, Params]:
        params = dict(self.params)
        return params.pop("n_estimators"), params.pop("patience", None), params

    def refit_params(self, length: int, growth: float) -> Params:
        return fixed_rounds(length, growth)

    def watched_rows(self, train: Rows, stop: Rows | None) -> tuple[Rows, Rows | None]:
        """The rows to train on and, with a patience, those to stop on."""
        if not self.params.get("patience"):
            return train, None
        return (train, stop) if stop else train.hold_out_last_fifth()

    def objective(self, regression: str, binary: str, multiclass: str) -> str:
        return {0: regression, 2: binary}.get(self.classes, multiclass)

    def shaped(self, predicted: np.ndarray) -> np.ndarray:
        """Two probability columns where a library gives only the positive one."""
        return np.column_stack([1 - predicted, predicted]) if self.classes == 2 else predicted
