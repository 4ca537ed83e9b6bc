"""The model handed back: in memory, pickled, and as a file that needs no run."""

import io
import json
import pickle
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from fakes import churn
from sklearn.metrics import log_loss

import tabduel
from tabduel import InputError, TabduelError
from tabduel.cli.app import run as command

QUICK = {"trials": 1, "jobs": 1, "progress": False}
NEW = churn(200, seed=1).drop(columns="churn").assign(note="a note")


@pytest.fixture(scope="module")
def table():
    frame = churn(2002).assign(note=[f"secret remark number {n} here" for n in range(2002)])
    frame.loc[[3, 700], "churn"] = None
    return frame.set_axis([f"row{n}" for n in range(2002)])


@pytest.fixture(scope="module")
def run(table, tmp_path_factory):
    out = tmp_path_factory.mktemp("export") / "run"
    return tabduel.compare(table, "churn", out=out, models="linear,lightgbm,mlp", **QUICK)


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["model.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (entries | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


def test_the_model_has_scikit_learns_shapes_and_takes_frames_and_dicts(run):
    model, expected = run.model, tabduel.predict(run.path, NEW, quiet=True)
    assert model.classes_.tolist() == ["no", "yes"]
    np.testing.assert_allclose(model.predict_proba(NEW), expected[["p_no", "p_yes"]], atol=1e-6)
    assert model.predict(NEW).tolist() == expected.churn.tolist()
    records = NEW.to_dict("records")
    np.testing.assert_allclose(model.predict_proba(records), model.predict_proba(NEW), atol=1e-6)
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(model.predict_proba, records[:60])))
    np.testing.assert_allclose(alone, model.predict_proba(NEW)[:60], atol=1e-6)


def test_a_pickled_run_works_without_its_folder(run, tmp_path):
    copy = tabduel.load(shutil.copytree(run.path, tmp_path / "run"))
    pickled = pickle.dumps(copy)
    shutil.rmtree(copy.path)
    loaded = pickle.loads(pickled)
    assert loaded.predict(NEW).equals(run.predict(NEW))
    assert (loaded.verdict, len(loaded.trials)) == (run.verdict, 15)
    with pytest.raises(InputError, match="is gone"):
        loaded.explain()


def test_held_out_predictions_line_up_with_the_rows_and_give_the_quoted_score(run, table):
    held_out = tabduel.load(run.path).held_out
    assert held_out.index.tolist() == table.index[table.churn.notna()].tolist()
    loss = log_loss(table.churn[held_out.index], held_out.p_yes)
    assert loss == pytest.approx(run.result.ensembles["all"].score, abs=1e-4)


def test_the_file_predicts_in_a_new_process_and_imports_only_what_it_needs(run, tmp_path):
    run.export(tmp_path / "m.tabduel", model="lightgbm", quiet=True)
    NEW.to_csv(tmp_path / "new.csv", index=False)
    script = (
        "import sys; from tabduel.cli.app import run; "
        "run(['predict', 'm.tabduel', 'new.csv', '--out', 'p.csv']); print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    loaded = set(done.stdout.decode().split())
    assert "lightgbm" in loaded
    assert not loaded & {
        "torch",
        "xgboost",
        "catboost",
        "skops",
        "vl_convert",
        "tabduel.store.store",
    }
    expected = run.predict(NEW, model="lightgbm")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "p.csv"), expected, atol=1e-6)


def test_the_file_holds_no_pickle_and_no_text_of_the_table(run, tmp_path):
    run.export(tmp_path / "m.tabduel", quiet=True)
    assert tabduel.predict(tmp_path / "m.tabduel", NEW).equals(run.predict(NEW))
    with zipfile.ZipFile(tmp_path / "m.tabduel") as archive:
        for name in archive.namelist():
            parts = [archive.read(name)]
            if name.endswith(".npz"):
                parts = [each.tobytes() for each in np.load(io.BytesIO(parts[0])).values()]
            assert not any(b"secret" in each or b"row1" in each for each in parts)


