"""Multi-head attention, sequence first: in that layout, splitting into heads copies nothing."""

import torch
from torch import Tensor, nn


def split_heads(x: Tensor, heads: int) -> Tensor:
    """Length × batch × width to (batch · heads) × length × head size."""
    return x.reshape(len(x), -1, x.shape[2] // heads).transpose(0, 1)


def attend(
    query: Tensor, key: Tensor, value: Tensor, heads: int, dropout: nn.Module | None = None
) -> Tensor:
    """softmax(q·kᵀ/√head size)·v per head. All are length × batch × width."""
    q, k, v = (split_heads(each, heads) for each in (query, key, value))
    scores = torch.bmm(q, k.transpose(1, 2)) * q.shape[2] ** -0.5
    weights = scores.softmax(dim=2)
    if dropout is not None:
        weights = dropout(weights)
    return torch.bmm(weights, v).transpose(0, 1).reshape(query.shape)


def attend_to_context(query: Tensor, key: Tensor, value: Tensor, heads: int, size: int) -> Tensor:
    """`attend`, where each position sees only itself and the first `size` positions."""
    q, k, v = (split_heads(each, heads) for each in (query, key, value))
    own = (q * k).sum(dim=2, keepdim=True)
    own[:, :size] = -torch.inf  # these meet themselves in the context
    scores = torch.cat([own, torch.bmm(q, k[:, :size].transpose(1, 2))], dim=2)
    weights = (scores * q.shape[2] ** -0.5).softmax(dim=2)
    mixed = torch.baddbmm(weights[..., :1] * v, weights[..., 1:], v[:, :size])
    return mixed.transpose(0, 1).reshape(query.shape)
