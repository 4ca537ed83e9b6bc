"""Thresholds and intervals, wherever a model can be."""

import json
import pickle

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


def test_an_option_for_the_other_kind_of_target_is_refused(classifier, regressor):
    with pytest.raises(InputError, match="is for regression"):
        classifier.predict(NEW, interval=0.9)
    with pytest.raises(InputError, match="from 0 to 1"):
        classifier.predict(NEW, threshold=20)
    with pytest.raises(InputError, match="two classes"):
        regressor.predict(prices(3, 0), threshold=0.5)
    with pytest.raises(InputError, match="two classes"):
        tabduel.report(regressor.path, costs="1,2")