def test_a_compact_model_is_smaller_and_says_what_it_costs(run, tmp_path, capsys):
    whole = run.export(tmp_path / "whole.tabduel", quiet=True)
    arguments = ["export", str(run.path), "--out", str(tmp_path / "small.tabduel"), "--compact"]
    assert command(arguments) == 0
    said = capsys.readouterr().out
    assert "On held-out rows, its log loss is 0." in said
    assert "for one row, in place of" in said
    small = tabduel.load_model(tmp_path / "small.tabduel")
    assert len(small.members) == 1 < whole.fits  # the truth is logistic, so one member will do
    assert np.abs(small.predict_proba(NEW) - run.model.predict_proba(NEW)).mean() < 0.03


def test_a_member_that_holds_rows_is_left_out_unless_it_is_named(tmp_path):
    x = np.random.default_rng(0).normal(size=(300, 2))
    frame = pd.DataFrame(x, columns=["a", "b"]).assign(y=np.sin(2 * x[:, 0]) + x[:, 1])
    run = tabduel.compare(frame, "y", out=tmp_path / "run", models="linear,svm", **QUICK)
    path = tmp_path / "m.tabduel"
    exported = run.export(path, quiet=True)
    assert {each.model for each in tabduel.load_model(path).members} == {"linear"}
    assert exported.loss_ratio > 2
    assert "leaves out svm" in " ".join(exported.sentences())
    assert "may hold rows" in " ".join(run.export(path, model="svm", quiet=True).sentences())


def test_a_file_that_is_misread_under_other_versions_is_refused(run, tmp_path):
    def misread(manifest):
        manifest["versions"]["lightgbm"] = "9.9"
        manifest["members"][0]["predictions"][0][0] += 0.01

    run.export(path := tmp_path / "m.tabduel", model="lightgbm", quiet=True)
    rewritten(path, lambda manifest: manifest["versions"].update(lightgbm="9.9"))
    assert tabduel.load_model(path).name == "lightgbm"
    rewritten(path, misread)
    with pytest.raises(TabduelError, match=r"install lightgbm 9\.9 in place of lightgbm"):
        tabduel.load_model(path)


def test_a_run_that_is_misread_under_other_versions_is_refused(run, monkeypatch):
    import lightgbm

    from tabduel.models.trees.lightgbm import LightGBM

    monkeypatch.setattr(lightgbm, "__version__", "0.1")
    assert len(tabduel.predict(run.path, NEW, model="lightgbm")) == len(NEW)
    monkeypatch.setattr(LightGBM, "predict", lambda _, inputs: np.full((len(inputs), 2), 0.5))
    with pytest.raises(TabduelError, match=r"in place of lightgbm 0\.1"):
        tabduel.predict(run.path, NEW, model="lightgbm")


def test_refusals(run, tmp_path):
    run.export(path := tmp_path / "m.tabduel", quiet=True)
    with pytest.raises(InputError, match="leave out `model`"):
        tabduel.predict(path, NEW, model="mlp")
    with pytest.raises(InputError, match=r"like model\.tabduel"):
        run.export(tmp_path / "table.csv")
    rewritten(path, lambda manifest: manifest["members"][0].update(model="os:getcwd"))
    with pytest.raises(InputError, match="trust='os:getcwd'"):
        tabduel.load_model(path)
    rewritten(path, lambda manifest: manifest.update(format=2))
    with pytest.raises(InputError, match="upgrade tabduel"):
        tabduel.load_model(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        tabduel.load_model(path)


def test_the_summarys_snippet_runs_and_scores_like_its_row(run, table):
    booster = json.loads((run.path / "summary.json").read_text())["boosters"]["lightgbm"]
    rows = pd.concat([table.dropna(subset="churn"), churn(4000, seed=2)], ignore_index=True)
    X, y = rows[["age", "spend", "plan"]].astype({"plan": "category"}), rows.churn == "yes"
    scope = {"X": X[:2000], "y": y[:2000]}
    exec(booster["code"], scope)
    assert scope["model"].n_estimators == booster["params"]["n_estimators"]
    loss = log_loss(y[2000:], scope["model"].predict_proba(X[2000:]))
    assert loss == pytest.approx(run.leaderboard.set_index("model").tuned["lightgbm"], rel=0.05)
