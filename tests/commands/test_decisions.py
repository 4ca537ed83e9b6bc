"""Thresholds, intervals and reasons, wherever a model can be."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from fakes import churn

import tabduel
from tabduel import InputError
from tabduel.cli.app import run as command

QUICK = {"models": "linear", "trials": 1, "jobs": 1, "progress": False}
NEW = churn(500, seed=1)


def prices(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"size": rng.normal(size=rows), "risk": rng.random(rows)})
    frame["kind"] = rng.choice(["a", "b"], rows, p=[0.8, 0.2])
    signal = 10 * frame["size"] + 30 * (frame.kind == "b")
    return frame.assign(price=signal + 10**frame.risk * rng.normal(size=rows))


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    out = tmp_path_factory.mktemp("costs")
    return tabduel.compare(churn(), "churn", out=out, costs=(1, 4), **QUICK)


@pytest.fixture(scope="module")
def regressor(tmp_path_factory):
    return tabduel.compare(prices(2000, 0), "price", out=tmp_path_factory.mktemp("prices"), **QUICK)


def every_form(run, folder):
    run.export(folder / "whole.tabduel", quiet=True)
    run.export(folder / "compact.tabduel", compact=True, quiet=True)
    files = map(tabduel.load_model, folder.glob("*.tabduel"))
    return [run.model, pickle.loads(pickle.dumps(run.model)), *files]


def test_the_threshold_travels_with_the_model(classifier, tmp_path):
    assert json.loads((classifier.path / "summary.json").read_text())["threshold"] == 0.2
    for model in every_form(classifier, tmp_path):
        chance = model.predict_proba(NEW)[:, 1]
        assert ((model.predict(NEW) == "yes") == (chance >= 0.2)).all()
        assert ((model.predict(NEW, threshold=0.7) == "yes") == (chance >= 0.7)).all()
    for frame, least in [(classifier.held_out, 0.2), (classifier.predict(NEW, threshold=0.6), 0.6)]:
        assert ((frame.churn == "yes") == (frame.p_yes >= least)).all()


def test_report_changes_the_costs_and_they_are_kept(classifier):
    assert command(["report", str(classifier.path), "--costs", "3,1"]) == 0
    assert tabduel.load(classifier.path).model.threshold == 0.75
    assert tabduel.report(classifier.path, costs=(1, 4)).result.decision.costs == (1, 4)


def test_an_estimator_predicts_by_its_costs():
    frame = churn(300)
    X, y = frame.drop(columns="churn"), frame.churn
    model = tabduel.TabduelClassifier(costs=(1, 4), **QUICK).fit(X, y)
    assert ((model.predict(X) == "yes") == (model.predict_proba(X)[:, 1] >= 0.2)).all()


def test_intervals_travel_with_the_model_and_cover_as_measured(regressor, tmp_path):
    new = prices(3000, 1)
    assert regressor.result.coverage.covered == pytest.approx(0.9, abs=0.02)
    for model in every_form(regressor, tmp_path):
        low, high = model.predict_interval(new).T
        assert new.price.between(low, high).mean() == pytest.approx(0.9, abs=0.025)
        assert (high - low)[new.risk > 0.75].mean() > 3 * (high - low)[new.risk < 0.25].mean()
        np.testing.assert_allclose(
            model.predict_interval(new.iloc[0].to_dict()), [[low[0], high[0]]]
        )
    frame = regressor.predict(new, interval=0.9)
    assert frame.columns.tolist() == ["price", "price_low", "price_high"]
    np.testing.assert_allclose(frame.iloc[:, 1:], regressor.model.predict_interval(new))


def test_reasons_recover_a_linear_law_wherever_the_model_is(regressor, tmp_path):
    new = prices(50, 1).set_axis(range(100, 150))
    for model in every_form(regressor, tmp_path):
        effects, base = model.reasons(new)
        np.testing.assert_allclose(base + effects.sum(axis=1), model.predict(new))
        assert effects.index.equals(new.index)
        np.testing.assert_allclose(effects.kind, 30 * (new.kind == "b"), atol=1)
        np.testing.assert_allclose(effects["size"], 10 * new["size"], atol=1)
        alone = model.reasons(new.iloc[7].to_dict()).effects
        np.testing.assert_allclose(alone, effects.iloc[[7]], atol=1e-6)


def test_predict_gives_the_largest_reasons_and_says_what_they_start_from(classifier, capsys):
    frame = classifier.predict(NEW, reasons=9)
    assert frame.columns[3:].tolist() == [f"{c}_{n}" for n in "123" for c in ("reason", "effect")]
    effects = frame.filter(like="effect_")
    assert (np.diff(effects.abs(), axis=1) <= 0).all()
    assert frame.reason_1[(NEW.age - 40).abs() > 15].eq("age").all()
    base = float(re.search(r"'yes', from a typical row's (0\.\d+)", capsys.readouterr().err)[1])
    np.testing.assert_allclose(base + effects.sum(axis=1), frame.p_yes, atol=1e-5)
    with pytest.raises(InputError, match="like 3"):
        classifier.predict(NEW, reasons=0)


def test_reasons_with_dates_texts_interactions_and_many_classes(monkeypatch):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice([0.0, 1.0], (600, 2), p=[0.6, 0.4]), columns=["a", "b"]).assign(
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, 600), "D"),
        note=[f"remark number {n} about nothing" for n in rng.permutation(600)],
    )
    y = np.where(X.day > "2021-09-01", "late", np.where(X.a * X.b, "both", "other"))
    model = tabduel.TabduelClassifier(**QUICK | {"models": "lightgbm"}).fit(X, y)
    X, y = X[:60], y[:60]
    exact = model.reasons(X).effects
    monkeypatch.setattr("tabduel.fitted.reasons.PREDICTIONS_PER_ROW", 1)  # so few fits are asked
    effects, base = model.reasons(X)
    np.testing.assert_allclose(base + effects.sum(axis=1), model.predict_proba(X).max(axis=1))
    assert (effects - exact).abs().mean().max() < 0.01
    assert (effects[y == "late"].idxmax(axis=1) == "day").all()
    np.testing.assert_allclose(effects.loc[y == "both", ["a", "b"]].median(), 0.5, atol=0.05)


def test_an_option_for_the_other_kind_of_target_is_refused(classifier, regressor):
    with pytest.raises(InputError, match="is for regression"):
        classifier.predict(NEW, interval=0.9)
    with pytest.raises(InputError, match="from 0 to 1"):
        classifier.predict(NEW, threshold=20)
    with pytest.raises(InputError, match="two classes"):
        regressor.predict(prices(3, 0), threshold=0.5)
    with pytest.raises(InputError, match="two classes"):
        tabduel.report(regressor.path, costs="1,2")
