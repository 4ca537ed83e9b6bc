"""What every registered model must do."""

import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

from tabduel.metrics import METRICS
from tabduel.models.base import LARGE_BATCH, Deadline, Rows, Size
from tabduel.models.encoding import Encoder
from tabduel.models.networks.base import Settings
from tabduel.models.predictor import Predictor, saved_length
from tabduel.models.registry import MODULES, get_model
from tabduel.models.stopping import WATCHED_METRICS
from tabduel.tables.schema import Role


@pytest.fixture(params=MODULES)
def model(request):
    return get_model(request.param)


def fit(
    model,
    frame,
    y,
    *,
    classes=2,
    epochs=2,
    seed=0,
    deadline=None,
    metric=None,
    weight=None,
    **params,
):
    """Fit the compact default on the first four fifths. `epochs` binds networks only."""
    space = model.space("compact")
    if model.family == "networks":
        params["max_epochs"] = epochs
    else:
        params = {k: v for k, v in params.items() if k not in training_only(model)}
    roles = {c: Role.NUMERIC if frame[c].dtype.kind in "if" else Role.CATEGORICAL for c in frame}
    cut = len(frame) * 4 // 5
    encoder = Encoder.fit(frame[:cut], roles, space.encoding)
    rows = Rows(encoder.transform(frame), np.asarray(y, int if classes else float), weight)
    train, stop = rows.hold_out(np.arange(cut, len(frame)))
    params = space.default | params
    predictor = Predictor.prepare(model, params, encoder, train, classes, seed, metric=metric)
    predictor.fit(train, stop, deadline or Deadline())
    return predictor


def training_only(model):
    return {field.name for field in fields(Settings)} - set(model.space("compact").search)


def mixed(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["x", "u", "v", "w"])
    frame["kind"] = rng.choice(["a", "b", "c"], rows)
    signal = frame.x + frame.u * frame.v + (frame.kind == "a")
    return frame, signal + rng.normal(scale=0.3, size=rows)


def accuracy(predictor, frame, y):
    return np.mean(predictor.predict(frame).argmax(axis=1) == np.asarray(y))


def test_learns_a_small_table_with_a_batch_larger_than_it(model):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=400)})
    predictor = fit(model, frame[:100], frame.x[:100] > 0, epochs=100, batch_size=1024)
    assert accuracy(predictor, frame[100:], frame.x[100:] > 0) > 0.9


def test_a_last_batch_of_one_row_and_a_request_of_one_row(model):
    frame, y = mixed(27)  # 21 training rows
    predicted = fit(model, frame, y > 0, epochs=1, batch_size=4).predict(frame[:1])
    assert predicted.shape == (1, 2)
    assert predicted.sum() == pytest.approx(1)


def test_unknown_levels_missing_values_and_degenerate_columns_give_finite_predictions(model):
    frame, y = mixed(100)
    frame["kind"] = ["a", "b"] * 40 + ["c"] * 20
    frame["constant"], frame["blank"], frame["blank kind"] = 1.0, np.nan, None
    frame.loc[3, ["x", "constant"]] = np.nan
    new = frame[:5].assign(kind=["d", None, "a", "b", "c"], u=np.nan, blank=2.0, v=np.inf, w=1e300)
    assert np.isfinite(fit(model, frame, y > 0).predict(new)).all()


@pytest.mark.parametrize("values", [["a", "b", "c"], [1.0, 2.0, 3.0]], ids=["category", "number"])
def test_missing_is_information(model, values):
    rng = np.random.default_rng(0)
    blank = rng.random(300) < 0.3
    frame = pd.DataFrame({"only": pd.Series(rng.choice(values, 300)).mask(blank)})
    assert accuracy(fit(model, frame, blank, epochs=15), frame, blank) > 0.98


@pytest.mark.parametrize("metric", ["auc", "mae"])
def test_it_learns_from_the_rows_that_weigh_most(model, metric):
    """Seven rows in ten say the opposite, in training and early stopping, but weigh little."""
    rng = np.random.default_rng(0)
    frame, heavy = pd.DataFrame({"x": rng.choice([-1.0, 1.0], 300)}), rng.random(300) < 0.3
    y, weight, classes = (frame.x > 0) == heavy, np.where(heavy, 5000.0, 100), 2 * (metric == "auc")
    predictor = fit(model, frame, y, classes=classes, epochs=10, metric=metric, weight=weight)
    low, high = predictor.predict(pd.DataFrame({"x": [-1.0, 1.0]})).reshape(2, -1)[:, -1]
    assert high - low > 0.02


def test_every_class_keeps_its_column(model):
    frame, _ = mixed(100)
    y = np.tile([0, 3], 50)
    y[[5, 90]] = 2, 1  # one row in training, one among the early-stopping rows, and no class 4
    predicted = fit(model, frame, y, classes=5).predict(frame)
    assert predicted.shape == (100, 5)
    np.testing.assert_allclose(predicted.sum(axis=1), 1)
    assert not predicted[:, [1, 4]].any()


def test_regression_is_on_the_scale_of_the_target(model):
    frame = pd.DataFrame({"x": np.random.default_rng(0).uniform(-1, 1, 300)})
    y = 1e9 + 50 * frame.x
    predicted = fit(model, frame, y, classes=0, epochs=25).predict(frame)
    assert np.sqrt(np.mean((predicted - y) ** 2)) < 0.3 * y.std()


def test_no_searched_parameter_is_dead(model):
    frame, y = mixed(100 if model.family == "networks" else 300)
    for name, distribution in model.space("compact").dimensions(classify=True).items():
        low, high = (
            fit(model, frame, y > 0, **{name: distribution.ppf(unit)}).predict(frame)
            for unit in (0.001, 0.999)
        )
        assert not np.array_equal(low, high), name


