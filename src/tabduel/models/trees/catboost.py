"""CatBoost."""

import importlib
import math
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tabduel.models.base import Deadline, Model, Rows, Size
from tabduel.models.encoding import Encoding, Inputs, State
from tabduel.models.space import Choice, LogUniform, Params, Rounded, Space, Uniform
from tabduel.models.trees.boosting import ROUNDS, Booster, likely_rounds, own_params, snippet

ENCODING = Encoding("centred", keep_gaps=True, max_levels=100_000)


def _pool(inputs: Inputs, target: np.ndarray | None = None) -> Any:
    import catboost

    parts = [pd.DataFrame(inputs.numeric), pd.DataFrame(inputs.codes)]
    frame = pd.concat(parts, axis=1, ignore_index=True)
    return catboost.Pool(frame, target, cat_features=inputs.code_columns, thread_count=1)


class CatBoost(Booster):
    def warm_up(self) -> None:
        importlib.import_module("catboost")

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        import catboost

        rounds, patience, params = self.split_params()
        params = {"border_count": 128, "one_hot_max_size": 12} | params
        params |= {
            "iterations": rounds,
            "loss_function": self.objective("RMSE", "Logloss", "MultiClass"),
            "counter_calc_method": "SkipTest",  # level counts come from training rows only
            "allow_const_label": True,
            "random_seed": self.seed,
            "thread_count": 1,
            "allow_writing_files": False,
            "logging_level": "Silent",
        }
        train, stop = self.watched_rows(train, stop)

        class InTime:
            def after_iteration(self, info: Any) -> bool:
                return info.iteration >= rounds or not deadline.passed()

        self.booster = catboost.CatBoost(params).fit(
            _pool(train.inputs, train.target),
            eval_set=_pool(stop.inputs, stop.target) if stop else None,
            early_stopping_rounds=patience,
            use_best_model=stop is not None,
            callbacks=[InTime()],
        )
        self.length = self.booster.tree_count_ if stop else 0

    def predict(self, inputs: Inputs) -> np.ndarray:
        kind = "Probability" if self.classes else "RawFormulaVal"
        return self.booster.predict(_pool(inputs), prediction_type=kind, thread_count=1)

    def state(self) -> State:
        with tempfile.TemporaryDirectory() as folder:  # CatBoost saves only to a file
            path = Path(folder, "model.cbm")
            self.booster.save_model(str(path))
            return {"cbm": np.fromfile(path, np.uint8)}

    def restore(self, state: State) -> None:
        import catboost

        self.booster = catboost.CatBoost().load_model(blob=state["cbm"].tobytes())


def _cost(params: Params, size: Size) -> float:
    depth = params["depth"]
    per_tree = 3e-4 + size.rows * (6e-8 + 8e-10 * size.columns * depth)
    per_tree += 2e-6 * size.columns * 2**depth
    return 1.5 * likely_rounds(params, size.rows) * size.outputs * per_tree


MODEL = Model(
    name="catboost",
    family="trees",
    summary="CatBoost with native categories and early stopping",
    learner=CatBoost,
    spaces={
        "compact": Space(
            ENCODING,
            default={**ROUNDS, "learning_rate": 0.1, "depth": 6},
            search={
                "learning_rate": LogUniform(0.03, 0.2),
                "depth": Rounded(Uniform(3, 8)),
                "l2_leaf_reg": LogUniform(1, 20),
                "random_strength": LogUniform(0.1, 10),
            },
        ),
        "shwartz-ziv": Space(
            ENCODING,
            default={**ROUNDS, "learning_rate": 0.1, "depth": 6},
            fixed={"bootstrap_type": "Bayesian"},
            search={
                "learning_rate": LogUniform(math.exp(-5), 1),
                "random_strength": Choice(range(1, 21)),
                "bagging_temperature": Uniform(0, 1),
                "l2_leaf_reg": LogUniform(1, 10),
                "leaf_estimation_iterations": Choice(range(1, 21)),
            },
        ),
    },
    cost=_cost,
    libraries=("catboost",),
    library_params=lambda params, classes, metric: own_params(params),
    snippet=partial(snippet, "catboost", "CatBoost"),
)
