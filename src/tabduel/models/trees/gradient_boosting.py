"""scikit-learn's exact-split gradient boosting."""

from typing import Any

from tabduel.models.base import Deadline, Model, Rows, Size
from tabduel.models.encoding import Encoding
from tabduel.models.space import (
    PAPER_TARGET,
    Choice,
    LogNormal,
    LogUniform,
    Params,
    Rounded,
    Space,
    Uniform,
)
from tabduel.models.stopping import EarlyStopping
from tabduel.models.trees.boosting import PAPER_ONE_HOT, SklearnBooster, likely_rounds
from tabduel.models.trees.random_forest import PAPER_SPLITTING


class GradientBoosting(SklearnBooster):
    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

        params = dict(self.params)
        patience, rounds = params.pop("patience", None), params["n_estimators"]
        if patience and stop is None:
            params |= {"n_iter_no_change": patience, "validation_fraction": 0.2}
        if self.classes > 2:
            params.pop("loss", None)  # the exponential loss is for two classes
        if self.metric == "mae":
            params.setdefault("loss", "absolute_error")
        booster = GradientBoostingClassifier if self.classes else GradientBoostingRegressor
        self.estimator = booster(**params, random_state=self.seed)

        # The library stops only on a random split of its own, which ignores groups and time.
        stop, stopping = stop if patience else None, EarlyStopping(patience or rounds)
        stages = self.stages(stop.inputs) if stop else iter(())

        def should_stop(done: int, *_: Any) -> bool:
            if stop:  # the generator reads each tree only once it has been grown
                stopping.record(*self.losses(stop, next(stages)))
            return stopping.is_due or (done + 1 < rounds and deadline.passed())

        self.estimator.fit(train.inputs.matrix(), train.target, train.weight, monitor=should_stop)
        if stop:
            self.length = stopping.best_length
            self.estimator.estimators_ = self.estimator.estimators_[: self.length]


def _cost(params: Params, size: Size) -> float:
    depth = params.get("max_depth", 3) or 15
    tried = size.columns * params.get("max_features", 1) * params.get("subsample", 1)
    per_tree = 5e-4 + 4e-8 * size.rows * tried * depth
    return likely_rounds(params, size.rows) * size.outputs * per_tree


MODEL = Model(
    name="gradient-boosting",
    family="trees",
    summary="scikit-learn's gradient boosting, with exact splits and one-hot categories",
    learner=GradientBoosting,
    spaces={
        "compact": Space(
            Encoding("centred", one_hot=True, max_levels=32),
            default={
                "n_estimators": 1000,
                "patience": 30,
                "learning_rate": 0.1,
                "max_depth": 4,
                "max_features": 0.5,
            },
            search={
                "learning_rate": LogUniform(0.03, 0.2),
                "max_depth": Rounded(Uniform(2, 7)),
                "min_samples_leaf": Rounded(LogUniform(1, 40)),
                "max_features": Uniform(0.2, 1),
                "subsample": Uniform(0.5, 1),
            },
        ),
        "paper": Space(
            PAPER_ONE_HOT,
            default={"n_estimators": 100, "target": "raw"},
            fixed={"n_estimators": 1000, "patience": 20},
            # The paper also draws a criterion, from two that rank a node's splits alike.
            search={
                **PAPER_SPLITTING,
                "learning_rate": LogNormal(0.01, 10),
                "max_depth": Choice([3, None, 2, 4, 5], [6, 1, 1, 1, 1]),
                "max_leaf_nodes": Choice([None, 5, 10, 15], [85, 5, 5, 5]),
                "subsample": Uniform(0.5, 1),
            },
            classification={"loss": Choice(["log_loss", "exponential"])},
            regression={
                "loss": Choice(["squared_error", "absolute_error", "huber"]),
                **PAPER_TARGET,
            },
        ),
    },
    cost=_cost,
    libraries=("sklearn", "skops"),
)
