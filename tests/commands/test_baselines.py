"""`benchmark --baselines`: stored trials stand in for fits, but only for the very same fits."""

import json

import pandas as pd
import pytest
from fakes import churn

import tabduel
from tabduel import InputError
from tabduel.store.records import BASELINE
from tabduel.store.store import Store
from tabduel.study import baselines

QUICK = {"space": "compact", "jobs": 1, "progress": False}
SCORES = ["task", "model", "config", "fold", "params", "validation", "test"]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    data, out = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("run")
    for seed, name in enumerate(["one", "two"]):
        churn(200, seed).to_csv(data / f"{name}.csv", index=False)
    run = tabduel.benchmark(data_dir=data, out=out, models="xgboost", trials=3, **QUICK)
    with Store(out) as store:
        baselines.trials_of(store).to_parquet(out / "baselines.parquet")
    return data, run


@pytest.fixture
def shipped(published, monkeypatch):
    monkeypatch.setattr(baselines, "FILE", published[1].path / "baselines.parquet")
    return published


def test_a_new_model_stands_beside_as_many_trials_as_it_has(shipped, tmp_path):
    data, original = shipped
    options = {"data_dir": data, "out": tmp_path, "baselines": True, **QUICK}
    trials = tabduel.benchmark(models="linear", trials=2, **options).trials
    borrowed = trials[trials.note == BASELINE]
    assert set(trials.model[trials.note != BASELINE]) == {"linear"}
    expected = original.trials.query("config < 2")
    assert borrowed[SCORES].to_numpy().tolist() == expected[SCORES].to_numpy().tolist()

    trials = tabduel.benchmark(models="xgboost", trials=4, **options).trials
    assert set(trials.query("model == 'xgboost' and note == ''").config) == {3}
    caveats = json.loads((tmp_path / "summary.json").read_text())["caveats"]
    assert "Fewer than 4 trials were given to linear." in caveats


def test_a_searched_model_is_never_set_against_a_shorter_search(shipped, tmp_path, monkeypatch):
    table = pd.read_parquet(baselines.FILE).query("task == 'clf_cat/one' or config == 0")
    table.to_parquet(file := tmp_path / "uneven.parquet")
    monkeypatch.setattr(baselines, "FILE", file)
    options = {"data_dir": shipped[0], "out": tmp_path / "run", "models": "linear", **QUICK}

    def depths(**more):
        trials = tabduel.benchmark(**options | more).trials.query("model == 'xgboost'")
        return trials.groupby("task", observed=True).config.nunique().to_dict()

    with pytest.raises(InputError, match="`trials=3` or fewer"):
        depths(baselines=True, trials=4)
    with pytest.raises(InputError, match="needs `trials`"):
        depths(baselines=True, time="1m")
    assert not options["out"].exists()

    assert depths(baselines=True, trials=1) == {"clf_cat/one": 1, "clf_cat/two": 1}
    assert depths(baselines=True, trials=2) == {"clf_cat/one": 2}
    assert depths(baselines=True, trials=1) == {"clf_cat/one": 2}
    with pytest.raises(InputError, match="needs `trials`"):
        depths(time="1m")
    assert depths(trials=3) == {}
    assert depths(baselines=True, trials=3, models="xgboost") == {
        "clf_cat/one": 3,
        "clf_cat/two": 3,
    }


def test_other_rows_get_no_baselines_and_the_report_says_so(shipped, tmp_path):
    (data := tmp_path / "data").mkdir()
    changed = pd.read_csv(shipped[0] / "two.csv")
    changed.loc[0, "age"] += 1
    changed.to_csv(data / "two.csv", index=False)
    options = {"data_dir": data, "out": tmp_path / "run", "trials": 1, "baselines": True, **QUICK}
    with pytest.raises(InputError, match="these tasks' rows and splits"):
        tabduel.benchmark(**options)
    with pytest.raises(InputError, match="seed"):
        tabduel.benchmark(**options | {"data_dir": shipped[0], "seed": 1})
    assert not options["out"].exists()

    (data / "one.csv").write_bytes((shipped[0] / "one.csv").read_bytes())
    run = tabduel.benchmark(**options)
    assert set(zip(run.trials.task, run.trials.note, strict=True)) == {("clf_cat/one", BASELINE)}
    caveats = json.loads((run.path / "summary.json").read_text())["caveats"]
    assert "No baselines match the rows, splits and trials of clf_cat/two." in caveats


def test_the_shipped_ones_are_what_a_fit_gives_today(shared_data, tmp_path):
    assert baselines.FILE.stat().st_size < 2e6
    options = {"data_dir": shared_data / "suite", "tasks": "clf_num/california", "trials": 1}
    options |= {"jobs": 1, "progress": False}
    stored = tabduel.benchmark(out=tmp_path / "a", baselines=True, **options).trials
    fitted = tabduel.benchmark(out=tmp_path / "b", models="xgboost", **options).trials
    assert {"xgboost", "random-forest", "mlp", "resnet", "terrace"} <= set(stored.model)
    assert stored.query("model == 'xgboost'").test.item() == pytest.approx(fitted.test.item(), 0.01)


def test_draws_made_on_another_processor_are_all_taken(shared_data, tmp_path):
    options = {"data_dir": shared_data / "raw", "tasks": "shrutime", "trials": 30, **QUICK}
    run = tabduel.benchmark(suite="shwartz-ziv", out=tmp_path, baselines=True, **options)
    assert len(run.trials) == 5 * 30 * 3
