"""Whole studies, with real models in real worker processes."""

import html
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from fakes import churn
from scipy import special
from sklearn.metrics import log_loss

import tabduel
from tabduel import InputError, TabduelError
from tabduel.cli.app import run as command
from tabduel.store.store import Store

AWKWARD = {"age": "<b>x</b>", "spend": "a:b,[red]", "plan": "=1+1 Größe"}
QUICK = {"jobs": 1, "progress": False}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    churn().rename(columns=AWKWARD).to_csv(folder / "churn.csv", index=False)
    options = {"models": "linear,lightgbm,mlp", "trials": 1, **QUICK}
    return tabduel.compare(folder / "churn.csv", "churn", out=folder / "run", **options)


def best_possible(frame):
    truth = special.expit((frame.age - 40) / 8 + (frame.plan == "basic") - 0.5)
    return log_loss(frame.churn, truth)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_files_for_programs(finished):
    summary = json.loads((finished.path / "summary.json").read_text())
    trials = pd.read_csv(finished.path / "trials.csv")
    low, high = summary["verdict"]["interval"]
    assert low < summary["verdict"]["difference"] < high
    assert (summary["metric"], summary["table"]["positive_class"]) == ("log_loss", "yes")
    assert set(trials.status) == {"ok"}
    for entry in summary["leaderboard"]:
        assert entry["default"] == pytest.approx(trials.test[trials.model == entry["model"]].mean())
        slack = 0.06 if entry["family"] == "trees" else 0.01  # the truth is a logistic model
        assert best_possible(churn()) - 0.005 < entry["tuned"] < best_possible(churn()) + slack
    assert {"mlp#0"} <= set(summary["refitted"]) <= set(summary["predict_weights"])
    for ensemble in summary["ensembles"]:
        assert sum(ensemble["weights"].values()) == pytest.approx(1)


def test_the_page_is_offline_and_keeps_users_text_as_text(finished):
    page = (finished.path / "report.html").read_text()
    assert all(html.escape(name) in page for name in AWKWARD.values())
    assert "<b>x</b>" not in page
    assert not re.search(r"<script|<link|\b(src|href)=|url\(http", page)
    assert page.count("<svg") == 4


def test_a_moved_run_predicts_the_same_in_a_new_process(finished, tmp_path):
    new = churn(3000, seed=1).rename(columns=AWKWARD)
    new.to_csv(tmp_path / "new.csv", index=False)
    shutil.copytree(finished.path, tmp_path / "moved")
    arguments = ["predict", "moved", "new.csv", "--out", "p.csv"]
    subprocess.run([sys.executable, "-m", "tabduel", *arguments], cwd=tmp_path, check=True)
    there = pd.read_csv(tmp_path / "p.csv")
    pd.testing.assert_frame_equal(there, finished.predict(new), atol=1e-6)
    assert list(there) == ["churn", "p_no", "p_yes"]
    assert log_loss(new.churn, there.p_yes) < best_possible(churn(3000, seed=1)) + 0.01


def test_report_rebuilds_the_same_outputs(finished, tmp_path, capsys):
    copy = shutil.copytree(finished.path, tmp_path / "run")
    for name in ("summary.json", "trials.csv", "report.html"):
        (copy / name).unlink()
    assert command(["report", str(copy)]) == 0
    for name in ("summary.json", "trials.csv", "report.html"):
        before = (finished.path / name).read_text()
        assert (copy / name).read_text() == before.replace(str(finished.path), str(copy))
    assert "lightgbm" in capsys.readouterr().out


@pytest.mark.parametrize("change", [{"seed": 1}, {"metric": "auc"}, {"drop": ["<b>x</b>"]}])
def test_another_study_is_refused_and_the_run_untouched(finished, change):
    before = contents(finished.path)
    with pytest.raises(InputError, match="holds a study with another"):
        tabduel.compare(finished.path.parent / "churn.csv", "churn", out=finished.path, **change)
    assert contents(finished.path) == before


