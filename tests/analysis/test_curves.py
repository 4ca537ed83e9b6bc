from itertools import permutations

import numpy as np
import pytest
from fakes import store_with, task_for
from hypothesis import given
from hypothesis import strategies as st

from tabduel.analysis.curves import best_so_far, expected_best, search_curve
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.store.state import Setup


def test_the_curve_follows_validation_keeps_the_earlier_of_a_tie_and_can_fall():
    curve = best_so_far(np.array([3.0, 2, 2, 5, 1]), np.array([0.5, 0.7, 0.9, 1.0, 0.6]))
    assert curve.tolist() == [0.5, 0.7, 0.7, 0.7, 0.6]


TRIAL = st.tuples(st.integers(0, 3), st.floats(-5, 5))


@given(st.lists(TRIAL, min_size=1, max_size=4), st.lists(TRIAL, max_size=5))
def test_the_closed_form_equals_the_mean_over_all_orders_of_the_draws(planned, drawn):
    def curve(order):
        return [min(order[: n + 1], key=lambda trial: trial[0])[1] for n in range(len(order))]

    brute_force = np.mean([curve([*planned, *rest]) for rest in permutations(drawn)], axis=0)
    loss, test = np.array(planned + drawn, float).T
    np.testing.assert_allclose(expected_best(loss, test, len(planned)), brute_force, atol=1e-9)


def test_a_portfolio_keeps_its_order_and_its_seconds(tmp_path):
    errors, seconds = (3.0, 4.0, 2.0, 1.0, 5.0), (1, 2, 3, 10, 20)
    contestants = {
        ("m", "trees", config, each): lambda _, rows, error=error: np.full(len(rows), error)
        for config, (error, each) in enumerate(zip(errors, seconds, strict=True))
    }
    task = task_for(np.zeros(50))
    with store_with(tmp_path, task, "rmse", contestants) as store:
        store.update(setup=Setup(portfolio=(("m", {}), ("other", {}), ("m", {}), ("m", {}))))
        curve = search_curve(Scoreboard(store.results()), "m")
    assert curve.score.tolist() == pytest.approx([3, 3, 2, 1.5, 1])
    assert (curve.seconds / 5).tolist() == pytest.approx([1, 3, 6, 21, 36])


def test_the_expected_maximum_of_uniform_ranks():
    ranks = np.arange(400.0)  # the default is the worst
    draws = np.arange(400)
    np.testing.assert_allclose(expected_best(-ranks, ranks), 400 * draws / (draws + 1), atol=1e-7)
