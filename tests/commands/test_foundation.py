"""A foundation model end to end, on a small checkpoint of random weights."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from fakes import churn

import tabduel
from tabduel.models.foundation import tabicl
from tabduel.models.foundation.checkpoints import FOLDER

QUICK = {"trials": 1, "jobs": 1, "progress": False}
SMALL = {"embed_dim": 8, "col_num_inds": 4, "row_num_cls": 1, "zero_init": False}
SMALL |= {f"{part}_num_blocks": 1 for part in ("col", "row", "icl")}
SMALL |= {f"{part}_nhead": 1 for part in ("col", "row", "icl")}


def write_checkpoints(folder, seed=0):
    network = pytest.importorskip("tabicl._model.tabicl").TabICL
    for kind, classes in (("classifier", 10), ("regressor", 0)):
        torch.manual_seed(seed)
        config = SMALL | {"max_classes": classes}
        saved = {"config": config, "state_dict": network(**config).state_dict()}
        torch.save(saved, folder / f"tabicl-{kind}-v2-20260212.ckpt")


@pytest.fixture
def weights(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("weights")
    write_checkpoints(folder)
    monkeypatch.setenv(FOLDER, str(folder))
    return folder


def test_it_stands_beside_the_duel_and_stays_out_of_a_model_file(tmp_path, weights):
    frame, out = churn(), tmp_path / "run"
    run = tabduel.compare(frame, "churn", out=out, models="lightgbm,mlp,tabicl", **QUICK)
    summary = json.loads((out / "summary.json").read_text())
    standing, sides = summary["other_families"]["foundation"], run.verdict.sides
    assert set(sides) == {"trees", "networks"}
    assert standing["against"] == min(sides, key=lambda family: sides[family].score)
    lead = sides[standing["against"]].score - standing["score"]
    assert standing["difference"] == pytest.approx(lead)
    assert standing["outcome"] == "behind"  # its weights are random
    assert "Foundation models had" in (out / "report.html").read_text()

    together = run.predict(frame[:6], model="foundation").p_yes
    assert together.std() > 0
    np.testing.assert_allclose(
        run.predict(frame[3:4], model="tabicl").p_yes, together[3], atol=1e-4
    )
    assert not any("tabicl" in each for each in run.export(tmp_path / "a.tabduel").weights)
    assert run.export(tmp_path / "b.tabduel", model="tabicl").holding_rows == ["tabicl"]

    write_checkpoints(weights, seed=1)
    with pytest.raises(tabduel.InputError, match="not the checkpoint"):
        run.predict(frame[:6], model="tabicl")
    with pytest.raises(tabduel.InputError, match="checkpoint of tabicl has changed"):
        tabduel.compare(frame, "churn", out=out, models="tabicl", **QUICK)


def test_a_regression(tmp_path, weights):
    run = tabduel.compare(churn(), "age", out=tmp_path, models="tabicl", metric="mae", **QUICK)
    assert set(run.trials.status) == {"ok"}
    assert np.isfinite(run.model.predict(churn(5))).all()


def test_what_is_missing_is_named_before_a_run_is_begun(tmp_path, weights, monkeypatch):
    def compare():
        tabduel.compare(churn(), "churn", out=tmp_path / "run", models="linear,tabicl", **QUICK)

    def offline(*_):
        raise ConnectionError

    monkeypatch.setenv(FOLDER, str(tmp_path))
    with pytest.raises(tabduel.InputError, match=r"weights of tabicl are not at .*classifier"):
        compare()
    monkeypatch.delenv(FOLDER)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(tabduel.InputError, match=f"could not be downloaded.*{FOLDER}"):
        compare()
    monkeypatch.setitem(sys.modules, "tabicl", None)
    with pytest.raises(tabduel.InputError, match="foundation extra"):
        compare()
    assert not (tmp_path / "run").exists()


def test_too_large_a_table_is_declined_and_nothing_is_fetched(tmp_path, monkeypatch):
    monkeypatch.setattr(tabicl, "MOST_ROWS", 1000)
    monkeypatch.setattr(tabicl, "MODEL", replace(tabicl.MODEL, pretrained=pytest.fail))
    tabduel.compare(churn(), "churn", out=tmp_path, models="linear,tabicl", **QUICK)
    assert json.loads((tmp_path / "summary.json").read_text())["caveats"] == [
        "tabicl did not compete, as it takes up to 1,000 rows, and this table has 2,000."
    ]
