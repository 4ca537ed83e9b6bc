"""A booster's snippet, run as printed, beside our own fit of the configuration."""

import numpy as np
import pandas as pd
import pytest

from tabduel.metrics import METRICS
from tabduel.models.base import Deadline, Rows
from tabduel.models.encoding import Encoder
from tabduel.models.predictor import Predictor
from tabduel.models.registry import get_model
from tabduel.tables.schema import Role

# Without sampling, whose noise is no fault of the snippet.
CHANGES = {
    "xgboost": {"subsample": 1, "colsample_bytree": 1, "max_depth": 3, "gamma": 5, "reg_alpha": 9},
    "lightgbm": {
        "bagging_fraction": 1,
        "feature_fraction": 1,
        "num_leaves": 6,
        "min_data_in_leaf": 300,
    },
    "catboost": {"depth": 3, "random_strength": 0, "bootstrap_type": "No"},
}


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize(
    ("classes", "metric", "unit"),
    [(0, "rmse", 1e-5), (0, "rmse", 1e5), (0, "mae", 100), (2, "log_loss", 1), (3, "log_loss", 1)],
)
def test_it_scores_as_our_fit_does(name, classes, metric, unit):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1000, 2)), columns=["price [$]", "a:b"])
    X["kind"] = pd.Categorical(rng.choice(["a", "b", "c", None], 1000))
    X["flag"] = pd.Categorical(X["a:b"] > 0)
    signal = (X["price [$]"] + 2 * (X.kind == "a") + rng.exponential(size=1000)).to_numpy()
    target = np.digitize(signal, [1, 3][: classes - 1]) if classes else unit * signal
    model = get_model(name)
    space = model.space("compact")
    params = space.default | CHANGES[name] | {"n_estimators": 40, "patience": None}

    roles = dict.fromkeys(X, Role.NUMERIC) | dict.fromkeys(["kind", "flag"], Role.CATEGORICAL)
    encoder = Encoder.fit(X, roles, space.encoding)
    rows = Rows(encoder.transform(X), target)
    ours = Predictor.prepare(model, params, encoder, rows, classes, 0, metric=metric)
    ours.fit(rows, None, Deadline())

    scope = {
        "X": X,
        "y": pd.Series(np.array(["no", "perhaps", "yes"])[target] if classes else target),
    }
    exec(model.snippet(params, classes, metric), scope)
    theirs = (scope["model"].predict_proba if classes else scope["model"].predict)(scope["X"])
    score = METRICS[metric].score
    assert score(target, theirs) == pytest.approx(score(target, ours.predict(X)), rel=0.02)
