"""Derived columns find planted structure, and nothing where there is none."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabduel.metrics import METRICS
from tabduel.models.base import Deadline, Rows
from tabduel.models.cells import SHRINKAGE, left_out_gain
from tabduel.models.derived.level_means import LevelMeans
from tabduel.models.encoding import Encoder
from tabduel.models.predictor import Predictor
from tabduel.models.registry import get_model
from tabduel.tables.schema import Role

ROLES = {"f": Role.NUMERIC, "i": Role.NUMERIC, "M": Role.DATETIME}
QUICK = {"lightgbm": {"learning_rate": 0.15}, "random-forest": {"n_estimators": 10}}


def fitted(frame, y, classes=0, name="lightgbm", derived=True, weight=None):
    """It learns from three fifths of the rows, and stops on the next fifth."""
    model, fifth = get_model(name), len(frame) // 5
    space = model.space("compact")
    params = space.default | QUICK.get(name, {"max_epochs": 2}) | {"derived": derived}
    roles = {column: ROLES.get(frame[column].dtype.kind, Role.CATEGORICAL) for column in frame}
    encoder = Encoder.fit(frame[: 3 * fifth], roles, space.encoding_for(params))
    rows = Rows(encoder.transform(frame), np.asarray(y, int if classes else float), weight)
    train, stop = rows.take(np.arange(3 * fifth)), rows.take(np.arange(3 * fifth, 4 * fifth))
    predictor = Predictor.prepare(model, params, encoder, train, classes, 0)
    predictor.fit(train, stop, Deadline())
    return predictor


def gain(frame, y):
    """The last fifth's RMSE with derived columns, over that without."""
    last = slice(-len(frame) // 5, None)
    errors = [fitted(frame, y, derived=each).predict(frame[last]) - y[last] for each in (1, 0)]
    return np.std(errors[0]) / np.std(errors[1])


def levels(rng, count, rows):
    return np.char.add("L", rng.integers(count, size=rows).astype(str))


def test_a_ratio_is_found():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(size=(2000, 5)), columns=list("abcde"))
    assert gain(frame, np.sin(3 * np.log(frame.a / frame.b))) < 0.4


def test_the_time_between_two_dates_is_found():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.uniform(0, 900, 2000), "D")
    days = rng.uniform(0, 60, 2000)
    frame = pd.DataFrame({"ordered": start, "paid": start + pd.to_timedelta(days, "D")})
    assert gain(frame, days) < 0.4


def test_a_cross_is_found_whose_columns_say_nothing_alone():
    rng = np.random.default_rng(0)
    shop, day = rng.integers(25, size=(2, 8000))
    effects = rng.normal(size=(25, 25))
    y = effects[shop, day] + rng.normal(scale=0.2, size=8000)
    frame = pd.DataFrame({"shop": shop, "day": day, "x": rng.normal(size=8000)})
    predictor = fitted(frame, y)
    assert sorted(predictor.learner.means[0].columns) == [0, 1]
    assert np.std(predictor.predict(frame[6400:]) - y[6400:]) < 0.3


def test_thousands_of_levels_are_kept_apart():
    rng = np.random.default_rng(0)
    user = rng.integers(2500, size=25_000)
    y = rng.normal(size=2500)[user] + rng.normal(scale=0.2, size=len(user))
    assert gain(pd.DataFrame({"user": np.char.add("u", user.astype(str))}), y) < 0.6


@pytest.mark.parametrize("heavy", [True, False])
def test_only_a_heavy_tailed_target_is_learnt_by_its_logarithm(heavy):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 4)), columns=list("abcd"))
    y = np.exp(frame.sum(axis=1) / 2) if heavy else frame.sum(axis=1)
    predictor = fitted(frame, y)
    assert bool(predictor.learner.logarithm) == heavy
    assert np.median(np.abs(predictor.predict(frame[1600:]) - y[1600:])) < 0.15 * y.std()


