"""SAINT's attention across rows, and the habits of the benchmark's version."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from tabduel.models import SAINTClassifier, SAINTRegressor
from tabduel.models.networks.attention import attend_to_context, split_heads
from tabduel.models.networks.base import Shape
from tabduel.models.networks.learner import settings_of
from tabduel.models.networks.saint import MODEL, SAINTSettings
from tabduel.models.networks.saint_layers import Attention, FeedForward

PAPER = MODEL.space("paper")


def test_attention_to_a_context_equals_masked_attention():
    parts = torch.randn(3, 9, 1, 8)
    visible = torch.eye(9, dtype=torch.bool) | (torch.arange(9) < 4)
    heads = (split_heads(each, 2) for each in parts)
    expected = functional.scaled_dot_product_attention(*heads, attn_mask=visible)
    torch.testing.assert_close(split_heads(attend_to_context(*parts, 2, 4), 2), expected)


def test_the_residual_path_carries_the_normalised_input():
    x = 3 + 5 * torch.randn(4, 2, 6)
    for layer in (Attention(6, 2, 3), FeedForward(6, None, 0.0, kept=6)):
        layer.output.weight.data.zero_(), layer.output.bias.data.zero_()
        torch.testing.assert_close(layer(x), functional.layer_norm(x, (6,)))


@pytest.mark.parametrize(("columns", "w", "batch"), [(49, 16, 128), (50, 8, 64)])
def test_parameter_count_and_the_rule_for_wide_tables(columns, w, batch):
    settings = settings_of(SAINTSettings, {**PAPER.default, "width": 16})
    with torch.device("meta"):
        network = settings.build(Shape(columns, (), (), 2))
    row = (columns + 1) * w

    def sublayers(d, inner):
        return (2 * d + 4 * d * inner + d) + (2 * d + (d + 1) * 8 * d + (4 * d + 1) * d)

    tokens = w + columns * (200 + 101 * w)
    blocks = 3 * (sublayers(w, 4 * 16) + sublayers(row, 4 * 64))
    unread = (4 * row + 1) * (row - w)  # the last layer's outputs other than CLS
    head = (w + 1) * 1000 + 1001
    assert sum(p.numel() for p in network.parameters()) == tokens + blocks - unread + head
    assert settings.for_columns(columns).rows_per_batch(8000) == batch


@pytest.mark.parametrize("for_users", [False, True])
def test_only_the_benchmark_lets_a_request_affect_a_prediction(for_users):
    params = {**PAPER.default, **(PAPER.for_users if for_users else {})}
    params |= {"width": 4, "blocks": 2, "max_epochs": 1, "prediction_batch_size": 16}
    del params["target"]
    X = np.random.default_rng(0).normal(size=(40, 2))
    fitted = SAINTClassifier(**params, random_state=0).fit(X, X[:, 0] > 0)
    alone = np.vstack([fitted.predict_proba(row[None]) for row in X])
    assert np.allclose(alone, fitted.predict_proba(X), atol=1e-5) == for_users


def test_one_logit_is_refused_for_two_numeric_targets():
    X = np.random.default_rng(0).normal(size=(20, 2))
    with pytest.raises(ValueError, match="single_logit"):
        SAINTRegressor(single_logit=True).fit(X, X)
