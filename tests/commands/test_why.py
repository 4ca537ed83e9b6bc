"""`why` on tables whose structure is planted."""

import io
import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

import tabduel
from tabduel.analysis.why.answer import Sample
from tabduel.reporting.terminal import print_why
from tabduel.store.state import ProbeDesign, ProbePlan
from tabduel.store.store import Store
from tabduel.study.shipping import SavedModels
from tabduel.study.surfaces import decision_surfaces

QUICK = {"trials": 1, "jobs": 1, "progress": False}
MODELS = "lightgbm,plugins:Perceptron"


def planted(kind, rows=2000):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 8 if kind == "half noise" else 4))
    smooth = 0.75 * X[:, :4].sum(axis=1) + np.tanh(X[:, :4] @ [1, -1, 1, -1])
    signal = {"steps": np.sign(np.sin(3 * X)).sum(axis=1), "random": 0}.get(kind, smooth)
    return pd.DataFrame(X).add_prefix("x").assign(y=signal + rng.normal(0, 0.5, rows))


@pytest.mark.parametrize(
    ("kind", "properties", "dispensable"),
    [
        ("steps", ["axes", "irregular"], set()),
        ("smooth and rotated", ["oblique"], set()),
        ("half noise", ["uninformative", "oblique"], {"x4", "x5", "x6", "x7"}),
        ("random", [], set()),
    ],
)
def test_it_names_the_planted_property_and_no_other(tmp_path, kind, properties, dispensable):
    run = tabduel.compare(planted(kind), "y", out=tmp_path, models=MODELS, **QUICK)
    verdict = run.verdict
    assert run.why(**QUICK).verdict == verdict
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["why"]["properties"] == properties
    assert set(summary["why"]["dispensable_columns"]) <= dispensable
    assert ("nothing to explain" in summary["why"]["text"]) == (kind == "random")
    for name, count in {"smoothing": 4, "removal": 5, "addition": 3, "rotation": 2}.items():
        probe = summary["probes"][name]
        assert np.array(list(probe["scores"].values()), float).shape == (2, count)
    assert "What the models have learnt" in (tmp_path / "report.html").read_text()

    assert not summary["why"]["unfinished"]
    assert summary["why"]["sample"] is None
    console = Console(file=io.StringIO(), width=1000)
    sampled = replace(run.result, why=replace(run.answer, sample=Sample(1000, 2000)))
    print_why(sampled, tmp_path, console)
    first, second, *rest = console.file.getvalue().splitlines()
    assert first == f"Why: {summary['why']['text']}"
    assert "1,000 of the table's 2,000 rows" in second
    assert not any("The model to ship" in line for line in rest)
    narrow, weak = Console(file=io.StringIO(), width=20), ["a_long_column", "another_one"]
    print_why(replace(run.result, why=replace(run.answer, dispensable=weak)), tmp_path, narrow)
    assert "--drop a_long_column,another_one" in narrow.file.getvalue()
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as db, db:  # as if time had run out
        db.execute("DELETE FROM fits WHERE view LIKE 'only-weakest-%'")
    answer = tabduel.report(tmp_path).answer
    assert answer.unfinished == ["removed_only"]
    assert answer.properties == [name for name in properties if name == "irregular"]
    assert ("incomplete" in (tmp_path / "report.html").read_text()) == (kind != "random")


def test_it_draws_the_columns_that_explain_ranks_highest(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["strong", "weak"])
    frame["plan"] = rng.choice(["basic", "plus"], 2000)
    frame["y"] = 5 * (frame.plan == "plus") + frame.strong + frame.weak / 5
    run = tabduel.compare(frame, "y", out=tmp_path, models="linear", **QUICK)
    misranked = ProbeDesign([["weak", "strong", "plan"]], None, False, {}, {})
    plan = ProbePlan({run.result.task.name: misranked}, ["linear"])

    def drawn():
        with Store(tmp_path) as store:
            return decision_surfaces(SavedModels(store), plan)

    surfaces = drawn()
    assert surfaces.columns == ["plan", "strong"] == run.explain().result.importance.ranked()[:2]
    assert surfaces.grid[0] == ["basic", "plus"]
    assert np.diff(surfaces.values["linear"], axis=0) == pytest.approx(5, abs=0.1)
    assert drawn() == surfaces


def test_on_a_benchmark_rotation_costs_trees_alone(tmp_path):
    (data := tmp_path / "data").mkdir()
    for number in range(2):  # large enough for one fold each
        X = np.random.default_rng(number).normal(size=(20_000, 2))
        table = pd.DataFrame(X).add_prefix("x").assign(y=np.sign(X).sum(axis=1) + X[:, 0] / 10)
        table.to_parquet(data / f"t{number}.parquet")
    options = {"models": "xgboost,linear", **QUICK}
    run = tabduel.benchmark(data_dir=data, out=tmp_path / "run", **options).why(**options)
    rotation = run.answer.probes["rotation"]
    assert rotation.costs["xgboost"][1].value > 0.002
    assert rotation.costs["linear"][1].value == pytest.approx(0, abs=1e-4)
    normalised = run.answer.normalised.set_index(["probe", "level", "model"])["mean"]
    assert normalised["rotation", 0, "xgboost"] == 1 > normalised["rotation", 1, "xgboost"]
    assert run.answer.probes["rotation_after_removal"].skipped
    assert (run.path / "figures" / "probes.pdf").is_file()
    assert not run.answer.outdated
    run = tabduel.benchmark(data_dir=data, out=run.path, models="hist-gradient-boosting", **QUICK)
    assert run.answer.outdated
    assert "hist-gradient-boosting" in run.why(**QUICK).answer.families


def test_one_family_few_folds_and_an_extension(tmp_path):
    frame = pd.DataFrame(
        {"x": np.random.default_rng(0).normal(size=400), "year": np.arange(400) // 100}
    )
    frame["y"] = np.sign(frame.x) * (1 + frame.year) ** 3 + frame.x
    options = {"out": tmp_path, "models": "lightgbm", "order_by": "year", **QUICK}
    run = tabduel.compare(frame, "y", **options).why(**QUICK)
    assert run.answer.skill == "unclear"
    assert "etworks" not in json.loads((tmp_path / "summary.json").read_text())["why"]["text"]
    with pytest.raises(tabduel.InputError, match="larger `time`"):
        run.why(time="1s", models="xgboost")
    extended = tabduel.compare(frame, "y", **options | {"trials": 6})
    assert extended.answer.outdated
    assert not extended.why(**QUICK).answer.outdated


def test_a_new_champion_is_noticed_and_no_model_is_retuned_further_than_another(tmp_path):
    frame = planted("steps", rows=400).assign(year=np.arange(400) // 100)
    options = {"out": tmp_path, "order_by": "year", "drop": ["x2", "x3", "year"], **QUICK}
    run = tabduel.compare(frame, "y", models="lightgbm", **options)
    assert run.why(**QUICK | {"trials": 2}).answer.retuned
    run = tabduel.compare(frame, "y", models=MODELS, **options)
    assert run.answer.outdated
    answer = run.why(**QUICK).answer
    assert not answer.outdated
    assert not answer.retuned
