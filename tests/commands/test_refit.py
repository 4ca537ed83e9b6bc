"""The model handed back also learns from the rows that the folds held out."""

import json

import numpy as np
import pandas as pd
import pytest
from fakes import churn, store_with, task_for

import tabduel
from tabduel.analysis.recipe import fit_weights
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.reporting.sentences import recommendation
from tabduel.store.records import ALL_ROWS, Candidate, Fit, Status
from tabduel.store.store import Store

QUICK = {"jobs": 1, "progress": False, "trials": 1}


def refit_params(run):
    with Store(run) as store:
        return json.loads(store.results().fits_of(ALL_ROWS).params.item())


def late_change(rows=600):
    """The latest rows, which forward folds only test on, have a level of their own."""
    day = np.arange(rows)
    late = day >= 0.95 * rows
    noise = np.random.default_rng(0).normal(size=(2, rows))
    kind = np.where(late, "new", np.where(noise[0] > 0, "a", "b"))
    return pd.DataFrame(
        {"day": day, "kind": kind, "y": 10.0 * late + (kind == "a") + noise[1] / 10}
    )


@pytest.mark.parametrize("model", ["linear", "lightgbm", "mlp"])
def test_it_learns_from_the_latest_rows_and_no_trial_does(tmp_path, capsys, model):
    frame = late_change()
    run = tabduel.compare(frame, "y", order_by="day", out=tmp_path, models=model, **QUICK)
    assert run.predict(frame.tail(20)).y.mean() == pytest.approx(8, abs=1.2)  # the refit's share
    assert "new" not in capsys.readouterr().err
    assert run.trials.view.tolist() == ["as-is"] * 5
    assert run.trials.test.iloc[-1] > 5


def test_a_class_of_the_latest_rows_is_predicted_by_the_ensemble_and_by_each_model(tmp_path):
    frame = late_change().rename(columns={"y": "x", "kind": "y"})
    models = ["linear", "lightgbm"]
    run = tabduel.compare(frame, "y", order_by="day", out=tmp_path, models=models, **QUICK)
    for model in ("ensemble", *models):
        assert set(run.predict(frame.tail(20), model=model).y) == {"new"}
    assert "The latest rows" not in recommendation(run.result)
    with Store(tmp_path) as store:
        store.drop_models([key for key in store.with_models() if key.view == ALL_ROWS])
    warning = recommendation(tabduel.report(tmp_path).result)["The latest rows"]
    assert "100% of the ensemble, lightgbm and linear" in warning


@pytest.mark.parametrize("model", ["gradient-boosting", "hist-gradient-boosting", "lightgbm"])
def test_a_booster_never_stops_on_rows_of_the_groups_that_it_trains_on(tmp_path, model):
    """Each group has a label of its own, so a random fifth would reward memorising them."""
    rng = np.random.default_rng(0)
    group, centres = np.repeat(np.arange(60), 10), rng.normal(size=(60, 4))
    frame = pd.DataFrame(centres[group] + 0.02 * rng.normal(size=(600, 4)), columns=list("abcd"))
    frame = frame.assign(patient=group, y=rng.integers(0, 2, 60)[group])
    tabduel.compare(frame, "y", group="patient", out=tmp_path, models=model, **QUICK)
    assert refit_params(tmp_path)["n_estimators"] < 40


def test_a_refit_is_done_again_once_its_truncated_folds_have_finished(tmp_path):
    frame, options = churn(), {"models": "lightgbm", **QUICK}
    tabduel.compare(frame, "churn", out=tmp_path / "cut", fit_limit=0.0001, **options)
    for name in ("cut", "whole"):
        tabduel.compare(frame, "churn", out=tmp_path / name, **options)
    assert refit_params(tmp_path / "cut") == refit_params(tmp_path / "whole")


def test_given_test_rows_never_shape_it(tmp_path):
    frame = late_change().drop(columns="day").assign(x=np.random.default_rng(1).normal(size=600))
    train, test = frame.head(500), frame.tail(100)
    first, second = (
        tabduel.compare(train, "y", test=rows, out=tmp_path / name, models="lightgbm", **QUICK)
        for name, rows in (("first", test), ("second", pd.concat([test.assign(y=-test.y)] * 50)))
    )
    assert first.predict(test).equals(second.predict(test))


@pytest.mark.parametrize(
    ("status", "loss", "share"),
    [
        (Status.OK, 0.9, 0.8),
        (Status.OK, 1.01, 0.8),
        (Status.OK, 1.1, 0),
        (Status.TRUNCATED, 0.9, 0),
    ],
)
def test_only_a_refit_that_trained_properly_gets_weight(tmp_path, status, loss, share):
    task, member = task_for(np.zeros(50)), Candidate("m", 0)
    off_by_one = {("m", "trees", 0, 1): lambda _, rows: np.ones(len(rows))}
    with store_with(tmp_path, task, "rmse", off_by_one) as store:
        key = Scoreboard(store.results()).refit_key(member)
        store.add_fits([Fit(key, "", "trees", {}, status, "", loss, loss, saved_model=b"model")])
        weights = fit_weights(Scoreboard(store.results()), {member: 1.0})
    assert weights.pop(key, 0) == share
    assert list(weights.values()) == pytest.approx([(1 - share) / 5] * 5)


@pytest.mark.parametrize(
    ("weight", "refitted", "expected"),
    [(0.05, True, [0.05]), (0.2, True, [0.16, 0.02, 0.02]), (0.06, False, [0.02] * 3)],
)
def test_a_light_member_is_bagged_over_few_folds(tmp_path, weight, refitted, expected):
    task, member = task_for(np.zeros(50)), Candidate("m", 0)
    off_by_one = {("m", "trees", 0, 1): lambda _, rows: np.ones(len(rows))}
    with store_with(tmp_path, task, "rmse", off_by_one) as store:
        key = Scoreboard(store.results()).refit_key(member)
        if refitted:
            store.add_fits([Fit(key, "", "trees", {}, Status.OK, "", 1, 1, saved_model=b"model")])
        weights = fit_weights(Scoreboard(store.results()), {member: weight})
    assert list(weights.values()) == pytest.approx(expected)
