"""LightGBM."""

import importlib
import math
from functools import partial
from typing import Any

import numpy as np

from tabduel.models.base import Deadline, Model, Rows, Size
from tabduel.models.encoding import Inputs, State
from tabduel.models.space import Choice, LogUniform, Params, Rounded, Space, Uniform
from tabduel.models.trees.boosting import (
    NATIVE,
    ROUNDS,
    Booster,
    likely_rounds,
    own_params,
    snippet,
)


class LightGBM(Booster):
    def warm_up(self) -> None:
        importlib.import_module("lightgbm")

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        import lightgbm

        rounds, patience, params = self.split_params()
        params |= {
            "objective": self.objective("regression", "binary", "multiclass"),
            "num_class": self.classes if self.classes > 2 else 1,
            "bagging_freq": 1,
            "seed": self.seed,
            "num_threads": 1,
            "force_col_wise": True,  # otherwise a timing test chooses, and results vary
            "deterministic": True,
            "feature_pre_filter": False,
            "verbosity": -1,
        }
        train, stop = self.watched_rows(train, stop)
        # The library's 20 rows per leaf allow no split at all on a tiny table.
        params["min_data_in_leaf"] = min(params["min_data_in_leaf"], len(train.target) // 10 + 1)
        params["min_data_per_group"] = params["min_data_in_leaf"]  # likewise its 100 per level
        data = lightgbm.Dataset(
            train.inputs.matrix(), train.target, categorical_feature=train.inputs.code_columns
        )
        best = (math.inf, 0)  # loss and round

        def stop_when_due(env: Any) -> None:
            nonlocal best
            loss = env.evaluation_result_list[0][2] if stop else -env.iteration
            best = min(best, (loss, env.iteration))
            stale = env.iteration - best[1] >= (patience or rounds)
            if stale or env.iteration + 1 == rounds or deadline.passed():
                raise lightgbm.callback.EarlyStopException(best[1], env.evaluation_result_list)

        watched = [data.create_valid(stop.inputs.matrix(), stop.target)] if stop else None
        self.booster = lightgbm.train(params, data, rounds, watched, callbacks=[stop_when_due])
        self.length = best[1] + 1 if stop else 0

    def predict(self, inputs: Inputs) -> np.ndarray:
        return self.shaped(np.asarray(self.booster.predict(inputs.matrix(), num_threads=1)))

    def state(self) -> State:
        return {"text": np.frombuffer(self.booster.model_to_string().encode(), np.uint8)}

    def restore(self, state: State) -> None:
        import lightgbm

        self.booster = lightgbm.Booster(model_str=state["text"].tobytes().decode())


def _cost(params: Params, size: Size) -> float:
    leaves = min(params["num_leaves"], size.rows / params["min_data_in_leaf"])
    per_tree = 1e-4 + size.rows * (3e-8 + 2e-9 * size.columns) + 1.5e-6 * size.columns * leaves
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
    library_params=lambda params, classes, metric: own_params(params),
    snippet=partial(snippet, "lightgbm", "LGBM"),
)