def test_a_folder_of_other_files_is_refused_and_untouched(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        tabduel.compare(churn(), "churn", out=tmp_path)
    assert contents(tmp_path) == {tmp_path / "report.html": b"mine"}


def test_a_damaged_model_file_is_named(finished, tmp_path):
    copy = shutil.copytree(finished.path, tmp_path / "run")
    for path in (copy / "models").iterdir():
        path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(TabduelError, match=r"\.npz is missing or damaged"):
        tabduel.predict(copy, churn().rename(columns=AWKWARD))


def test_a_larger_budget_extends_a_run_to_what_it_would_have_been(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = churn().assign(churn=lambda rows: 1000 + 50 * np.sin(rows.age / 3) + rows.age * 0.01)
    options = {"models": "linear,xgboost", **QUICK}
    first = tabduel.compare(frame, "churn", trials=3, **options).trials
    with Store("runs/churn") as store:  # as if the members of the longer run had been pruned
        store.drop_models([key for key in store.with_models() if key.config])
    extended = tabduel.compare(frame, "churn", trials=4, **options)
    direct = tabduel.compare(frame, "churn", trials=4, out="direct", **options)
    assert extended.path == tmp_path / "runs" / "churn"
    assert (len(first), len(extended.trials)) == (30, 40)
    assert extended.trials.test.equals(direct.trials.test)
    assert extended.predict(frame).equals(direct.predict(frame))
    assert extended.predict(frame, model="linear").equals(direct.predict(frame, model="linear"))
    assert (extended.predict(frame).churn - frame.churn).abs().mean() < 5
    recipe, files = direct.result.recipe, list(direct.path.glob("models/*"))
    assert len(files) == 5 * len(recipe.candidates) + len(recipe.weights()) < 40


def test_random_labels_score_at_chance(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": rng.normal(size=2000), "level": rng.integers(0, 31, 2000).astype(str)}
    )
    frame = frame.assign(level="L" + frame.level, y=rng.random(2000) < 0.5)
    options = {"models": "linear,xgboost,catboost", "trials": 2, "metric": "auc", **QUICK}
    run = tabduel.compare(frame, "y", out=tmp_path, **options)
    scores = [*run.leaderboard.tuned, *(each.score for each in run.result.ensembles.values())]
    assert scores == pytest.approx([0.5] * len(scores), abs=0.04)
    assert run.predict(frame).y.dtype == bool


def test_a_class_with_one_row_keeps_its_column(tmp_path):
    frame = pd.DataFrame(
        {"x": np.random.default_rng(0).normal(size=101), "y": [3] * 50 + [7] * 50 + [9]}
    )
    run = tabduel.compare(frame, "y", out=tmp_path, models="linear", trials=1, **QUICK)
    predicted = run.predict(frame)
    assert list(predicted) == ["y", "p_3", "p_7", "p_9"]
    assert set(predicted.y) == {3, 7}
    assert np.isfinite(run.leaderboard.tuned).all()


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--target", "chrun"], "did you mean 'churn'"),
        (["--target", "churn", "--models", "xgbost"], "did you mean 'xgboost'"),
        (["--target", "churn", "--models", "no.such:Model"], "Cannot load the model"),
        (["--target", "churn", "--time", "1m", "--trials", "2"], "only one"),
        (["--target", "churn", "--metric", "rmse"], "log_loss"),
        (["--target", "churn", "--space", "wide"], "'compact'"),
        (["--target", "churn", "--seed", "-1"], "from 0"),
    ],
)
def test_bad_input_gets_one_sentence_and_status_2(tmp_path, monkeypatch, capsys, arguments, advice):
    monkeypatch.chdir(tmp_path)
    churn(100).to_csv("t.csv", index=False)
    assert command(["compare", "t.csv", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert advice in line
    assert not (tmp_path / "runs").exists()


def test_models_lists_the_line_up(capsys):
    assert command(["models", "all", "--space", "paper"]) == 0
    printed = capsys.readouterr().out
    assert all(name in printed for name in ("catboost", "tabm", "log-uniform 1e-05 to 0.7"))


def test_help_imports_nothing_heavy():
    script = "import sys; from tabduel.cli.app import run; run(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "tabduel.cli.compare" in loaded.split()
    assert not {"torch", "pandas", "sklearn", "xgboost"} & set(loaded.split())


def test_a_time_budget_buys_folds_and_hands_back_each_family(tmp_path):
    frame, options = churn(300), {"out": tmp_path, "models": "lightgbm,plugins:Perceptron", **QUICK}
    run = tabduel.compare(frame, "age", time=20, **options)
    folds = len(run.result.task.split.folds)
    assert folds > 5
    assert len(run.held_out) == 300
    networks = run.predict(frame, model="networks")
    assert networks.equals(run.predict(frame, model="plugins:Perceptron"))
    assert not networks.equals(run.predict(frame, model="trees"))


def test_the_audit_experiments_once_and_in_the_metric_of_the_run(tmp_path, monkeypatch):
    frame = churn(rows=100).assign(left=lambda each: each["churn"].str.upper())
    options = {"models": "linear", "trials": 1, "metric": "auc", "out": tmp_path, **QUICK}
    first = tabduel.compare(frame, "churn", **options).findings
    assert (first[0].consequence.metric, first[0].consequence.as_run) == ("auc", 1)
    monkeypatch.setattr("tabduel.study.comparison.with_experiments", lambda *_, **__: 1 / 0)
    assert tabduel.compare(frame, "churn", **options).findings == first
