import pytest
import torch

from tabduel.models.networks.base import Shape, supervised_loss
from tabduel.models.networks.layers import Dropout, PiecewiseLinear
from tabduel.models.networks.tabm import WIDE, EnsembleLinear, TabMSettings


@pytest.mark.parametrize(
    ("settings", "count"),
    [({"blocks": 3, "bins": 0}, 677_216), ({"blocks": 2, "bins": 48, "numeric_size": 16}, 455_520)],
)
def test_parameter_counts_at_the_authors_defaults(settings, count):
    network = TabMSettings(k=32, width=512, **settings).build(Shape(10, (), ("x",) * 10, 1))
    assert sum(each.numel() for each in network.parameters()) == count


@pytest.mark.parametrize("width", [5, WIDE])
def test_a_member_scales_its_input_and_its_output(width):
    torch.manual_seed(0)
    layer, x = EnsembleLinear(torch.randn(3, 4), width), torch.randn(7, 4)
    torch.nn.init.normal_(layer.s)
    for member, output in enumerate(layer(x)):
        direct = (x * layer.r[member]) @ layer.weight * layer.s[member] + layer.bias[member]
        torch.testing.assert_close(output, direct)


def test_members_train_on_the_mean_of_their_losses():
    opposite_errors = torch.tensor([[[1.0], [-1.0]], [[3.0], [1.0]]])
    assert supervised_loss(opposite_errors, torch.tensor([[0.0], [2.0]])) == 1


def test_piecewise_linear_encoding():
    layer = PiecewiseLinear(columns=1, bins=4, width=2)
    layer.set_edges(0, torch.tensor([0.0, 1, 2, 4]))
    encoded = layer.encode(torch.tensor([[1.5], [-1], [6]]))[0]
    assert encoded.tolist() == [[1, 0.5, 0, 0], [-1, 0, 0, 0], [1, 1, 2, 0]]


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.8])
def test_dropout_drops_its_share_in_every_position_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = Dropout(rate)(torch.ones(50_000, 4))
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.02)


def test_dropout_masks_are_uncorrelated_across_steps_and_follow_a_changed_rate():
    torch.manual_seed(0)
    dropout, x = Dropout(0.3), torch.ones(100, 50)
    masks = torch.stack([dropout.train()(x) for _ in range(5)] + [dropout(x) for _ in range(5)])
    assert (masks.flatten(1).corrcoef() - torch.eye(10)).abs().max() < 0.06
    dropout.rate = 0.6
    assert dropout(x).unique().tolist() == pytest.approx([0, 2.5])
    assert (dropout(x) == 0).float().mean().item() == pytest.approx(0.6, abs=0.03)
    assert dropout.eval()(x).equal(x)
