"""XGBoost."""

import importlib
from functools import cached_property
from math import exp
from typing import Any

import numpy as np

from tabduel.models.base import Deadline, Model, Rows, Size
from tabduel.models.devices import usable_threads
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
from tabduel.models.stopping import metric_loss
from tabduel.models.trees.boosting import (
    NATIVE,
    PAPER_ONE_HOT,
    ROUNDS,
    Booster,
    constructor,
    library_part,
    likely_rounds,
    objective,
)

OBJECTIVES = ("reg:squarederror", "reg:absoluteerror", "binary:logistic", "multi:softprob")


def library_params(params: Params, classes: int, metric: str | None) -> Params:
    chosen = library_part(params) | {"objective": objective(OBJECTIVES, classes, metric)}
    return chosen | {"enable_categorical": True} | ({"num_class": classes} if classes > 2 else {})


def snippet(params: Params, classes: int, metric: str | None) -> str:
    name = "XGBClassifier" if classes else "XGBRegressor"
    chosen = library_params(params, classes, metric)
    target = None if classes else params.get("target", "standard")
    imports = ["import re", "import numpy as np", f"from xgboost import {name}"]
    before = [
        r"""X = X.rename(columns=lambda name: re.sub(r"[][<]", "_", str(name)))""",
        'for name in X.select_dtypes("category"):',
        '    if X[name].cat.categories.dtype.kind in "bf":  # XGBoost refuses such levels',
        "        X[name] = X[name].cat.rename_categories(str)",
    ]
    scaled, after = {}, ["model.fit(X, y)"]
    if classes:
        before.append("classes, labels = np.unique(y, return_inverse=True)")
        after = ["model.fit(X, labels)"]
    elif target == "paper-gaussian":
        imports.append("from sklearn import compose, preprocessing")
        after[:0] = [
            'normal = preprocessing.QuantileTransformer(output_distribution="normal")',
            "model = compose.TransformedTargetRegressor(model, transformer=normal)",
        ]
    elif target == "standard" and metric != "mae":
        before += [
            "# As if y were standardised: XGBoost ignores gains on a target of tiny spread.",
            "weight = max(1.0, float(1 / np.var(y)))",
        ]
        factors = {"gamma": " * float(np.var(y))", "reg_alpha": " * float(np.std(y))"}
        penalties = {"reg_lambda": 1, "min_child_weight": 1, **dict.fromkeys(factors, 0)}
        scaled = {
            key: f"{value} * weight{factors.get(key, '')}"
            for key, default in penalties.items()
            if (value := chosen.get(key, default))
        }
        after = ["model.fit(X, y, sample_weight=np.full(len(y), weight))"]
    return "\n".join([*imports, "", *before, constructor(name, chosen, scaled), *after, ""])


def _matrix(rows: Rows) -> Any:
    import xgboost

    kinds = ["q"] * rows.inputs.numeric.shape[1] + ["c"] * len(rows.inputs.cardinalities)
    return xgboost.DMatrix(
        rows.inputs.matrix(),
        rows.target,
        weight=rows.weight,
        feature_types=kinds,
        enable_categorical=True,
        nthread=1,
    )


class XGBoost(Booster):
    def warm_up(self) -> None:
        importlib.import_module("xgboost")

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        import xgboost

        params = library_params(self.params, self.classes, self.metric)
        rounds, _ = params.pop("n_estimators"), params.pop("enable_categorical")
        device = self.device if xgboost.build_info()["USE_CUDA"] else "cpu"
        params |= {"seed": self.seed, "nthread": 1, "device": device}
        train, stop = self.watched_rows(train, stop)
        watched, stopping = _matrix(stop) if stop else None, self.early_stopping()

        def is_over(booster: Any, done: int, log: Any) -> bool:
            if stop:
                (losses,) = log["stop"].values()
                predict = lambda: self.shaped(booster.predict(watched))  # noqa: E731
                metric = metric_loss(self.metric, stop.target, stop.weight, predict)
                stopping.record(losses[-1], metric)
            return self.is_over(done, stopping, deadline)

        class Stop(xgboost.callback.TrainingCallback):
            def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
                return is_over(model, epoch + 1, evals_log)

        booster = xgboost.train(
            params,
            _matrix(train),
            rounds,
            evals=[(watched, "stop")] if watched is not None else [],
            verbose_eval=False,
            callbacks=[Stop()],
        )
        self.length = stopping.best_length
        self.booster = booster[: self.length] if stop else booster
        self.booster.set_param({"device": "cpu"})

    def predict(self, inputs: Inputs) -> np.ndarray:
        booster = self.booster if self.threads_for(inputs) == 1 else self._threaded_booster
        return self.shaped(booster.inplace_predict(inputs.matrix(), validate_features=False))

    @cached_property
    def _threaded_booster(self) -> Any:
        """A copy, because changing a booster's threads is unsafe while it predicts."""
        booster = self.booster.copy()
        booster.set_param({"nthread": self.threads or usable_threads()})
        return booster

    def state(self) -> State:
        return {"ubj": np.frombuffer(self.booster.save_raw("ubj"), np.uint8)}

    def restore(self, state: State) -> None:
        import xgboost

        self.booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(state["ubj"]))


def _cost(params: Params, size: Size) -> float:
    depth = params.get("max_depth", 6)
    per_tree = 2e-4 + size.rows * (4e-8 + 6e-10 * size.columns * depth)
    per_tree += 2e-6 * size.columns * min(2**depth, size.rows / 20) ** 0.8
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
    library_params=library_params,
    snippet=snippet,
)
