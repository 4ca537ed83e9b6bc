import json

import numpy as np
import pandas as pd
import pytest

from tabduel.analysis.benchmark import curves
from tabduel.analysis.benchmark.importance import hyperparameter_importance
from tabduel.papers.grinsztajn.scores import normalise


def test_normalisation():
    scores = pd.Series(np.arange(11.0))
    assert normalise(scores, classification=True)[[0, 1, 10]].tolist() == [-1 / 9, 0, 1]
    assert normalise(scores, classification=False)[[0, 5, 6, 10]].tolist() == [0, 0, 0.2, 1]
    assert normalise(pd.Series([1.0, 1, 1, 0]), classification=False).tolist() == [1, 1, 1, 0]


def runs(task, model, scores, seconds=1.0):
    columns = {"validation_loss": -np.array(scores), "score": scores, "config": range(len(scores))}
    return pd.DataFrame(
        {"task": task, "model": model, "seconds": seconds, "random": True, **columns}
    )


def test_a_task_is_cut_at_its_least_searched_model_and_carried_on():
    table = pd.concat(
        [
            runs("s/a", "long", [0.0, 1, 1, 1]),
            runs("s/a", "short", [0.0, 1]),
            runs("s/a", "unsearched", [0.5]),
            runs("s/b", "long", [0.0, 0, 0, 3]),
        ]
    )
    found = curves.searches(table)
    curve = curves.by_iteration(found["long"], np.random.default_rng(0))
    assert curve.exact.tolist() == pytest.approx([0, 1, 1.5, 2])
    assert (curve["min"] <= curve["mean"]).all()
    assert curve.loc[1, ["min", "max", "low", "high"]].tolist() == pytest.approx([0.5, 2, 1, 1])
    assert found["unsearched"]["s/a"].exact(2).tolist() == [0.5, 0.5]


def test_many_shuffles_approach_the_exact_curve():
    rng = np.random.default_rng(0)
    search = curves.Search(rng.integers(0, 8, 30) * 1.0, rng.random(30), np.ones(30), 30)
    shuffled = search.shuffled(rng, 30, shuffles=20_000)
    np.testing.assert_allclose(shuffled.mean(axis=0), search.exact(30), atol=0.01)


def test_a_time_point_needs_every_task():
    table = pd.concat(
        [runs("s/a", "m", [0.0, 1], seconds=1), runs("s/b", "m", [0.0, 1], seconds=9)]
    )
    curve = curves.by_time(curves.searches(table)["m"], np.random.default_rng(0))
    assert curve[["bin", "seconds", "mean"]].to_numpy().tolist() == [[10, 5.5, 0.5], [20, 10, 1]]


def test_the_bootstrap_matches_the_normal_interval_and_counts_a_dataset_once():
    values = np.random.default_rng(0).normal(size=200)
    names = [str(n) for n in range(200)]
    low, high = curves.bootstrap_interval(values, names)
    assert high - low == pytest.approx(2 * 1.96 * values.std() / 200**0.5, rel=0.1)
    np.testing.assert_allclose(
        curves.bootstrap_interval(np.tile(values, 2), names * 2), [low, high]
    )


def test_importance_finds_the_planted_parameters():
    rng = np.random.default_rng(0)
    rate, depth = 10 ** rng.uniform(-4, 0, 200), rng.choice([None, 2, 3], 200)
    params = [
        {"rate": r, "depth": d, "idle": rng.random(), "fixed": 1}
        for r, d in zip(rate, depth, strict=True)
    ]
    scores = np.log10(rate) - np.equal(depth, None)
    table = hyperparameter_importance(
        runs("s/a", "m", scores).assign(params=list(map(json.dumps, params)))
    )
    assert table.parameter[:2].tolist() == ["rate", "depth=None"]
    assert table.coefficient[0] > 0 > table.coefficient[1]
    assert "fixed" not in set(table.parameter)
