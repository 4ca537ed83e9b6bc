import numpy as np
import pytest
from fakes import task_for

from tabduel.analysis.blends import blends, line_ups, subset_curves
from tabduel.metrics import METRICS
from tabduel.store.records import Predictions


def members_from(task, **predicted):
    folds = task.split.folds
    return {
        model: [Predictions(rows[fold.validation], rows[fold.test]) for fold in folds]
        for model, rows in predicted.items()
    }


def test_line_ups():
    families = {"a": "networks", "b": "networks", "xgboost": "trees"}
    assert line_ups(families) == {
        "networks": ["a", "b"],
        "networks + xgboost": ["a", "b", "xgboost"],
    }
    more = line_ups(families | {"svm": "baseline", "catboost": "trees"})
    assert (more["classical"], len(more["all models"])) == (["xgboost", "svm", "catboost"], 5)
    assert line_ups({"xgboost": "trees"}) == {}


def test_weights_are_inverse_validation_losses():
    task = task_for(np.arange(50.0))
    members = members_from(task, a=task.table.target + 1, b=task.table.target - 3)
    weighted, uniform = blends(task, METRICS["rmse"], members, dict.fromkeys("ab", "networks"))
    assert weighted.weights == pytest.approx({"a": 0.75, "b": 0.25})
    assert (weighted.score, uniform.score) == pytest.approx((0, 1))


def test_test_rows_do_not_move_the_weights():
    task = task_for(np.zeros(50))
    members = {
        "a": [Predictions(np.ones(10), np.full(10, 100.0))] * 5,
        "b": [Predictions(np.ones(10), np.zeros(10))] * 5,
    }
    weighted, _ = blends(task, METRICS["rmse"], members, dict.fromkeys("ab", "networks"))
    assert weighted.score == 50


def test_subsets_on_planted_experts():
    """Each expert is sure and right on its own half of the rows, and guesses on the other."""
    task = task_for(np.ones(100, int), classes=("no", "yes"))
    even = np.arange(100) % 2 == 0
    experts = {"a": np.where(even, 0.9, 0.5), "b": np.where(even, 0.5, 0.8)}
    members = members_from(task, **{m: np.column_stack([1 - p, p]) for m, p in experts.items()})
    score = subset_curves(task, METRICS["log_loss"], members).set_index(["order", "size"]).score

    def loss(*probabilities):
        return pytest.approx(-np.log(probabilities).mean())

    assert score["validation loss", 1] == loss(0.9, 0.5)
    assert score["per-row uncertainty", 1] == loss(0.9, 0.8)
    assert score["random", 1] == loss(0.9, 0.5, 0.5, 0.8)
    assert score[:, 2].tolist() == [loss(0.7, 0.65)] * 3
