"""Members whose errors are known, so that the fewest that will do are known too."""

import numpy as np
import pytest
from fakes import store_with, task_for

from tabduel.analysis.compact import fewest_members
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.store.records import Candidate

TARGET, ERROR, OTHER_ERROR = np.random.default_rng(0).normal(size=(3, 2000))
NETWORK, TREE = Candidate("network", 0), Candidate("tree", 0)


@pytest.mark.parametrize(
    ("tree_error", "whole", "heavy", "expected"),
    [
        (1.005 * ERROR, {NETWORK: 1}, [], {TREE}),  # near enough, and needs no PyTorch
        (1.005 * ERROR, {NETWORK: 1}, [TREE], {NETWORK}),
        (1.05 * ERROR, {NETWORK: 1}, [], {NETWORK}),
        (OTHER_ERROR, {NETWORK: 0.5, TREE: 0.5}, [], {NETWORK, TREE}),  # either alone is 41% worse
    ],
)
def test_the_fewest_members_within_one_percent(tmp_path, tree_error, whole, heavy, expected):
    contestants = {
        ("network", "networks", 0, 1): lambda _, rows: (TARGET + ERROR)[rows],
        ("tree", "trees", 0, 1): lambda _, rows: (TARGET + tree_error)[rows],
    }
    light = [each for each in (NETWORK, TREE) if each not in heavy]
    with store_with(tmp_path, task_for(TARGET), "rmse", contestants) as store:
        assert set(fewest_members(Scoreboard(store.results()), whole, light, heavy)) == expected
