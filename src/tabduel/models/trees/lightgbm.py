"""LightGBM."""

import importlib
from typing import Any

import numpy as np

from tabduel.models.base import Deadline, Model, Rows, Size
from tabduel.models.encoding import Inputs, State
from tabduel.models.space import Choice, LogUniform, Params, Rounded, Space, Uniform
from tabduel.models.stopping import WATCHED_METRICS, metric_loss
from tabduel.models.trees.boosting import (
    NATIVE,
    ROUNDS,
    Booster,
    constructor,
    library_part,
    likely_rounds,
    objective,
)

OBJECTIVES = ("regression", "regression_l1", "binary", "multiclass")
# The library's 20 rows per leaf and 100 per level allow no split at all on a tiny table.
LEAST_ROWS = ("min_data_in_leaf", "min_data_per_group")
LEAST_LEAVES = 10  # that a table must have the rows for


def library_params(params: Params, classes: int, metric: str | None) -> Params:
    return {
        **library_part(params),
        **dict.fromkeys(LEAST_ROWS, params["min_data_in_leaf"]),
        "objective": objective(OBJECTIVES, classes, metric),
        **({"num_class": classes} if classes > 2 else {}),
        "bagging_freq": 1,
        "feature_pre_filter": False,
        "verbosity": -1,
    }


def snippet(params: Params, classes: int, metric: str | None) -> str:
    name = "LGBMClassifier" if classes else "LGBMRegressor"
    chosen = library_params(params, classes, metric)
    capped = {key: f"min({chosen[key]}, len(y) // {LEAST_LEAVES} + 1)" for key in LEAST_ROWS}
    lines = [
        "import re",
        f"from lightgbm import {name}",
        "",
        r"""X = X.rename(columns=lambda name: re.sub(r'[][{}":,]', "_", str(name)))""",
        constructor(name, chosen, capped),
        "model.fit(X, y)",
    ]
    return "\n".join([*lines, ""])


class LightGBM(Booster):
    def warm_up(self) -> None:
        importlib.import_module("lightgbm")

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        import lightgbm

        train, stop = self.watched_rows(train, stop)
        params = library_params(self.params, self.classes, self.metric)
        rounds = params.pop("n_estimators")
        params |= {
            **{key: min(params[key], len(train.target) // LEAST_LEAVES + 1) for key in LEAST_ROWS},
            "seed": self.seed,
            "num_threads": 1,
            "force_col_wise": True,  # otherwise a timing test chooses, and results vary
            "deterministic": True,
        }
        data = lightgbm.Dataset(
            train.inputs.matrix(),
            train.target,
            weight=train.weight,
            categorical_feature=train.inputs.code_columns,
        )
        stopping = self.early_stopping()

        def score(predicted: np.ndarray, _: Any) -> tuple[str, float, bool]:
            assert stop
            loss = metric_loss(
                self.metric, stop.target, stop.weight, lambda: self.shaped(predicted)
            )
            return "metric", loss, False

        def stop_when_due(env: Any) -> None:
            if stop:  # the library's loss, then `score`
                stopping.record(*(result[2] for result in env.evaluation_result_list))
            if self.is_over(env.iteration + 1, stopping, deadline):
                best = stopping.best_length - 1 if stop else env.iteration
                raise lightgbm.callback.EarlyStopException(best, env.evaluation_result_list)

        self.booster = lightgbm.train(
            params,
            data,
            rounds,
            [data.create_valid(stop.inputs.matrix(), stop.target, stop.weight)] if stop else None,
            feval=score if self.metric in WATCHED_METRICS else None,
            callbacks=[stop_when_due],
        )
        self.length = stopping.best_length

    def predict(self, inputs: Inputs) -> np.ndarray:
        predicted = self.booster.predict(inputs.matrix(), num_threads=self.threads_for(inputs))
        return self.shaped(np.asarray(predicted))

    def state(self) -> State:
        return {"text": np.frombuffer(self.booster.model_to_string().encode(), np.uint8)}

    def restore(self, state: State) -> None:
        import lightgbm

        self.booster = lightgbm.Booster(model_str=state["text"].tobytes().decode())


def _cost(params: Params, size: Size) -> float:
    leaves = min(params["num_leaves"], size.rows / params["min_data_in_leaf"])
    per_leaf = (0.8e-6 if params.get("extra_trees") else 1.5e-6) * size.columns
    per_tree = 1e-4 + size.rows * (3e-8 + 2e-9 * size.columns) + per_leaf * leaves
    return likely_rounds(params, size.rows) * size.outputs * per_tree


MODEL = Model(
    name="lightgbm",
    family="trees",
    summary="LightGBM with native categories and early stopping",
    learner=LightGBM,
    spaces={
        "compact": Space(
            NATIVE,
            default={
                **ROUNDS,
                "learning_rate": 0.05,
                "num_leaves": 31,
                "min_data_in_leaf": 20,
                "feature_fraction": 0.8,
                "bagging_fraction": 0.8,
            },
            search={
                "learning_rate": LogUniform(0.015, 0.15),
                "num_leaves": Rounded(LogUniform(3, 160)),
                "min_data_in_leaf": Rounded(LogUniform(2, 80)),
                "feature_fraction": Uniform(0.4, 1),
                "bagging_fraction": Uniform(0.6, 1),
                "lambda_l2": LogUniform(1e-2, 20),
                "extra_trees": Choice([False, True], [3, 1]),
            },
        )
    },
    cost=_cost,
    libraries=("lightgbm",),
    library_params=library_params,
    snippet=snippet,
)
