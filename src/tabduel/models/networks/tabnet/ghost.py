"""Layers on a batch laid out as ghosts × width × rows, where a ghost is one virtual batch.

TabNet's layers are narrow. With rows last, every operation runs along contiguous memory, and
ghost batch norm is one call to group norm.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


def to_ghosts(x: Tensor, size: int) -> Tensor:
    """Batch × width to the fewest equal ghosts of at most `size` rows.

    The first rows fill up the last ghost; `from_ghosts` drops those copies.
    """
    ghosts = -(-len(x) // size) if len(x) else 1
    if spare := -len(x) % ghosts:
        x = torch.cat([x, x[:spare]])
    return x.reshape(ghosts, len(x) // ghosts, x.shape[1]).transpose(1, 2).contiguous()


def from_ghosts(x: Tensor, batch: int) -> Tensor:
    return x.transpose(1, 2).flatten(0, 1)[:batch]


def glorot(fan_in: int, fan_out: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(fan_out, fan_in)))


def linear(weight: Tensor, x: Tensor) -> Tensor:
    return torch.bmm(weight.expand(len(x), -1, -1), x)


class GhostNorms(nn.Module):
    """`count` batch norms: within each ghost in training, and by running statistics otherwise.

    They are stored together because a step's time goes by the number of tensors, not their size.
    """

    statistics: Tensor  # per norm, the running means and then the variances, ε included

    def __init__(self, count: int, width: int, momentum: float, epsilon: float) -> None:
        super().__init__()
        zeros, ones = torch.zeros(count, width), torch.ones(count, width)
        self.affine = nn.Parameter(torch.stack([ones, zeros], dim=1))  # scales, then shifts
        self.register_buffer("statistics", torch.stack([zeros, ones], dim=1))
        self.momentum, self.epsilon = momentum, epsilon
        self.rows_seen, self.largest_batch = 0, 0

    @contextmanager
    def in_turn(self) -> Iterator[Callable[[Tensor], Tensor]]:
        """A function that applies the next norm at each call. Use every norm, on one batch."""
        if not self.training:
            scale = self.affine[:, 0] * self.statistics[:, 1].rsqrt()
            shift = self.affine[:, 1] - self.statistics[:, 0] * scale
            scales, shifts = iter(scale[..., None]), iter(shift[..., None])
            yield lambda x: (x * next(scales)).add_(next(shifts))
            return

        affine, moments, batch = iter(self.affine.flatten(0, 1)), [], 0

        def norm(x: Tensor) -> Tensor:
            nonlocal batch
            ghosts, width, rows = x.shape
            x, mean, inverse_deviation = torch.native_group_norm(
                x, next(affine), next(affine), ghosts, width, rows, width, self.epsilon
            )
            moments.extend([mean, inverse_deviation])
            batch = ghosts * rows
            return x

        yield norm
        self._track(moments, batch)

    @torch.no_grad()
    def _track(self, moments: list[Tensor], batch: int) -> None:
        """The first batches replace the starting values, and a short batch counts for less."""
        self.rows_seen += batch
        self.largest_batch = max(self.largest_batch, batch)
        share = batch * max(self.momentum / self.largest_batch, 1 / self.rows_seen)
        current = torch.stack(moments).unflatten(0, (-1, 2))  # norms × 2 × ghosts × width
        current[:, 1].pow_(-2)
        self.statistics.lerp_(current.mean(dim=2), share)