@pytest.mark.parametrize("classes", [0, 3])
def test_a_seed_repeats_a_fit_and_a_saved_model_predicts_the_same(model, classes):
    frame, y = mixed(100)
    y = np.digitize(y, [0, 1]) if classes else y
    untouched = frame.copy()
    first, second = (fit(model, frame, y, classes=classes) for _ in range(2))
    loaded = Predictor.from_bytes(model, first.to_bytes())
    np.testing.assert_array_equal(first.predict(frame), second.predict(frame))
    np.testing.assert_array_equal(first.predict(frame), loaded.predict(frame))
    pd.testing.assert_frame_equal(frame, untouched)


def test_a_prediction_ignores_the_other_rows_in_the_request(model):
    frame, y = mixed(100)
    predictor = fit(model, frame, y > 0)
    together = predictor.predict(frame)
    np.testing.assert_allclose(predictor.predict(frame[7:8]), together[7:8], atol=1e-5)
    np.testing.assert_allclose(predictor.predict(frame[::-1]), together[::-1], atol=1e-5)

    loaded = pickle.loads(
        pickle.dumps(Predictor.from_bytes(model, predictor.to_bytes(), threads=2))
    )
    rows = [{name: frame[name].to_numpy()[[row]] for name in frame} for row in range(16)]
    with ThreadPoolExecutor(4) as pool:
        alone = np.vstack(list(pool.map(loaded.predict, rows)))
    np.testing.assert_allclose(alone, together[:16], atol=1e-5)
    if model.family != "networks":  # whose batches are cut to one size anyway
        large = loaded.predict(pd.concat([frame] * (LARGE_BATCH // 100)))
        np.testing.assert_allclose(large[-100:], together, atol=1e-9)


def test_under_absolute_error_it_predicts_the_median_and_not_the_mean(model):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.integers(0, 2, 400).astype(float)})
    y = 4 * frame.x + rng.normal(scale=0.1, size=400) + 20 * (rng.random(400) < 0.2)
    predictor = fit(model, frame, y, classes=0, epochs=12, metric="mae")
    medians = predictor.predict({"x": np.array([0.0, 1.0])})
    np.testing.assert_allclose(medians, [0, 4], atol=1)  # the means are 4 and 8


@pytest.mark.parametrize("name", ["random-forest", "xgboost", "lightgbm", "catboost"])
def test_trees_learn_long_codes_exactly_as_short_ones(name):
    rng = np.random.default_rng(0)
    short = rng.integers(0, 12, 300)
    y, long = rng.normal(size=12)[short], short + 10**12 * (1 + short // 4)
    small, large = (
        fit(get_model(name), frame, y, classes=0, n_estimators=20).predict(frame)
        for frame in (pd.DataFrame({"code": each}) for each in (short, long))
    )
    np.testing.assert_array_equal(small, large)


@pytest.mark.parametrize(
    "name",
    ["gradient-boosting", "hist-gradient-boosting", "xgboost", "lightgbm", "catboost", "mlp"],
)
def test_early_stopping_keeps_the_best_round_for_the_metric(name):
    frame, y = mixed(300)
    y = np.asarray(y + np.random.default_rng(1).normal(size=300) > 1.5, int)
    length = {} if name == "mlp" else {"n_estimators": 60}

    def stopped_for(metric):
        predictor = fit(get_model(name), frame, y, epochs=12, metric=metric, **length)
        return predictor.predict(frame[240:])

    usual = stopped_for(None)
    gains = [
        metric.loss(metric.score(y[240:], usual))
        - metric.loss(metric.score(y[240:], stopped_for(metric.name)))
        for metric in map(METRICS.get, WATCHED_METRICS)
    ]
    assert min(gains) > -1e-9
    assert max(gains) > 1e-4


def test_a_passed_deadline_still_leaves_a_model(model):
    frame, y = mixed(100)
    deadline = Deadline(at=0)
    assert np.isfinite(fit(model, frame, y > 0, deadline=deadline).predict(frame)).all()
    assert deadline.cut_short == (model.name not in ("linear", "svm", "hist-gradient-boosting"))


def test_every_space_has_a_cost_for_every_draw(model):
    for space in model.spaces.values():
        for classify in (True, False):
            names = space.dimensions(classify)
            draws = [space.at(dict.fromkeys(names, unit), classify) for unit in (0.001, 0.5, 0.999)]
            for params in [space.default, *draws]:
                assert 0 < model.cost(params, Size(10_000, 20, 1)) < math.inf


def test_a_fit_of_the_length_that_early_stopping_chose_needs_no_held_out_rows(model):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=200)})
    stopped = fit(model, frame, frame.x > 0, epochs=20)
    params = stopped.learner.params
    params = params | model.refit_params(params, saved_length(stopped.to_bytes()), growth=1.25)
    rows = Rows(stopped.encoder.transform(frame), np.asarray(frame.x > 0, int))
    refit = Predictor.prepare(model, params, stopped.encoder, rows, 2, 0)
    refit.fit(rows, None, Deadline())
    assert not refit.learner.length
    assert accuracy(refit, frame, frame.x > 0) > 0.85


def test_importing_the_models_imports_only_pytorch():
    script = """
import sys
from tabduel.models.registry import EXTRAS, MODULES, get_model
def imported():
    slow = {"torch", "scipy.stats", "sklearn", "skops", "xgboost", "lightgbm", "catboost"}
    return slow & set(sys.modules)
models = (MODULES | EXTRAS).items()
for name, module in sorted(models, key=lambda each: each[1].startswith("networks")):
    get_model(name)
    assert imported() == ({"torch"} if module.startswith("networks") else set()), name"""
    subprocess.run([sys.executable, "-c", script], check=True)
