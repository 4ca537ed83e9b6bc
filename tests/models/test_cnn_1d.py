"""The 1D-CNN's size, shapes and schedule."""

import pytest
import torch
from torch import nn

from tabduel.models.networks.base import Shape
from tabduel.models.networks.cnn_1d import MODEL, CNN1DSettings, Gate, Stage
from tabduel.models.networks.schedules import one_cycle

NO_CODES = torch.zeros(2, 0, dtype=torch.int64)


def test_parameter_count_and_shapes_of_the_published_network():
    network = CNN1DSettings(**MODEL.space("paper").default).build(Shape(10, (), (), 2))
    assert sum(p.numel() for p in network.parameters()) == 3_601_436
    stages, shapes = [each for each in network.modules() if isinstance(each, Stage)], []
    for stage in stages:
        stage.register_forward_pre_hook(lambda _, given: shapes.append(given[0].shape[1:]))
    assert network(torch.randn(2, 10), NO_CODES).shape == (2, 2)
    assert shapes == [(10,), (256, 16), (512, 8), (512, 8), (512, 8), (2048,)]
    assert [each.dropout.rate for each in stages] == pytest.approx([0.1, 0.1, 0.1, 0.3, 0.2, 0.2])


def test_the_gate_multiplies():
    assert Gate(nn.Hardtanh(2, 3))(torch.tensor([0.0, 5.0])).tolist() == [0, 15]


@pytest.mark.parametrize(("kernel", "x"), [(0, (4, 3)), (3, (4, 3, 8))])
def test_a_stage_ignores_the_length_of_its_direction(kernel, x):
    stage, x = Stage(3, 2, 0.0, kernel), torch.randn(x)
    before = stage(x)
    stage.direction.data *= 7
    torch.testing.assert_close(stage(x), before)


def test_one_cycle():
    rates = [0.01 * one_cycle(progress) for progress in (0, 0.1, 0.55, 1)]
    assert rates == pytest.approx([1e-5, 1e-2, 5e-3, 0])


def test_a_huge_input_gives_a_finite_output():
    network = CNN1DSettings().build(Shape(1, (), (), 2)).eval()
    assert network(torch.tensor([[1e30], [-1e30]]), NO_CODES).isfinite().all()
