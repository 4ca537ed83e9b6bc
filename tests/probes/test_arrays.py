import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tabduel import probes
from tabduel.probes.arrays import robust_covariance


def points(rows, columns=3, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, columns)) @ rng.normal(size=(columns, columns))


@pytest.mark.parametrize(("rows", "level"), [(50, 0.05), (600, 0.25)])
def test_smoothing_equals_a_loop_over_scipy_densities(rows, level):
    X = points(rows)
    y, covariance = np.sin(X[:, 0]), robust_covariance(X)
    weights = np.array([stats.multivariate_normal(row, level * covariance).pdf(X) for row in X])
    np.testing.assert_allclose(
        probes.smooth_targets(X, y, level), weights @ y / weights.sum(axis=1)
    )


def test_a_repeated_column_changes_nothing_and_level_zero_is_the_identity():
    X = points(100)
    y, doubled = X[:, 0] > 0, np.c_[X, X[:, 0]]
    alone = probes.smooth_targets(X, y, 0.1, np.cov(X.T, bias=True))
    np.testing.assert_allclose(probes.smooth_targets(doubled, y, 0.1), alone)
    np.testing.assert_array_equal(probes.smooth_targets(X, y, 0), y)


@given(st.integers(1, 12), st.integers(0, 1000))
def test_a_rotation_keeps_lengths_and_is_shared_by_all_rows(columns, seed):
    X = points(20, columns)
    rotated = probes.rotate(X, seed)
    np.testing.assert_allclose(rotated @ rotated.T, X @ X.T, atol=1e-9)
    np.testing.assert_allclose(probes.rotate(X[:5], seed), rotated[:5], atol=1e-12)
    assert columns == 1 or not np.allclose(rotated, X)


def test_removal_and_addition():
    X = np.random.default_rng(0).normal(size=(300, 5))
    importance = probes.feature_importance(X, X[:, 1] + X[:, 3] > 0, classification=True)
    np.testing.assert_array_equal(probes.remove_features(X, importance, 0.6), X[:, [1, 3]])
    widened = probes.add_noise(X, 1.5)
    np.testing.assert_array_equal(widened[:, :5], X)
    assert widened.shape == (300, 7)
