"""FT-Transformer against torch's own attention and its published size."""

import pytest
import torch
from torch import nn

from tabduel.models.networks.base import Shape
from tabduel.models.networks.ft_transformer import MODEL, Attention, FTTransformerSettings
from tabduel.models.networks.learner import settings_of
from tabduel.models.networks.training import Batch, backpropagate

SHAPE = Shape(3, (4,), tuple("abcd"), 2)


def test_attention_equals_torchs():
    ours = Attention(FTTransformerSettings(heads=4), tokens=5, width=12)
    theirs = nn.MultiheadAttention(12, 4)
    theirs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key.weight, ours.value.weight])
    theirs.out_proj.weight = ours.output.weight
    x = torch.randn(5, 7, 12)
    torch.testing.assert_close(ours(x, x), theirs(x, x, x)[0])


def test_token_mixing_acts_across_tokens():
    attention = Attention(FTTransformerSettings(token_mixing="separate"), tokens=3, width=4)
    attention.mixing.data[1] = torch.tensor([0.0, 0.0, 1.0])  # every value becomes the last one
    x = torch.randn(3, 2, 4)
    expected = attention.output(attention.value(x[2])).expand(3, -1, -1)
    torch.testing.assert_close(attention(x, x), expected)


@pytest.mark.parametrize(("mixing", "maps"), [("none", 0), ("shared", 1), ("separate", 2)])
def test_parameter_count_of_the_paper_default(mixing, maps):
    params = {**MODEL.space("paper").default, "token_mixing": mixing}
    network = settings_of(FTTransformerSettings, params).build(SHAPE)
    w, h = 192, 256
    tokens = w + 3 * 2 * w + (4 + 1) * w
    block = 4 * (w + 1) * w + (w + 1) * 2 * h + (h + 1) * w + maps * 5 * 5
    norms = (2 * 3 - 1 + 1) * 2 * w  # none before the first attention, one in the head
    assert sum(p.numel() for p in network.parameters()) == tokens + 3 * block + norms + (w + 1) * 2


def test_the_last_block_loses_nothing_by_computing_only_cls():
    block = FTTransformerSettings(token_mixing="shared").build(SHAPE).eval().blocks[-1]
    x = torch.randn(5, 6, 32)
    torch.testing.assert_close(block(x, cls_only=True), block(x)[:1])


def test_a_batch_in_parts_has_the_gradient_of_the_whole():
    network = FTTransformerSettings().build(SHAPE).eval()
    batch = Batch(torch.randn(20, 3), torch.randint(4, (20, 1)), torch.randint(2, (20,)))
    results = []
    for network.rows_per_pass in (20, 7):
        network.zero_grad()
        results.append([backpropagate(network, batch), *(p.grad for p in network.parameters())])
    torch.testing.assert_close(*results)
