"""CatBoost."""

import importlib
import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tabduel.metrics import RowWeights
from tabduel.models.base import Deadline, Model, Rows, Size
from tabduel.models.encoding import Encoding, Inputs, State
from tabduel.models.space import Choice, LogUniform, Params, Rounded, Space, Uniform
from tabduel.models.trees.boosting import (
    ROUNDS,
    Booster,
    constructor,
    library_part,
    likely_rounds,
    objective,
)

ENCODING = Encoding("centred", keep_missing=True, max_levels=100_000)
OBJECTIVES = ("RMSE", "MAE", "Logloss", "MultiClass")
FEW_ROWS = 100  # up to here, a pool is built more quickly from text codes than from a frame


def library_params(params: Params, classes: int, metric: str | None) -> Params:
    return {
        "border_count": 128,
        "one_hot_max_size": 12,
        **library_part(params),
        "loss_function": objective(OBJECTIVES, classes, metric),
        "counter_calc_method": "SkipTest",  # level counts come from training rows only
        "allow_const_label": True,
        "allow_writing_files": False,
        "logging_level": "Silent",
    }


def snippet(params: Params, classes: int, metric: str | None) -> str:
    name = "CatBoostClassifier" if classes else "CatBoostRegressor"
    lines = [
        f"from catboost import {name}",
        "",
        "# CatBoost takes levels as text, with none missing. Treat new rows likewise.",
        'levels = list(X.select_dtypes("category"))',
        'X = X.astype(dict.fromkeys(levels, "string")).fillna(dict.fromkeys(levels, ""))',
        constructor(name, library_params(params, classes, metric), {"cat_features": "levels"}),
        "model.fit(X, y)",
    ]
    return "\n".join([*lines, ""])


def _pool(
    inputs: Inputs, target: np.ndarray | None = None, weight: RowWeights = None, threads: int = 1
) -> Any:
    import catboost

    if target is None and len(inputs) <= FEW_ROWS:
        codes = inputs.codes.astype(bytes).astype(object) if inputs.cardinalities else None
        numeric = inputs.numeric if inputs.numeric.shape[1] else None
        return catboost.Pool(catboost.FeaturesData(numeric, codes), thread_count=1)
    parts = [pd.DataFrame(inputs.numeric), pd.DataFrame(inputs.codes)]
    frame = pd.concat(parts, axis=1, ignore_index=True)
    return catboost.Pool(
        frame, target, weight=weight, cat_features=inputs.code_columns, thread_count=threads
    )


class CatBoost(Booster):
    def warm_up(self) -> None:
        importlib.import_module("catboost")

    def _watched_metric(self) -> tuple[str, int] | None:
        """The library's name for the run's metric, and the sign that makes it a loss.

        It shows no predictions between rounds, and has a Brier score for two classes only.
        """
        names = {"accuracy": ("Accuracy", -1), "auc": ("AUC", -1)}
        if self.classes == 2:
            names["brier"] = ("BrierScore", 1)
        return names.get(self.metric or "")

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        import catboost

        train, stop = self.watched_rows(train, stop)
        params = library_params(self.params, self.classes, self.metric)
        params |= {"random_seed": self.seed, "thread_count": 1}
        if self.metric == "mae" and train.weight is not None:
            params["leaf_estimation_method"] = "Gradient"  # its exact medians ignore the weights
        watched, stopping = self._watched_metric() if stop else None, self.early_stopping()
        if watched:
            weighted = "" if train.weight is None else "use_weights=true;"
            params["custom_metric"] = f"{watched[0]}:{weighted}hints=skip_train~true"

        def is_over(info: Any) -> bool:
            if stop:
                log = {
                    name.partition(":")[0]: each
                    for name, each in info.metrics["validation"].items()
                }
                metric = watched[1] * log[watched[0]][-1] if watched else 0.0
                stopping.record(log[params["loss_function"]][-1], np.nan_to_num(metric))
            return self.is_over(info.iteration, stopping, deadline)

        class Stop:
            def after_iteration(self, info: Any) -> bool:
                return not is_over(info)

        self.booster = catboost.CatBoost(params).fit(
            _pool(train.inputs, train.target, train.weight),
            eval_set=_pool(stop.inputs, stop.target, stop.weight) if stop else None,
            use_best_model=False,
            callbacks=[Stop()],
        )
        self.length = stopping.best_length
        if stop:
            self.booster.shrink(self.length)

    def predict(self, inputs: Inputs) -> np.ndarray:
        kind, threads = "Probability" if self.classes else "RawFormulaVal", self.threads_for(inputs)
        return self.booster.predict(_pool(inputs, threads=threads), kind, thread_count=threads)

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
    library_params=library_params,
    snippet=snippet,
)
