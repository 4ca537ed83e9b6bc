"""The model handed back also learns from the rows that the folds held out."""

import numpy as np
import pandas as pd
import pytest
from fakes import store_with, task_for

import tabduel
from tabduel.analysis.recipe import REFIT_SLACK, SLACK_NOTE, fits_to_blend
from tabduel.analysis.scoreboard import Candidate, Scoreboard
from tabduel.store.records import Fit, Status

QUICK = {"jobs": 1, "progress": False, "trials": 1}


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
    assert run.predict(frame.tail(20)).y.mean() == pytest.approx(5, abs=1.2)  # half its weight
    assert "new" not in capsys.readouterr().err
    assert run.trials.view.tolist() == ["as-is"] * 5
    assert run.trials.test.iloc[-1] > 5


def test_given_test_rows_never_shape_it(tmp_path):
    frame = late_change().drop(columns="day").assign(x=np.random.default_rng(1).normal(size=600))
    train, test = frame.head(500), frame.tail(100)
    first, second = (
        tabduel.compare(train, "y", test=rows, out=tmp_path / name, models="linear", **QUICK)
        for name, rows in (("first", test), ("second", test.assign(y=-test.y)))
    )
    assert first.predict(test).equals(second.predict(test))


@pytest.mark.parametrize(
    ("status", "loss", "share"),
    [
        (Status.OK, 0.9, 0.5),
        (Status.OK, 1.01, 0.5),
        (Status.OK, 1.1, 0),
        (Status.TRUNCATED, 0.9, 0),
    ],
)
def test_only_a_refit_that_trained_properly_gets_weight(tmp_path, status, loss, share):
    task, member = task_for(np.zeros(50)), Candidate("m", 0)
    off_by_one = {("m", "trees", 0, 1): lambda _, rows: np.ones(len(rows))}
    with store_with(tmp_path, task, "rmse", off_by_one) as store:
        store.set_note(SLACK_NOTE, REFIT_SLACK)
        board = Scoreboard(store, task)
        key = board.refit_key(member)
        store.add_fits([Fit(key, "", "trees", {}, status, "", loss, loss, saved_model=b"model")])
        *folds, refits = fits_to_blend(board, {member: 1.0})
    assert refits.get(key, 0) == share
    assert [sum(each.values()) for each in folds] == pytest.approx([(1 - share) / 5] * 5)
