import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tabduel.analysis.benchmark.across import RankTest, deterioration_elsewhere, tuning_cost

DATASETS = (
    "rossmann forest-cover higgs gas-concentrations eye-movements gesture-phase year-prediction "
    "microsoft epsilon shrutime blastchar"
)
# The losses that Shwartz-Ziv and Armon report for 11 datasets: five models, then three ensembles.
PUBLISHED = pd.DataFrame(
    [
        [490.18, 488.59, 503.83, 485.12, 493.81, 488.57, 489.94, 485.33],
        [3.13, 4.15, 3.96, 3.01, 3.51, 3.19, 3.52, 2.99],
        [21.62, 21.19, 23.68, 21.14, 22.33, 22.46, 22.41, 22.34],
        [2.18, 2.17, 1.44, 1.92, 1.79, 2.36, 1.98, 1.69],
        [56.07, 68.35, 68.38, 67.13, 67.90, 58.72, 69.28, 59.43],
        [80.64, 92.12, 86.98, 96.42, 97.89, 89.45, 93.50, 78.93],
        [77.98, 76.39, 81.21, 83.19, 78.94, 78.01, 78.99, 76.19],
        [55.43, 55.72, 56.83, 56.04, 55.97, 55.46, 55.59, 55.38],
        [11.12, 10.39, 12.23, 11.92, 11.08, 11.07, 10.95, 11.18],
        [13.82, 14.61, 16.80, 14.94, 15.31, 13.61, 14.69, 13.10],
        [20.39, 21.40, 27.91, 23.72, 24.68, 21.18, 24.25, 20.18],
    ],
    index=[f"shwartz-ziv/{name}" for name in DATASETS.split()],
    columns=["xgboost", "node", "dnf-net", "tabnet", "cnn-1d", "simple", "deep", "all"],
)


def test_friedman_on_the_published_table():
    test = RankTest.of(PUBLISHED)
    assert (round(test.statistic, 3), round(test.p_value, 5)) == (24.788, 0.00083)
    assert test.critical_difference == pytest.approx(3.031 * (8 * 9 / 66) ** 0.5, abs=1e-3)
    assert min(test.pairs, key=test.pairs.get) == ("all", "dnf-net")
    gap = (test.ranks["dnf-net"] - test.ranks["all"]) / (8 * 9 / 66) ** 0.5
    assert test.pairs["all", "dnf-net"] == pytest.approx(28 * 2 * stats.norm.sf(gap))


def test_friedman_with_ties_equals_scipy():
    losses = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (9, 4)))
    assert RankTest.of(losses).p_value == pytest.approx(
        stats.friedmanchisquare(*losses.T.values)[1]
    )


def test_deterioration_on_the_datasets_outside_each_models_own_paper():
    row = deterioration_elsewhere(PUBLISHED)
    assert np.round(row, 2).tolist() == [6.29, 17.17, 17.03, 16.15, 12.80, 9.25, 12.76, 3.21]


def test_tuning_cost():
    runs = pd.DataFrame({"validation_loss": [0.5, 0.3, 0.201, 0.2], "seconds": [1, 2, 3, 4]})
    cost = tuning_cost(runs.assign(model="m", task="t", config=runs.index))
    assert cost.loc["m"].tolist() == [3, 6]
