"""What the boosters share."""

from collections.abc import Iterator, Mapping

import numpy as np

from tabduel.metrics import true_class_probability
from tabduel.models.base import Deadline, Learner, Rows
from tabduel.models.encoding import Encoding, Inputs
from tabduel.models.sklearn_learner import SklearnLearner
from tabduel.models.space import Params, learners_own
from tabduel.models.stopping import EarlyStopping, metric_loss

NATIVE = Encoding("centred", keep_missing=True)
PAPER_ONE_HOT = Encoding("raw", one_hot=True)
ROUNDS = {"n_estimators": 5000, "patience": 50}
LARGEST_RATE, FEWEST_ROUNDS = 0.5, 20


def likely_rounds(params: Params, rows: int) -> float:
    """About where early stopping ends a booster."""
    rate, most = params.get("learning_rate", 0.1), params.get("n_estimators", 100)
    return min(most, params.get("patience", most) + 0.2 * rows**0.5 / rate)


def fixed_rounds(length: int, growth: float) -> Params:
    """In place of early stopping: more rows support somewhat more rounds."""
    return {"n_estimators": round(length * growth**0.5), "patience": None}


def fewer_rounds(params: Params, share: float, rows: int) -> Params:
    """Larger steps cover the same ground, and the cap holds where early stopping would not."""
    rate = min(LARGEST_RATE, params.get("learning_rate", 0.1) / share)
    rounds = max(FEWEST_ROUNDS, round(1.5 * share * likely_rounds(params, rows)))
    return {"learning_rate": rate, "n_estimators": min(rounds, params["n_estimators"])}


def library_part(params: Params) -> Params:
    """A configuration without the parameters that are tabduel's and not the library's."""
    return {name: each for name, each in learners_own(params).items() if name != "patience"}


def objective(names: tuple[str, str, str, str], classes: int, metric: str | None) -> str:
    """One of a library's names for squared error, absolute error, binary and multiclass loss."""
    squared, absolute, binary, multiclass = names
    return {0: absolute if metric == "mae" else squared, 2: binary}.get(classes, multiclass)


def constructor(name: str, params: Params, expressions: Mapping[str, str]) -> str:
    """Python that builds `model`. `expressions` are arguments that depend on the table."""
    arguments = {key: repr(value) for key, value in params.items()} | dict(expressions)
    return "\n".join([f"model = {name}(", *(f"    {k}={v}," for k, v in arguments.items()), ")"])


class Booster(Learner):
    """`n_estimators` caps the rounds; `patience`, if given, stops them early."""

    def refit_params(self, length: int, growth: float) -> Params:
        return fixed_rounds(length, growth)

    def shortened(self, share: float, rows: int) -> Params:
        return fewer_rounds(self.params, share, rows)

    def watched_rows(self, train: Rows, stop: Rows | None) -> tuple[Rows, Rows | None]:
        """The rows to train on and, with a patience, those to stop on."""
        if not self.params.get("patience"):
            return train, None
        return (train, stop) if stop else train.hold_out_last_fifth()

    def early_stopping(self) -> EarlyStopping:
        return EarlyStopping(self.params.get("patience") or self.params["n_estimators"])

    def is_over(self, rounds_done: int, stopping: EarlyStopping, deadline: Deadline) -> bool:
        return stopping.is_due or rounds_done >= self.params["n_estimators"] or deadline.passed()

    def shaped(self, predicted: np.ndarray) -> np.ndarray:
        """Two probability columns where a library gives only the positive one."""
        return np.array([1 - predicted, predicted]).T if self.classes == 2 else predicted


class SklearnBooster(SklearnLearner):
    def refit_params(self, length: int, growth: float) -> Params:
        return fixed_rounds(length, growth)

    def shortened(self, share: float, rows: int) -> Params:
        return fewer_rounds(self.params, share, rows)

    def stages(self, inputs: Inputs) -> Iterator[np.ndarray]:
        """The predictions after each round."""
        estimator = self.estimator
        staged = estimator.staged_predict_proba if self.classes else estimator.staged_predict
        return staged(inputs.matrix())

    def losses(self, stop: Rows, predicted: np.ndarray) -> tuple[float, float]:
        """What `EarlyStopping` records."""
        if self.classes:
            losses = -np.log(true_class_probability(stop.target, predicted).clip(1e-15))
        else:
            losses = np.abs(predicted - stop.target) ** (1 if self.metric == "mae" else 2)
        watched = metric_loss(self.metric, stop.target, stop.weight, lambda: predicted)
        return np.average(losses, weights=stop.weight), watched
