"""Training in bfloat16: when it is used, and that it learns what float32 does."""

import numpy as np
import pytest
import torch

from tabduel.models import MLPRegressor, TabMRegressor, TerraceRegressor
from tabduel.models.networks import precision
from tabduel.models.networks.layers import Dropout
from tabduel.models.registry import get_model


@pytest.mark.parametrize("rate", [0.05, 0.1, 0.3])
def test_dropout_keeps_the_mean_in_bfloat16(rate):
    torch.manual_seed(0)
    dropped = Dropout(rate)(torch.ones(4_000_000, dtype=torch.bfloat16))
    assert dropped.dtype == torch.bfloat16
    assert dropped.double().mean() == pytest.approx(1, abs=4 * (rate / 3e6) ** 0.5)


@pytest.mark.parametrize(
    ("native", "rows", "used"), [(True, 512, True), (True, 64, False), (False, 512, False)]
)
def test_it_needs_the_processor_and_enough_work(monkeypatch, native, rows, used):
    monkeypatch.setattr(precision, "has_bfloat16", lambda: native)
    assert precision.pays_for_steps(torch.nn.Linear(200, 200), rows) == used


@pytest.mark.parametrize("estimator", [MLPRegressor, TabMRegressor, TerraceRegressor])
def test_it_learns_as_well_as_float32(monkeypatch, estimator):
    monkeypatch.setattr(precision, "has_bfloat16", lambda: True)
    monkeypatch.setattr(precision, "LEAST_PER_STEP", 0)
    monkeypatch.setattr(precision, "LEAST_PER_SQUARE", 0)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 3))
    y = X[:, 0] * X[:, 1] + rng.normal(scale=0.3, size=1500)
    options = {"width": 32, "max_epochs": 5, "learning_rate": 0.01, "random_state": 0}
    fitted = (estimator(bfloat16=each, **options).fit(X[:1000], y[:1000]) for each in (False, True))
    full, mixed = (np.std(model.predict(X[1000:]) - y[1000:]) for model in fitted)
    assert mixed != full
    assert mixed == pytest.approx(full, rel=0.1)
    assert mixed < 0.7 * y.std()


def test_the_papers_perceptron_stays_in_float32():
    mlp = get_model("mlp")
    assert not mlp.with_defaults(mlp.space("paper").default)["bfloat16"]
