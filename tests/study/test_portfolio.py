"""The shipped portfolio, and how a run holds on to it."""

import json

import numpy as np
import pytest
from fakes import churn

import tabduel
from tabduel.models.base import Size
from tabduel.models.registry import GROUPS, get_model
from tabduel.study import portfolio
from tabduel.study.portfolio import SIZES, Portfolio

QUICK = {"jobs": 1, "progress": False}


@pytest.mark.parametrize("size", SIZES)
def test_every_default_contestant_has_distinct_entries_that_its_model_accepts(size):
    learnt = Portfolio.learnt("compact", size)
    names = {name for name, _ in learnt.entries}
    assert names >= set(GROUPS["default"]) - {"linear"}
    assert np.mean([learnt.share(name) for name in names]) == pytest.approx(1)
    for model in map(get_model, names):
        planned = learnt.configurations(model.name, model.space("compact"))
        assert len({json.dumps(model.with_defaults(each)) for each in planned}) == len(planned)
        assert all(model.cost(each, Size(1000, 10, 1)) > 0 for each in planned)
    assert not Portfolio.learnt("paper", size).entries


def test_a_run_keeps_the_portfolio_that_it_began_with(tmp_path, monkeypatch):
    def penalties(trials, entries):
        monkeypatch.setattr(portfolio, "_learnt", lambda: {"small": entries})
        run = tabduel.compare(
            churn(), "churn", out=tmp_path, models="linear", trials=trials, **QUICK
        )
        return [json.loads(each)["penalty"] for each in run.trials.query("fold == 0").params]

    assert penalties(1, [("linear", {"penalty": 7}), ("linear", {"penalty": 8})]) == [7]
    *planned, drawn = penalties(3, [("linear", {"penalty": 9})] * 3)
    assert planned == [7, 8]
    assert drawn not in (7, 8, 9)
