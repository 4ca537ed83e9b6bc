"""The verdict over datasets, where each task has one run of each family."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tabduel.analysis.benchmark.runs import with_normalised
from tabduel.analysis.benchmark.verdict import verdict_over_tasks
from tabduel.papers import GRINSZTAJN


def outcome(trees_ahead):
    rows = [
        (f"clf_num/t{number}", family, family, 0.8 + 1e-4 * (ahead == (family == "trees")))
        for number, ahead in enumerate(trees_ahead)
        for family in ("trees", "networks")
    ]
    runs = pd.DataFrame(rows, columns=["task", "model", "family", "test"])
    runs = runs.assign(validation_loss=0.2, seconds=1.0, folds=1, truncated=False)
    return verdict_over_tasks(
        with_normalised(runs.assign(classification=True), GRINSZTAJN.scoring)
    ).outcome


@pytest.mark.parametrize("datasets", [2, 3, 5, 6, 9])
def test_equal_families_get_a_winner_in_at_most_one_run_of_twenty(datasets):
    wins = np.arange(datasets + 1)
    named = [outcome(np.arange(datasets) < each) in ("trees", "networks") for each in wins]
    assert stats.binom(datasets, 0.5).pmf(wins) @ named <= 0.05


def test_a_sweep_of_six_names_its_winner():
    assert (outcome([True] * 6), outcome([False] * 6)) == ("trees", "networks")
