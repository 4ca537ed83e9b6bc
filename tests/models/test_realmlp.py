"""RealMLP's preprocessing, initialisation and schedules against closed forms."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from tabduel.models import RealMLPRegressor
from tabduel.models.networks.base import Shape
from tabduel.models.networks.realmlp import (
    MODEL,
    RealMLPSettings,
    rate_share,
    regularisation_share,
)
from tabduel.models.networks.realmlp_layers import Input, RobustScale, ScaledLinear, smooth_clip

TEN_NUMBERS = Shape(10, (), (), 2)


def test_smooth_clip():
    z = torch.tensor([0, 3, 30, 1e30])
    assert smooth_clip(z).tolist() == pytest.approx([0, 2.1213, 2.9851, 3], abs=5e-5)
    assert_close(smooth_clip(-z), -smooth_clip(z))


def test_scaling_falls_back_to_half_the_range_and_then_to_zero():
    scaling = RobustScale(3)
    scaling.initialise(torch.tensor([[0.0, 1, 2, 3, 99], [0, 0, 0, 0, 8], [7, 7, 7, 7, 7]]).T)
    assert_close(scaling(torch.tensor([[8.0, 2, 50]])), smooth_clip(torch.tensor([[3, 0.5, 0]])))


def test_categories_become_a_sign_indicators_or_an_embedding():
    inputs = Input(Shape(0, (3, 4, 9, 10), (), 2), 16, 0.1)  # 2, 3, 8 and 9 levels
    encoded = inputs(torch.zeros(3, 0), torch.tensor([[1, 1, 0, 0], [2, 3, 0, 0], [0, 0, 0, 0]]))
    assert encoded.shape == (3, 1 + 3 + 8 + 8)
    assert encoded[:, :4].sign().tolist() == [[1, 1, 0, 0], [-1, 0, 0, 1], [0, 0, 0, 0]]


def test_schedules():
    assert [rate_share(t / 15) for t in (0, 1, 3, 7, 15)] == pytest.approx([0] * 5)
    assert rate_share((2**0.5 - 1) / 15) == pytest.approx(1)
    assert [regularisation_share(t) for t in (0, 0.5, 0.75, 1)] == pytest.approx([1, 1, 0.5, 0])


def test_each_parameter_has_its_own_rate_and_decay():
    settings = RealMLPSettings(layers="1x4", max_epochs=1)
    network = settings.build(TEN_NUMBERS)
    optimiser = settings.optimiser(network.parameters())
    schedule = settings.schedule(network, optimiser, steps=4)
    for _ in range(3):
        schedule.after_step()
    rate, (scale, linear, activation, dropout, _) = 0.04 * rate_share(0.75), network.layers
    assert dropout.rate == pytest.approx(0.075)
    for parameter, factor, decay in [
        (scale.weight, 6, 0.01),
        (linear.weight, 1, 0.01),
        (linear.bias, 0.1, 0),
        (activation.alpha, 0.1, 0.01),
        (network.inputs.numbers.phase, 0.1, 0.01),
    ]:
        before = parameter.data.clone()
        optimiser.zero_grad()
        parameter.grad = torch.ones_like(parameter)  # Adam's first step is then the rate itself
        optimiser.step()
        assert_close(parameter.data, before * (1 - decay * rate * factor**2) - rate * factor)


@torch.no_grad()
def test_every_unit_starts_with_deviation_one_and_its_zero_among_the_rows():
    network = RealMLPSettings().build(TEN_NUMBERS)
    rows = torch.randn(200, 10).exp(), torch.zeros(200, 0, dtype=torch.int64)
    network.initialise(*rows)
    x = network.eval().inputs(*rows)
    for layer in network.layers:
        x = layer(x)
        if isinstance(layer, ScaledLinear):
            assert_close(x.std(dim=0, correction=0), torch.ones(x.shape[1]))
            assert ((x.amin(dim=0) < 0) & (x.amax(dim=0) > 0)).all()


def test_parameter_count():
    network = RealMLPSettings(**MODEL.space("paper").default).build(TEN_NUMBERS)
    assert sum(p.numel() for p in network.parameters()) == 144_232


@pytest.mark.parametrize(("classes", "expected"), [(2, ("selu", 0.04)), (0, ("mish", 0.2))])
def test_defaults_depend_on_the_problem(classes, expected):
    params = MODEL.learner({}, classes, 0).params
    assert (params["activation"], params["learning_rate"]) == expected


def test_predictions_stay_within_the_targets_seen():
    x = np.random.default_rng(0).normal(size=(200, 4))
    y = x.sum(axis=1)
    fitted = RealMLPRegressor(max_epochs=20, early_stopping=False, random_state=0).fit(x, y)
    far = fitted.predict(100 * x)
    assert [far.min(), far.max()] == pytest.approx([y.min(), y.max()], abs=1e-5)


def test_the_epoch_can_be_chosen_by_error_rate():
    predicted, target = torch.tensor([[0.6, 0.4], [0.9, 0.1]]), torch.tensor([0, 1])
    assert RealMLPSettings(select_by_error=True).criterion(predicted, target) == 0.5
    assert RealMLPSettings().criterion(predicted, target) == pytest.approx(-np.log(0.06) / 2)
