"""A run of each released format opens whole. These archives must never be regenerated."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import tabduel
from tabduel.store.migrations import FORMAT
from tabduel.store.store import Store

QUICK = {"jobs": 1, "progress": False}


@pytest.fixture(params=range(1, FORMAT))
def stored(request, tmp_path):
    """Holds `run`, the `table.csv` that it was made from, and each model's predictions for it."""
    shutil.unpack_archive(Path(__file__).with_name(f"format-{request.param}.zip"), tmp_path)
    return tmp_path


def test_its_report_is_rebuilt_with_the_same_figures(stored):
    before = json.loads((stored / "run" / "summary.json").read_text())
    run = tabduel.report(stored / "run")
    assert run.verdict.interval == pytest.approx(before["verdict"]["interval"])
    assert run.leaderboard.tuned.tolist() == pytest.approx(
        [e["tuned"] for e in before["leaderboard"]]
    )
    assert run.answer.probes["removal"].scores == before["probes"]["removal"]["scores"]
    assert set(run.importance.column) == {"age", "spend", "plan", "joined"}


def test_its_models_predict_as_they_did(stored):
    for model, expected in pd.read_csv(stored / "predictions.csv").items():
        predicted = tabduel.predict(stored / "run", stored / "table.csv", model=model, quiet=True)
        assert predicted.p_yes.tolist() == pytest.approx(expected.tolist(), abs=1e-4)


def test_it_can_be_extended(stored):
    options = {"order_by": "joined", "models": "linear", "trials": 2, **QUICK}
    run = tabduel.compare(stored / "table.csv", "churn", out=stored / "run", **options)
    assert run.leaderboard.set_index("model").trials.to_dict()["linear"] == 2


def test_a_newer_format_is_refused(stored):
    with closing(sqlite3.connect(stored / "run" / "run.sqlite")) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(tabduel.InputError, match="upgrade tabduel"):
        tabduel.load(stored / "run")


def test_reading_changes_nothing_and_writing_keeps_every_prediction(stored):
    database, table = stored / "run" / "run.sqlite", stored / "table.csv"
    before, predicted = database.read_bytes(), tabduel.predict(stored / "run", table, quiet=True)
    assert database.read_bytes() == before
    with Store.resume(stored / "run") as store:
        store.update(margin=0.01)
    with closing(sqlite3.connect(database)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (FORMAT,)
    tabduel.export(stored / "run", stored / "m.tabduel", quiet=True)
    for origin in ("run", "m.tabduel"):
        assert tabduel.predict(stored / origin, table, quiet=True).equals(predicted)


@pytest.mark.parametrize(("stored", "model"), [(1, "tabm"), (2, "resnet")], indirect=["stored"])
def test_a_network_with_the_older_encoding_is_not_extended(stored, model):
    options = {"order_by": "joined", "models": model, "trials": 3, **QUICK}
    with pytest.raises(tabduel.InputError, match="unlike fits"):
        tabduel.compare(stored / "table.csv", "churn", out=stored / "run", **options)
