"""TabNet's explanations and pretraining, on tables with planted structure."""

import copy

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectFromModel
from sklearn.utils.estimator_checks import estimator_checks_generator

from tabduel.errors import InputError
from tabduel.models import TabNetClassifier, TabNetPretrainer, TabNetRegressor
from tabduel.models.base import Deadline, Rows
from tabduel.models.encoding import Encoder
from tabduel.models.networks.tabnet import learner
from tabduel.models.networks.tabnet.model import MODEL
from tabduel.models.networks.tabnet.presets import PRESETS
from tabduel.models.predictor import Predictor
from tabduel.tables.schema import Role

SMALL = {"n_d": 8, "n_a": 8, "n_steps": 2, "batch_size": 64, "random_state": 0}


def planted(rows=600):
    """Only `kind` matters. Encoding moves it last, and gives `gappy` and `when` several inputs."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"kind": rng.choice(list("abcd"), rows)}, index=np.arange(rows)[::-1])
    frame[[f"noise {number}" for number in range(9)]] = rng.normal(size=(rows, 9))
    frame["gappy"] = np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows))
    frame["when"] = pd.date_range("2020-01-01", periods=rows)
    return frame, frame.kind.isin(["a", "c"])


def linked(rows, seed=0):
    """Every column follows from `x`."""
    x = np.random.default_rng(seed).normal(size=rows)
    return pd.DataFrame(
        {
            "side": np.where(x > 0, "right", "left"),
            "x": x,
            "scaled": 1000 - 50 * x,
            "count": pd.array((10 * x).round(), dtype="Int64"),
            "level": pd.Categorical(np.where(x > 0, 7, 3)),
            "flag": pd.array(x > 0, dtype="boolean"),
        }
    )


def blanked(frame, share):
    return frame.mask(np.random.default_rng(1).random(frame.shape) < share)


@pytest.fixture(scope="module")
def pretrainer():
    return TabNetPretrainer(**SMALL, max_epochs=25).fit(blanked(linked(800), 0.25))


def test_importance_finds_the_planted_column_under_its_own_name():
    frame, y = planted()
    model = TabNetClassifier(**SMALL, lambda_sparse=0.1, max_epochs=25).fit(frame, y)
    shares, masks = model.explain(frame), model.masks(frame)
    assert len(masks) == 2
    for table in (shares, *masks):
        assert list(table) == list(frame)
        assert table.index.equals(frame.index)
        assert (table >= 0).all(axis=None)
        np.testing.assert_allclose(table.sum(axis=1), 1, atol=1e-5)
    assert model.feature_importances_["kind"] > 0.5
    assert model.feature_importances_.sum() == pytest.approx(1)
    np.testing.assert_allclose(model.explain(frame[7:8]), shares[7:8], atol=1e-4)
    selector = SelectFromModel(model, prefit=True, threshold=0.5)
    assert list(frame.columns[selector.get_support()]) == ["kind"]


def test_several_targets_each_keep_their_scale():
    X = np.random.default_rng(0).normal(size=(500, 2))
    y = X * [50, -0.01] + [1000, 0]
    model = TabNetRegressor(**SMALL, max_epochs=20).fit(X, y)
    assert ((model.predict(X) - y).std(axis=0) < 0.3 * y.std(axis=0)).all()
    assert model.score(X, y) > 0.9


def test_a_preset_takes_overrides_and_ends_at_its_steps():
    frame, y = planted(40)
    options = {"max_steps": 5, "batch_size": 20, "early_stopping": False}
    model = clone(TabNetClassifier.from_preset("mushroom", **options)).fit(frame, y)
    assert (model.n_d, model.n_steps, len(model.loss_curve_)) == (8, 3, 3)
    assert all(TabNetRegressor.from_preset(name).max_steps >= 4000 for name in PRESETS)
    with pytest.raises(InputError, match="did you mean 'adult'"):
        TabNetClassifier.from_preset("adlut")


@pytest.mark.parametrize(
    "bad",
    [
        {"gamma": 0.9},
        {"n_steps": 0},
        {"virtual_batch_size": 1},
        {"batch_size": 1},
        {"momentum": 0},
        {"pretraining_ratio": 1},
        {"n_shared": 0, "n_independent": 0},
    ],
    ids=str,
)
def test_settings_that_cannot_learn_are_refused(bad):
    for estimator in (TabNetClassifier, TabNetPretrainer):
        with pytest.raises(InputError, match=next(iter(bad))):
            estimator(**bad).fit(*planted(20))


def test_gaps_are_filled_from_the_other_columns_in_their_own_types(pretrainer):
    truth = linked(400, seed=2).set_axis(np.arange(400) // 2)  # a repeated index
    gappy = blanked(truth, 0.15)
    before, filled = gappy.copy(), pretrainer.transform(gappy)
    pd.testing.assert_frame_equal(gappy, before)
    pd.testing.assert_frame_equal(filled.mask(gappy.isna()), gappy)
    assert filled.notna().all(axis=None)
    for name in ("x", "scaled", "count"):
        error = (filled[name] - truth[name])[gappy[name].isna()]
        assert (error**2).mean() ** 0.5 < 0.45 * truth[name].std(), name
    for name in ("side", "level", "flag"):
        assert (filled[name] == truth[name])[gappy[name].isna()].mean() > 0.8, name


def test_a_column_left_wholly_blank_is_filled(pretrainer):
    row = linked(1).assign(x=2.0, scaled=900.0, count=20, flag=True, side=np.nan, level=None)
    assert pretrainer.transform(row)[["side", "level"]].to_numpy().tolist() == [["right", 7]]


def test_pretraining_survives_constant_rare_and_blank_columns():
    frame = linked(500).assign(fixed=-0.001, rare=np.arange(500) == 9, blank=np.nan, void=None)
    frame.loc[0, "fixed"] = np.nan
    model = TabNetPretrainer(**SMALL, max_epochs=2).fit(frame)
    assert all(0 <= loss < 10 for loss in model.loss_curve_)
    filled = model.transform(frame)
    assert (filled.fixed == -0.001).all()
    assert filled[["blank", "void"]].isna().all(axis=None)


def test_the_pretrainer_passes_scikit_learns_checks():
    batch_exact = ("check_methods_subset_invariance", "check_array_api_input")
    checks = estimator_checks_generator(TabNetPretrainer())
    unique = {check.func.__name__: check for _, check in checks}
    assert "check_transformer_general" in unique
    for title, check in unique.items():
        if title not in batch_exact:
            check(TabNetPretrainer(**SMALL, max_epochs=1))


def test_fine_tuning_starts_from_a_copy_of_the_encoder(pretrainer):
    frame = linked(60, seed=3)
    before = copy.deepcopy(pretrainer.network_.encoder.state_dict())
    model = TabNetClassifier(**SMALL, max_epochs=1, learning_rate=1e-4)

    def distance():
        weights = model.learner_.network.encoder.named_parameters()
        return max((before[name] - value).abs().max() for name, value in weights)

    model.fit(frame, frame.side, from_unsupervised=pretrainer)
    assert 0 < distance() < 1e-3
    assert model.encoder_ is pretrainer.encoder_
    torch.testing.assert_close(pretrainer.network_.encoder.state_dict(), before, atol=0, rtol=0)
    model.fit(blanked(frame, 0.25), frame.side)  # the next fit starts afresh
    assert distance() > 0.1


def test_pretraining_helps_where_only_unlabelled_rows_link_the_levels():
    """A row's levels all come from its class's half, and 16 labelled rows show few of them."""
    rng, settings = np.random.default_rng(0), SMALL | {"batch_size": 128}
    y = rng.integers(0, 2, 4000)
    X = pd.DataFrame(2 * rng.integers(0, 30, (4000, 4)) + y[:, None]).astype("category")
    pretrainer = TabNetPretrainer(**settings, max_epochs=25).fit(X[:3000])
    model = TabNetClassifier(**settings, max_epochs=30, early_stopping=False)
    plain, pretrained = (
        model.fit(X[:16], y[:16], start).score(X[3000:], y[3000:]) for start in (None, pretrainer)
    )
    assert plain < 0.83 < pretrained  # a third of the rows hold no labelled level


def test_a_pretrainer_that_does_not_match_is_refused(pretrainer):
    frame = linked(20)
    with pytest.raises(InputError, match="set n_steps=2"):
        TabNetClassifier(**SMALL | {"n_steps": 3}).fit(frame, frame.side, pretrainer)
    with pytest.raises(ValueError, match="same order"):
        TabNetClassifier(**SMALL).fit(frame.iloc[:, ::-1], frame.side, pretrainer)
    with pytest.raises(NotFittedError):
        TabNetClassifier().fit(frame, frame.side, TabNetPretrainer())


def fit_predictor(classes=2, deadline=None, **params):
    """Trains on rows 0 to 49 of `linked(100)`. Rows 50 to 99 come without labels."""
    frame = blanked(linked(100), 0.1).assign(x=np.arange(100.0))
    roles = {"side": Role.CATEGORICAL, "x": Role.NUMERIC, "scaled": Role.NUMERIC}
    encoder = Encoder.fit(frame, roles, MODEL.space("compact").encoding)
    inputs = encoder.transform(frame)
    train = Rows(inputs.take(slice(50)), np.arange(50) % 2, unlabelled=inputs.take(slice(50, None)))
    predictor = Predictor.prepare(MODEL, {"max_epochs": 2, **params}, encoder, train, classes, 0)
    predictor.fit(train, None, deadline or Deadline())
    return predictor, inputs


def test_a_saved_predictor_explains_as_before():
    predictor, inputs = fit_predictor(pretrain=True)
    loaded = Predictor.from_bytes(MODEL, predictor.to_bytes())
    before, after = predictor.learner.explain(inputs), loaded.learner.explain(inputs)
    assert after.columns == ("x", "scaled", "side")
    assert after.masks.shape == (100, 3, 3)
    assert loaded.learner.explain(inputs.take(slice(0))).shares.shape == (0, 3)
    np.testing.assert_array_equal(after.masks, before.masks)
    np.testing.assert_array_equal(after.shares, before.shares)


@pytest.mark.parametrize("classes", [0, 2])
def test_a_learner_pretrains_on_training_and_unlabelled_rows_only(classes, monkeypatch):
    seen, pretrain = [], learner.pretrain

    def watched(settings, inputs, *rest):
        seen.append(inputs.numeric[:, 0])
        return pretrain(settings, inputs, *rest)

    monkeypatch.setattr(learner, "pretrain", watched)
    (plain, inputs), (pretrained, _) = (fit_predictor(classes, pretrain=on) for on in (False, True))
    (x,) = seen
    np.testing.assert_array_equal(x, inputs.numeric[10:, 0])  # the first ten stop training
    assert not np.allclose(plain.predict_encoded(inputs), pretrained.predict_encoded(inputs))


def test_a_passed_deadline_ends_pretraining_and_still_leaves_a_model():
    deadline = Deadline(at=0)
    predictor, inputs = fit_predictor(deadline=deadline, pretrain=True, max_epochs=10**6)
    assert deadline.cut_short
    assert np.isfinite(predictor.predict_encoded(inputs)).all()
