"""TabICLv2 (Qu, Holzmüller, Varoquaux and Le Morvan), through its makers' package."""

import importlib
from pathlib import Path
from typing import Any

import numpy as np

from tabduel.models.base import Model, Problem, Size
from tabduel.models.foundation.checkpoints import checkpoint, digest, require_package
from tabduel.models.foundation.learner import ENCODING, InContextLearner
from tabduel.models.space import Choice, Params, Space

MOST_ROWS, MOST_COLUMNS = 50_000, 500


def _weights(classes: int) -> Path:
    require_package("tabicl", "tabicl")
    kind = "classifier" if classes else "regressor"
    return checkpoint("tabicl", "jingang/TabICL", f"tabicl-{kind}-v2-20260212.ckpt")


class TabICL(InContextLearner):
    def warm_up(self) -> None:
        importlib.import_module("tabicl")

    def weights(self) -> Path:
        return _weights(self.classes)

    def estimator(self) -> Any:
        from tabicl import TabICLClassifier, TabICLRegressor

        return (TabICLClassifier if self.classes else TabICLRegressor)(
            **self.params,
            model_path=self.weights(),
            allow_auto_download=False,
            device=self.device,
            use_amp=False,
            random_state=self.seed,
        )

    def values(self, estimator: Any, matrix: np.ndarray) -> np.ndarray:
        return estimator.predict(matrix, "median" if self.metric == "mae" else "mean")


def _declines(problem: Problem) -> str | None:
    if problem.weighted:
        return "it cannot weight rows"
    if problem.rows > MOST_ROWS:
        return f"it takes up to {MOST_ROWS:,} rows, and this table has {problem.rows:,}"
    if problem.columns > MOST_COLUMNS:
        return f"it takes up to {MOST_COLUMNS} columns, and this table has {problem.columns:,}"
    return None


def _cost(params: Params, size: Size) -> float:
    """Of one pass over the training rows and the held-out ones."""
    per_row = 1.2e-3 + 5e-7 * size.rows + 7e-5 * size.columns
    return 0.5 + params["n_estimators"] * 1.6 * size.rows * per_row


MODEL = Model(
    name="tabicl",
    family="foundation",
    summary="TabICLv2, a pretrained transformer that predicts with the training rows as context",
    learner=TabICL,
    spaces={
        "compact": Space(
            ENCODING,
            # One member a fit: the folds bag it, each with its own order of columns.
            default={"n_estimators": 1, "norm_methods": "none"},
            search={"norm_methods": Choice(["none", "power", "quantile", "robust"])},
        )
    },
    cost=_cost,
    declines=_declines,
    pretrained=lambda classes: digest(_weights(classes)),
    keeps_rows=True,
    libraries=("torch", "tabicl"),
)
