"""`explain`, and `compare --unlabelled`."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from fakes import churn, five_folds, task_for

import tabduel
from tabduel import InputError
from tabduel.cli.app import run as command
from tabduel.study.explaining import held_out_sample
from tabduel.study.fitting import unlabelled_rows
from tabduel.tables.loading import load_table
from tabduel.tables.options import TableOptions
from tabduel.tables.table import Task

QUICK = {"jobs": 1, "progress": False}


def additive(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"kind": rng.choice(["a", "b"], rows)})
    frame[["strong", "weak", "=idle"]] = rng.normal(size=(rows, 3))
    return frame.assign(y=3 * frame.strong + frame.weak + 2 * (frame.kind == "a"))


def test_importance_has_its_closed_form_and_ends_with_the_models_that_it_describes(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("tabduel.study.explaining.MOST_CELLS", 9000)  # three columns at once
    run = tabduel.compare(additive(5000), "y", out=tmp_path, models="linear", trials=1, **QUICK)
    costs = run.explain().importance.set_index("column").importance
    # Shuffling a term of standard deviation s leaves an RMSE of s√2.
    expected = {"strong": 3 * 2**0.5, "weak": 2**0.5, "kind": 2**0.5, "=idle": 0}
    assert costs.to_dict() == pytest.approx(expected, abs=0.1)
    assert "'=idle" in (tmp_path / "importance.csv").read_text()
    explained = set(run.result.recipe.weights())
    with pytest.raises(InputError, match="tabnet among its `models`"):
        run.explain(rows=additive(3))
    options = {"out": tmp_path, "models": "linear", "trials": 8, **QUICK}
    extended = tabduel.compare(additive(5000), "y", **options)
    assert set(extended.result.recipe.weights()) != explained
    assert extended.importance is None
    assert not (tmp_path / "importance.csv").exists()


def test_the_command_prints_the_columns_strongest_first_and_nothing_else(tmp_path, capsys):
    tabduel.compare(additive(500), "y", out=tmp_path, models="linear", trials=1, **QUICK)
    command(["explain", str(tmp_path)])
    title, *table, report = capsys.readouterr().out.splitlines()
    names = [line.split()[0] for line in table if line.strip(" ─")]
    assert (names[:2], names[-1]) == (["column", "strong"], "=idle")
    assert title.startswith("Cost in RMSE")
    assert report.endswith("report.html")


def test_an_extreme_row_is_sampled_no_more_often_than_any_other():
    task = task_for(np.random.default_rng(0).normal(size=1_000_000))
    rows = [held_out_sample(SimpleNamespace(task=task), fold) for fold in range(5)]
    extremes = [each.test[task.table.target[each.test].argmax()] for each in task.split.folds]
    assert sum(np.isin(*pair) for pair in zip(extremes, rows, strict=True)) <= 2  # each 7.5% likely


def test_tabnet_with_unlabelled_rows_and_its_shares_by_row(tmp_path):
    frame, new = additive(150).assign(day=np.arange(150) // 38), additive(50, seed=1)
    options = {"order_by": "day", "drop": ["day"], "models": "linear", "trials": 1, **QUICK}
    run = tabduel.compare(frame, "y", out=tmp_path, unlabelled=new.drop(columns="y"), **options)
    gain = json.loads((tmp_path / "summary.json").read_text())["pretraining"]
    scores = run.leaderboard.set_index("model").default
    assert gain["gain"] == pytest.approx(scores["tabnet"] - scores["tabnet-pretrained"], abs=1e-6)
    assert gain["interval"][0] < gain["gain"] < gain["interval"][1]

    run.explain(rows=new)
    shares = pd.read_csv(tmp_path / "row_importance.csv")
    assert (list(shares), len(shares)) == (["kind", "strong", "weak", "'=idle"], 50)
    np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-5)
    assert shares.mean().idxmax() == "strong"
    assert "Where TabNet looks" in (tmp_path / "report.html").read_text()


def test_test_rows_never_enter_pretraining():
    table = load_table(churn(400), "churn", TableOptions()).table
    labelled = replace(table, features=table.features[:200], target=table.target[:200])
    task = Task("t", labelled, five_folds(200), unlabelled=table.features)
    assert list(unlabelled_rows(task, 1).index) == [*range(40), *range(80, 400)]
