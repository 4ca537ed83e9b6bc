"""Syn1 to Syn6 against figures computed separately from two million draws."""

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from tabduel.errors import InputError
from tabduel.tables.synthetic import synthetic


@pytest.mark.parametrize(
    ("name", "auc", "loss", "positive", "below", "above"),
    [
        ("syn1", 0.699, 0.620, 0.500, [1, 2], [1, 2]),
        ("syn2", 0.900, 0.391, 0.557, [3, 4, 5, 6], [3, 4, 5, 6]),
        ("syn3", 0.906, 0.385, 0.521, [7, 8, 9, 10], [7, 8, 9, 10]),
        ("syn4", 0.821, 0.505, 0.528, [1, 2, 11], [3, 4, 5, 6, 11]),
        ("syn5", 0.823, 0.503, 0.510, [1, 2, 11], [7, 8, 9, 10, 11]),
        ("syn6", 0.903, 0.388, 0.539, [3, 4, 5, 6, 11], [7, 8, 9, 10, 11]),
    ],
)
def test_best_possible_scores_and_true_features(name, auc, loss, positive, below, above):
    table = synthetic(name, rows=100_000)
    assert roc_auc_score(table.target, table.probability) == pytest.approx(auc, abs=0.005)
    assert log_loss(table.target, table.probability) == pytest.approx(loss, abs=0.005)
    assert table.target.mean() == pytest.approx(positive, abs=0.005)
    numbers, negative = np.arange(1, 12), table.features[["x11"]] < 0
    expected = np.where(negative, np.isin(numbers, below), np.isin(numbers, above))
    np.testing.assert_array_equal(table.relevant, expected)


def test_the_seed_decides_the_draw():
    first, again, other = (synthetic("syn4", 50, seed).target for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_an_unknown_name_is_refused():
    with pytest.raises(InputError, match="did you mean 'syn"):
        synthetic("syn7")
