from itertools import permutations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tabduel.analysis.curves import best_so_far, expected_best


def test_the_curve_follows_validation_keeps_the_earlier_of_a_tie_and_can_fall():
    curve = best_so_far(np.array([3.0, 2, 2, 5, 1]), np.array([0.5, 0.7, 0.9, 1.0, 0.6]))
    assert curve.tolist() == [0.5, 0.7, 0.7, 0.7, 0.6]


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(-5, 5)), min_size=1, max_size=7))
def test_the_closed_form_equals_the_mean_over_all_orders(trials):
    def curve(order):
        return [min(order[: n + 1], key=lambda trial: trial[0])[1] for n in range(len(order))]

    brute_force = np.mean([curve([trials[0], *rest]) for rest in permutations(trials[1:])], axis=0)
    loss, test = np.array(trials, float).T
    np.testing.assert_allclose(expected_best(loss, test), brute_force, atol=1e-9)


def test_the_expected_maximum_of_uniform_ranks():
    ranks = np.arange(400.0)  # the default is the worst
    draws = np.arange(400)
    np.testing.assert_allclose(expected_best(-ranks, ranks), 400 * draws / (draws + 1), atol=1e-7)