def test_random_labels_score_at_chance():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": levels(rng, 1500, 5000), "kind": levels(rng, 40, 5000)})
    frame["x"], frame["n"], y = rng.normal(size=5000), rng.integers(50, size=5000), rng.random(5000)
    predicted, y = fitted(frame, y > 0.5, 2).predict(frame), (y > 0.5).astype(int)
    assert METRICS["auc"].score(y[4000:], predicted[4000:]) == pytest.approx(0.5, abs=0.05)
    assert METRICS["log_loss"].score(y[4000:], predicted[4000:]) < np.log(2) + 0.01
    assert METRICS["log_loss"].score(y[:3000], predicted[:3000]) > np.log(2) - 0.05


@given(st.integers(0, 1000))
def test_level_means_are_shrunk_weighted_means_and_hold_no_lone_label(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.choice([0, -0.0, 1, 2, np.nan, 1e30], (40, 2)).astype(np.float32)
    y, weight = rng.normal(size=(40, 1)), rng.uniform(0.5, 2, 40)
    means, _ = LevelMeans.fit(np.array([0, 1]), matrix, y, weight, rng)
    cells, centred = np.nan_to_num(matrix, nan=-1), y[:, 0] - np.average(y[:, 0], weights=weight)
    for row, encoded in zip(cells, means.apply(matrix), strict=True):
        same = (cells == row).all(axis=1)
        mean = weight[same] @ centred[same] / (weight[same].sum() + SHRINKAGE)
        expected = [mean, np.log1p(same.sum())] if same.sum() > 1 else [0, 0]
        np.testing.assert_allclose(encoded, expected, atol=1e-6)


def test_a_training_row_is_not_encoded_by_its_own_label():
    rng = np.random.default_rng(0)
    matrix, y = rng.integers(1000, size=(4000, 1)).astype(np.float32), rng.normal(size=(4000, 1))
    means, own = LevelMeans.fit(np.array([0]), matrix, y, None, rng)
    assert np.corrcoef(means.apply(matrix)[:, 0], y[:, 0])[0, 1] > 0.3
    assert abs(np.corrcoef(own[:, 0], y[:, 0])[0, 1]) < 0.06


def test_the_evidence_for_cells_of_noise_is_in_standard_errors():
    rng = np.random.default_rng(0)
    found = [
        left_out_gain(rng.integers(100, size=1000), rng.standard_t(4, (1000, 1)))[1]
        for _ in range(1000)
    ]
    assert np.mean(np.array(found) > 1) == pytest.approx(0.16, abs=0.04)


@pytest.mark.parametrize("name", ["lightgbm", "random-forest", "terrace"])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_saved_fit_predicts_the_same_for_odd_rows_one_by_one(name, classes):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(6, size=(600, 3)).astype(float), columns=list("abc"))
    frame["many"], frame["few"] = levels(rng, 50, 600), levels(rng, 3, 600)
    y = (frame.a * frame.b % 3) if classes else np.exp(frame.a * frame.b / 8)
    predictor = fitted(frame, y, classes, name, weight=rng.uniform(1, 2, 600))
    loaded = Predictor.from_bytes(get_model(name), predictor.to_bytes())
    odd = frame[:4].assign(a=[0, np.nan, np.inf, 1e300], b=[0, 1, 0, 1e300], many="new", few=None)
    together = predictor.predict(odd)
    assert np.isfinite(together).all()
    alone = np.concatenate([loaded.predict(odd[at : at + 1]) for at in range(4)])
    np.testing.assert_allclose(alone, together, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("column", [["a", "b"], [1.0, 1.0], [np.nan, np.nan], [1.0, 2.0]])
def test_a_tiny_table_with_nothing_to_derive(column):
    frame = pd.DataFrame({"only": column * 5})
    assert np.isfinite(fitted(frame, np.arange(10) % 2, 2).predict(frame)).all()
