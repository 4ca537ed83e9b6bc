"""Thresholds, and the costs and gains that a comparison quotes."""

import numpy as np
import pytest
from fakes import store_with, task_for

from tabduel import InputError
from tabduel.analysis.comparison import Comparison
from tabduel.decisions.costs import Costs, cheapest_threshold

ROWS, COSTS = 10_000, Costs(1, 9)
RANDOM = np.random.default_rng(0)
CHANCE = RANDOM.beta(1, 6, ROWS)
TARGET = (RANDOM.random(ROWS) < CHANCE).astype(int)


def threshold(probability, target=TARGET):
    return cheapest_threshold(
        COSTS, target, probability, np.ones(len(target)), np.arange(len(target))
    )


def giving(probability):
    return lambda fold, rows: np.column_stack([1 - probability[rows], probability[rows]])


def decision(folder, costs, trees=CHANCE):
    contestants = {
        ("t", "trees", 0, 1): giving(trees),
        ("n", "networks", 0, 1): giving(np.full(ROWS, 1 / 7)),
    }
    with store_with(folder, task_for(TARGET, (0, 1)), "log_loss", contestants) as store:
        store.update(costs=costs)
        return Comparison.of(store.results()).decision


def test_calibrated_probabilities_keep_break_even_and_others_are_corrected():
    assert threshold(CHANCE) == 0.1
    assert threshold(CHANCE**0.5) == pytest.approx(0.1**0.5, abs=0.04)
    assert threshold(np.linspace(0.1, 0.2, 9), np.zeros(9, int)) == 0.1  # too few rows to tell


@pytest.mark.parametrize("given", ["5", "5,75,1", "5,x", "-1,2", "0,1", "nan,1", (1, np.inf), 5])
def test_bad_costs_are_refused(given):
    with pytest.raises(InputError, match="two numbers above 0"):
        Costs.parse(given)


def test_costs_per_row_are_those_of_the_labels(tmp_path):
    found = decision(tmp_path, COSTS)
    cost, treated = found.cost_per_row, CHANCE >= 0.1
    expected = ((treated & (TARGET == 0)).sum() + 9 * (~treated & (TARGET == 1)).sum()) / ROWS
    assert cost.families["trees"] == pytest.approx(expected, rel=0.01)
    assert (cost.everyone, cost.no_one) == pytest.approx((1 - TARGET.mean(), 9 * TARGET.mean()))
    assert cost.families["networks"] == pytest.approx(cost.everyone)
    assert cost.trees_lead.interval[0] > 0
    assert cost.saving.difference == pytest.approx(cost.everyone - cost.ensemble)
    assert found.likelier_is_poor


def test_gains_by_decile_without_costs(tmp_path):
    found = decision(tmp_path, None)
    assert (found.threshold, found.cost_per_row, found.likelier_is_poor) == (0.5, None, True)
    by_decile = TARGET[np.argsort(-CHANCE)].reshape(10, -1)
    caught = by_decile.sum(axis=1).cumsum() / TARGET.sum()
    np.testing.assert_allclose([each.positives for each in found.gains], caught, atol=0.01)
    np.testing.assert_allclose(
        [each.rate for each in found.gains], by_decile.mean(axis=1), atol=0.01
    )
