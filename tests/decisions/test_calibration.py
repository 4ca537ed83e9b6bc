"""Temperature scaling undoes a planted temperature, and leaves sound probabilities alone."""

import numpy as np
import pytest
from fakes import store_with, task_for

from tabduel.analysis.ensemble import blended, calibration
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.decisions.calibration import best_power, sharpened
from tabduel.store.records import Candidate


def drawn(rows, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.dirichlet([0.7] * 3, rows)
    return (rng.random((rows, 1)) > truth.cumsum(axis=1)).sum(axis=1), truth


@pytest.mark.parametrize("power", [0.7, 1.5])
def test_a_planted_temperature_is_undone(power):
    target, truth = drawn(20_000)
    assert best_power(target, sharpened(truth, 1 / power), None) == pytest.approx(power, rel=0.04)


def test_calibrated_probabilities_are_seldom_touched():
    assert np.mean([best_power(*drawn(300, seed), None) != 1 for seed in range(200)]) < 0.09


def test_only_the_rows_with_weight_count():
    target, truth = drawn(20_000)
    timid = np.arange(20_000) % 2 == 0
    stated = np.where(timid[:, None], sharpened(truth, 0.6), truth)
    assert best_power(target, stated, timid + 1e-9) == pytest.approx(1 / 0.6, rel=0.05)


def test_a_class_that_training_lacked_keeps_its_zero_and_moves_nothing():
    target, truth = drawn(3000)
    padded, target[:5] = np.column_stack([truth, np.zeros(3000)]), 3
    assert best_power(target, padded, None) == 1
    assert not sharpened(padded, 0.8)[:, 3].any()


def test_a_blend_is_calibrated_on_validation_rows_and_a_lone_model_is_not(tmp_path):
    target, truth = drawn(10_000)
    task, timid = task_for(target, (0, 1, 2)), sharpened(truth, 0.6)

    def predict(fold, rows):  # on test rows it is sound, which no fold may come to know
        return timid[rows] if rows is task.split.folds[fold].validation else truth[rows]

    store = store_with(tmp_path, task, "log_loss", {("a", "trees", n, 1): predict for n in (0, 1)})
    board, pair = Scoreboard(store.results()), {Candidate("a", n): 0.5 for n in (0, 1)}
    tested = truth[task.split.folds[0].test]
    np.testing.assert_allclose(
        blended(board, pair, 0, "test"), sharpened(tested, 1 / 0.6), atol=0.05
    )
    np.testing.assert_allclose(blended(board, {Candidate("a", 0): 1}, 0, "test"), tested, atol=1e-6)
    assert calibration(board, pair, board.folds, "test") == 1
