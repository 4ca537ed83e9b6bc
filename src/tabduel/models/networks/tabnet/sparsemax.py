"""Sparsemax (Martins and Astudillo): the nearest point of the probability simplex."""

from typing import Any

import torch
from torch import Tensor


def by_newton(logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """p = max(z − τ, 0), where it is positive, and at how many places.

    Newton's method raises τ from below until p sums to 1. The sum is piecewise linear in τ, so
    the answer is exact once the support stops shrinking.
    """
    p = (logits - logits.amax(dim=1, keepdim=True)).add_(1).relu_()
    size = p.sign().sum(dim=1, keepdim=True)
    for _ in range(logits.shape[1]):
        excess = p.sum(dim=1, keepdim=True).sub_(1).relu_()
        support = p.sub_(excess.div_(size)).relu_().sign()
        size, before = support.sum(dim=1, keepdim=True), size
        if torch.equal(size, before):
            break
    return p, support, size


def by_sorting(logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The same for a GPU, which sorts quickly, but would have to wait to end a loop.

    τ is the greatest of (the sum of the k largest logits − 1) / k.
    """
    z = logits - logits.amax(dim=1, keepdim=True)
    sums, k = z.sort(dim=1, descending=True).values.cumsum(dim=1), torch.ones_like(z).cumsum(dim=1)
    p = z.sub_(sums.sub_(1).div_(k).amax(dim=1, keepdim=True)).relu_()
    support = p.sign()
    return p, support, support.sum(dim=1, keepdim=True)


class _Sparsemax(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, logits: Tensor) -> Tensor:
        p, support, size = (by_sorting if logits.is_cuda else by_newton)(logits)
        context.save_for_backward(support, size)
        return p

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        support, size = context.saved_tensors
        inside = gradient * support
        return inside.addcmul_(support, inside.sum(dim=1, keepdim=True).div_(size), value=-1)


def sparsemax(logits: Tensor) -> Tensor:
    """Along axis 1."""
    return _Sparsemax.apply(logits)
