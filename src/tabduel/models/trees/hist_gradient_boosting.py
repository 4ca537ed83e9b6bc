"""scikit-learn's histogram gradient boosting."""

from dataclasses import replace

from tabduel.models.base import Deadline, Model, Rows, Size
from tabduel.models.encoding import Encoding
from tabduel.models.space import (
    PAPER_TARGET,
    Choice,
    LogNormal,
    LogUniform,
    Normal,
    Params,
    Rounded,
    Space,
    Uniform,
)
from tabduel.models.stopping import WATCHED_METRICS, EarlyStopping
from tabduel.models.trees.boosting import SklearnBooster, likely_rounds

# The library takes at most 255 levels. Missing values are filled, as it fails on a blank column.
NATIVE = Encoding("centred", max_levels=254)


class HistGradientBoosting(SklearnBooster):
    """It has no hook between rounds, so a deadline cannot cut it short."""

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        params = dict(self.params)
        params["max_iter"] = params.pop("n_estimators")
        if self.metric == "mae":
            params.setdefault("loss", "absolute_error")
        watched: Params = {}
        if patience := params.pop("patience", None):
            params |= {"early_stopping": True, "n_iter_no_change": patience}
            params["validation_fraction"] = 0.2
            if stop:
                watched = {
                    "X_val": stop.inputs.matrix(),
                    "y_val": stop.target,
                    "sample_weight_val": stop.weight,
                }
        booster = HistGradientBoostingClassifier if self.classes else HistGradientBoostingRegressor
        self.estimator = booster(
            **params, categorical_features=train.inputs.code_columns or None, random_state=self.seed
        )
        self.estimator.fit(train.inputs.matrix(), train.target, train.weight, **watched)
        self.length = self.estimator.n_iter_ if watched else 0
        if stop and watched and self.metric in WATCHED_METRICS:
            # The library cannot drop its last rounds, so it is fitted again up to the best.
            stopping = EarlyStopping(patience)
            for predicted in self.stages(stop.inputs):
                stopping.record(*self.losses(stop, predicted))
            self.length = stopping.best_length
            self.estimator.set_params(max_iter=self.length, early_stopping=False)
            self.estimator.fit(train.inputs.matrix(), train.target, train.weight)

    def refit_params(self, length: int, growth: float) -> Params:
        return super().refit_params(length, growth) | {"early_stopping": False}


def _cost(params: Params, size: Size) -> float:
    leaves = min(params.get("max_leaf_nodes", 31), 2 ** (params.get("max_depth") or 20))
    per_tree = 5e-4 + 4e-9 * size.rows * size.columns + leaves * (4e-5 + 2e-6 * size.columns)
    return likely_rounds(params, size.rows) * size.outputs * per_tree


MODEL = Model(
    name="hist-gradient-boosting",
    family="trees",
    summary="scikit-learn's histogram gradient boosting, with native categories",
    learner=HistGradientBoosting,
    spaces={
        "compact": Space(
            NATIVE,
            default={"n_estimators": 1000, "patience": 15, "learning_rate": 0.07},
            search={
                "learning_rate": LogUniform(0.02, 0.2),
                "max_leaf_nodes": Rounded(LogUniform(3, 100)),
                "min_samples_leaf": Rounded(LogUniform(2, 60)),
                "max_features": Uniform(0.4, 1),
                "l2_regularization": LogUniform(1e-2, 20),
            },
        ),
        "paper": Space(
            replace(NATIVE, numeric="raw"),
            default={"n_estimators": 100, "target": "raw"},
            fixed={"n_estimators": 1000, "patience": 20},
            search={
                "learning_rate": LogNormal(0.01, 10),
                "max_depth": Choice([3, None, 2, 4], [7, 1, 1, 1]),
                "min_samples_leaf": Rounded(Normal(20, 2)),
                "max_leaf_nodes": Rounded(Normal(31, 5)),
            },
            regression={"loss": Choice(["squared_error", "absolute_error"]), **PAPER_TARGET},
        ),
    },
    cost=_cost,
    libraries=("sklearn", "skops"),
)
