"""entmax-1.5 (Peters, Niculae and Martins): a softmax that reaches exactly zero."""

from typing import Any

import torch
from torch import Tensor

NEWTON_STEPS = 30  # at most; about five are needed


def root_by_newton(z: Tensor) -> Tensor:
    """√p = max(z/2 − τ, 0), whose norm is 1.

    That norm is convex and falling in τ, so Newton's method climbs to τ from any lower bound, and
    costs a CPU far less than a sort.
    """
    root = z - z.amax(dim=-1, keepdim=True)
    root.sub_((root.mean(dim=-1, keepdim=True) - 2 * z.shape[-1] ** -0.5).clamp_(min=-2))
    root.mul_(0.5).relu_()
    for _ in range(NEWTON_STEPS):
        norm = torch.linalg.vector_norm(root, dim=-1, keepdim=True)
        if norm.max() < 1 + 16 * torch.finfo(z.dtype).eps:
            break
        step = (norm - 1) * norm / root.sum(dim=-1, keepdim=True)
        root.sub_(step.relu_()).relu_()
    return root


def root_by_sorting(z: Tensor) -> Tensor:
    """The same for a GPU, which sorts quickly, but would have to wait to end a loop.

    Each k gives the τ at which the k largest alone have norm 1. The last to lie below all k holds.
    """
    half = (z - z.amax(dim=-1, keepdim=True)) / 2
    ordered = half.sort(dim=-1, descending=True).values
    k = torch.arange(1, z.shape[-1] + 1, device=z.device)
    mean, square = ordered.cumsum(dim=-1) / k, ordered.square().cumsum(dim=-1) / k
    tau = mean - (mean.square() - square + z.new_ones(()) / k).relu().sqrt()
    return (half - tau.where(tau < ordered, -torch.inf).amax(dim=-1, keepdim=True)).relu()


class _Entmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, z: Tensor) -> Tensor:
        root = (root_by_sorting if z.is_cuda else root_by_newton)(z)
        ctx.save_for_backward(root)
        return root.square()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        (root,) = ctx.saved_tensors
        weighted = root * gradient
        mean = weighted.sum(dim=-1, keepdim=True) / root.sum(dim=-1, keepdim=True)
        return weighted.addcmul_(root, mean, value=-1)


class _Entmoid(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, t: Tensor) -> Tensor:
        t = t.clamp(-2, 2)
        root = torch.addcmul(t.new_full((), 8), t, t, value=-1).sqrt_()
        ctx.save_for_backward(root)
        return t.mul_(root).mul_(1 / 8).add_(0.5)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        # With r = √(8 − t²) the slope is r/4 − 1/r, which vanishes where t is clipped.
        (root,) = ctx.saved_tensors
        return root.reciprocal().neg_().add_(root, alpha=0.25).mul_(gradient)


def entmax(z: Tensor) -> Tensor:
    """max(z/2 − τ, 0)² along the last axis, with τ making the sum 1."""
    return _Entmax.apply(z)


def entmoid(t: Tensor) -> Tensor:
    """The first entry of entmax(t, 0): ½ + t·√(8 − t²)/8, with t clipped to ±2."""
    return _Entmoid.apply(t)
