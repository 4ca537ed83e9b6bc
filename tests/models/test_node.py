"""NODE's parts against closed forms and direct formulas."""

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from tabduel.models.networks import oblivious_trees
from tabduel.models.networks.base import Shape
from tabduel.models.networks.entmax import entmax, entmoid, root_by_sorting
from tabduel.models.networks.node import NODESettings
from tabduel.models.networks.oblivious_trees import ObliviousTrees, gates, leaf_weights
from tabduel.models.networks.qhadam import QHAdam
from tabduel.models.networks.schedules import CheckpointAverage


def test_entmax_closed_forms():
    expected = torch.tensor([0.674, 0.326, 0])
    assert_close(entmax(torch.tensor([1, 0.5, -1])), expected, atol=5e-4, rtol=0)
    assert entmoid(torch.tensor([1.0, -1, 2, 9])).tolist() == pytest.approx(
        [0.8307, 1 - 0.8307, 1, 1], abs=5e-5
    )
    t = torch.linspace(-3, 3, 25)
    assert_close(entmoid(t), entmax(torch.stack([t, 0 * t], dim=1))[:, 0])


@pytest.mark.parametrize("width", [1, 3, 3000])
@pytest.mark.parametrize("spread", [0, 0.1, 1, 100])
def test_entmax_equals_a_bisection(width, spread):
    z = 5 + spread * torch.randn(4, width)
    half = z.double() / 2
    tau = half.amax(dim=1, keepdim=True) - 1
    for power in range(40):
        trial = tau + 0.5**power
        tau = trial.where((half - trial).relu().square().sum(dim=1, keepdim=True) >= 1, tau)
    for found in (entmax(z), root_by_sorting(z).square()):
        assert_close(found, (half - tau).relu().square().float())


@pytest.mark.parametrize("function", [entmax, entmoid])
def test_gradients_equal_finite_differences(function):
    assert torch.autograd.gradcheck(function, (2 * torch.randn(4, 6).double()).requires_grad_())


@pytest.mark.parametrize("depth", [1, 2, 5, 6])
def test_the_fast_layer_equals_the_direct_formula(depth, monkeypatch):
    monkeypatch.setattr(oblivious_trees, "FLOATS_PER_GROUP", 700)  # several groups
    layer, x = ObliviousTrees(4, 7, depth, 3).double(), torch.randn(4, 10).double()
    with torch.no_grad():
        layer.initialise(x)
    values = torch.einsum("ib,tdi->btd", x, entmax(layer.selection))[..., None]
    gate = entmoid((values - layer.threshold) / layer.log_temperature.exp())
    bits = (torch.arange(2**depth) >> torch.arange(depth)[:, None] & 1).bool()
    weights = torch.where(bits, 1 - gate, gate).prod(dim=2)
    outputs = layer(x), torch.einsum("btl,tcl->tcb", weights, layer.response)
    assert_close(*outputs)
    assert_close(*(torch.autograd.grad(y.sin().sum(), list(layer.parameters())) for y in outputs))


def test_leaf_weights_sum_to_one():
    assert_close(leaf_weights(torch.rand(3, 5, 4)).sum(dim=1), torch.ones(3, 4))


@torch.no_grad()
def test_initial_gates_are_unsaturated_and_split_the_rows_in_every_layer():
    network = NODESettings(layers=2, trees=40).build(Shape(5, (), (), 2))
    numeric, codes = 100 * torch.randn(300, 5), torch.zeros(300, 0, dtype=torch.int64)
    network.initialise(numeric, codes)
    x = numeric.T
    for layer in network.layers:
        gate = gates(x, layer.selection, layer.threshold, layer.log_temperature)
        assert_close((gate - 0.5).abs().amax(dim=2), torch.full((20, 4), 0.3307), atol=1e-3, rtol=0)
        assert (gate < 0.5).float().mean(dim=2).std() == pytest.approx(12**-0.5, abs=0.05)
        x = torch.cat([x, layer(x).flatten(0, 1)])
    first, second = x[5:65].view(20, 3, -1), x[65:].view(20, 2, -1)
    assert_close(network(numeric, codes), torch.cat([first[:, :2], second]).mean(dim=0).T)


def test_parameter_count():
    assert sum(p.numel() for p in ObliviousTrees(90, 2048, 6, 3).parameters()) == 1_523_712


def test_qhadam_follows_its_formula():
    parameter = nn.Parameter(torch.zeros(3).double())
    optimiser = QHAdam([parameter], lr=0.1)
    expected = m = v = 0
    for t, g in enumerate(torch.randn(6, 3).double(), start=1):
        parameter.grad = g
        optimiser.step()
        m, v = 0.95 * m + 0.05 * g, 0.998 * v + 0.002 * g**2
        step = 0.3 * g + 0.7 * m / (1 - 0.95**t)
        expected -= 0.1 * step / ((v / (1 - 0.998**t)).sqrt() + 1e-8)
    assert_close(parameter.data, expected)


@pytest.mark.parametrize(
    ("steps", "averaged"),
    [(3, [3]), (20, [10, 20]), (70, [30, 40, 50, 60, 70]), (75, [40, 50, 60, 70, 75])],
)
def test_checkpoints_are_averaged_and_training_goes_on_without_them(steps, averaged):
    network = nn.Linear(1, 1)
    schedule = CheckpointAverage(network, every=10)
    for step in range(1, steps + 1):
        network.weight.data.fill_(step)
        schedule.after_step()
    assert schedule.candidate(network).weight.item() == pytest.approx(sum(averaged) / len(averaged))
    assert network.weight.item() == steps
