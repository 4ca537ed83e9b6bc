"""terrace against planted structure, and its parts against NumPy."""

import numpy as np
import pytest
import torch

from tabduel.models import TerraceRegressor
from tabduel.models.networks.muon import orthogonalised
from tabduel.models.networks.terrace.layers import interpolate
from tabduel.models.networks.terrace.survey import Survey


def jagged(rows, noise_columns):
    """The first column has 200 random steps, the second a slope, and the others no effect."""
    rng = np.random.default_rng(0)
    X = rng.random((rows, 2 + noise_columns))
    steps = rng.normal(size=200)[(200 * X[:, 0]).astype(int)]
    return X, steps + 3 * X[:, 1] + rng.normal(scale=0.3, size=rows)


def error(X, y, **params):
    model = TerraceRegressor(random_state=0, **params).fit(X[:-1000], y[:-1000])
    return np.std(model.predict(X[-1000:]) - y[-1000:])


def test_a_table_is_read_as_numpy_interpolates():
    rng = np.random.default_rng(0)
    tables, positions = rng.normal(size=(3, 2, 9)), rng.uniform(-0.1, 1.1, (3, 50))
    read = interpolate(torch.tensor(tables), torch.tensor(positions))
    for column, part in np.ndindex(3, 2):
        expected = np.interp(positions[column], np.linspace(0, 1, 9), tables[column, part])
        np.testing.assert_allclose(read[column, part], expected, atol=1e-12)


@pytest.mark.parametrize("shape", [(2, 8, 30), (2, 30, 8)])
def test_muon_keeps_a_steps_directions_and_evens_their_lengths(shape):
    rng = np.random.default_rng(0)
    left, _, right = np.linalg.svd(rng.normal(size=shape), full_matrices=False)
    step = orthogonalised(torch.tensor(left * np.geomspace(1, 0.05, 8) @ right)).numpy()
    lengths = left.transpose(0, 2, 1) @ step @ right.transpose(0, 2, 1)
    for each in lengths:
        np.testing.assert_allclose(each, np.diag(np.diag(each)), atol=1e-9)
        assert 0.6 < np.diag(each).min() < np.diag(each).max() < 1.3


def test_the_survey_finds_the_jagged_column_and_the_idle_ones():
    X, y = jagged(6000, 10)
    survey = Survey.of(X, np.zeros((6000, 0), int), y[:, None])
    assert survey.resolution[0] >= 256
    assert not survey.resolution[1:].any()
    assert survey.evidence[2:].max() < 5 < survey.evidence[:2].min()


def test_fine_tables_learn_what_the_coarse_steps_cannot():
    X, y = jagged(6000, 1)
    assert error(X, y, max_epochs=4) < 0.75 * error(X, y, max_epochs=4, tables=0)


def test_gates_keep_out_columns_of_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 40))
    y = np.sin(2 * X[:, 0]) + X[:, 1] + rng.normal(scale=0.3, size=2000)
    other_noise = np.hstack([X[:, :2], rng.normal(size=(2000, 38))])

    def moved_by_noise(floor):
        model = TerraceRegressor(random_state=0, max_epochs=6, gate_floor=floor).fit(X, y)
        return np.std(model.predict(X) - model.predict(other_noise))

    assert moved_by_noise(0.1) < min(0.15, moved_by_noise(1))


def test_columns_that_matter_only_together_get_through_their_gates():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 6))
    y = X[:, 0] + np.sign(X[:, 1] * X[:, 2])
    assert error(X, y, max_epochs=6) < 0.5  # without those two, it is 1
