"""XGBoost."""

import importlib
from functools import partial
from math import exp
from typing import Any

import numpy as np

from tabduel.models.base import Deadline, Model, Rows, Size
from tabduel.models.encoding import Inputs, State
from tabduel.models.space import (
    PAPER_TARGET,
    Choice,
    LogUniform,
    Params,
    Rounded,
    Space,
    Uniform,
    ZeroOr,
)
from tabduel.models.trees.boosting import (
    NATIVE,
    PAPER_ONE_HOT,
    ROUNDS,
    Booster,
    likely_rounds,
    own_params,
    snippet,
)


def _matrix(inputs: Inputs, target: np.ndarray | None = None) -> Any:
    import xgboost

    kinds = ["q"] * inputs.numeric.shape[1] + ["c"] * len(inputs.cardinalities)
    return xgboost.DMatrix(
        inputs.matrix(), target, feature_types=kinds, enable_categorical=True, nthread=1
    )


class XGBoost(Booster):
    def warm_up(self) -> None:
        importlib.import_module("xgboost")

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        import xgboost

        rounds, patience, params = self.split_params()
        params |= {
            "objective": self.objective("reg:squarederror", "binary:logistic", "multi:softprob"),
            "seed": self.seed,
            "nthread": 1,
            "device": self.device if xgboost.build_info()["USE_CUDA"] else "cpu",
        }
        if self.classes > 2:
            params["num_class"] = self.classes
        train, stop = self.watched_rows(train, stop)
        watched = [(_matrix(stop.inputs, stop.target), "stop")] if stop else []

        class OutOfTime(xgboost.callback.TrainingCallback):
            def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
                return epoch + 1 < rounds and deadline.passed()

        # Early stopping comes first, so that it has scored the round on which time runs out.
        stopping = [xgboost.callback.EarlyStopping(rounds=patience)] if patience else []
        booster = xgboost.train(
            params,
            _matrix(train.inputs, train.target),
            rounds,
            evals=watched,
            verbose_eval=False,
            callbacks=[*stopping, OutOfTime()],
        )
        self.length = booster.best_iteration + 1 if stop else 0
        self.booster = booster[: self.length] if stop else booster

    def predict(self, inputs: Inputs) -> np.ndarray:
        return self.shaped(self.booster.predict(_matrix(inputs)))

    def state(self) -> State:
        return {"ubj": np.frombuffer(self.booster.save_raw("ubj"), np.uint8)}

    def restore(self, state: State) -> None:
        import xgboost

        self.booster = xgboost.Booster(model_file=bytearray(state["ubj"]))


def _cost(params: Params, size: Size) -> float:
    depth = params.get("max_depth", 6)
    per_tree = 2e-4 + size.rows * (4e-8 + 6e-10 * size.columns * depth)
    per_tree += 1e-6 * size.columns * min(2**depth, size.rows / 20) ** 0.8
    return likely_rounds(params, size.rows) * size.outputs * per_tree


MODEL = Model(
    name="xgboost",
    family="trees",
    summary="XGBoost with native categories and early stopping",
    learner=XGBoost,
    spaces={
        "compact": Space(
            NATIVE,
            default={
                **ROUNDS,
                "learning_rate": 0.08,
                "max_depth": 6,
                "subsample": 0.8,
                "colsample_bytree": 0.8,
            },
            search={
                "learning_rate": LogUniform(0.02, 0.2),
                "max_depth": Rounded(LogUniform(2, 10)),
                "min_child_weight": LogUniform(0.1, 30),
                "subsample": Uniform(0.6, 1),
                "colsample_bytree": Uniform(0.4, 1),
                "reg_lambda": LogUniform(0.1, 30),
            },
        ),
        "paper": Space(
            PAPER_ONE_HOT,
            default={"n_estimators": 100, "learning_rate": 0.3, "target": "raw"},
            fixed={"n_estimators": 1000, "patience": 20},
            search={
                "max_depth": Choice(range(1, 12)),
                "learning_rate": LogUniform(1e-5, 0.7),
                "min_child_weight": Rounded(LogUniform(1, 100)),
                "gamma": LogUniform(1e-8, 7),
                "reg_alpha": LogUniform(1e-8, 100),
                "reg_lambda": LogUniform(1, 4),
                "subsample": Uniform(0.5, 1),
                "colsample_bytree": Uniform(0.5, 1),
                "colsample_bylevel": Uniform(0.5, 1),
            },
            regression=PAPER_TARGET,
        ),
        "shwartz-ziv": Space(
            PAPER_ONE_HOT,
            default={"n_estimators": 4000, "patience": 100, "learning_rate": 0.3},
            search={
                "n_estimators": Rounded(Uniform(100, 4000)),
                "learning_rate": LogUniform(exp(-7), 1),
                "max_depth": Choice(range(1, 11)),
                "subsample": Uniform(0.2, 1),
                "colsample_bytree": Uniform(0.2, 1),
                "colsample_bylevel": Uniform(0.2, 1),
                "min_child_weight": LogUniform(exp(-16), exp(5)),
                **dict.fromkeys(
                    ["reg_alpha", "reg_lambda", "gamma"], ZeroOr(LogUniform(exp(-16), exp(2)))
                ),
            },
        ),
    },
    cost=_cost,
    libraries=("xgboost",),
    library_params=lambda params, classes, metric: own_params(params),
    snippet=partial(snippet, "xgboost", "XGB"),
)
