"""Layers on a batch laid out as ghosts × width × rows, where a ghost is one virtual batch.

TabNet's layers are narrow. With rows last, every operation runs along contiguous memory, and
ghost batch norm is one call to group norm.
"""

import torch
from torch import Tensor, nn


def to_ghosts(x: Tensor, size: int) -> Tensor:
    """Batch × width to the fewest equal ghosts of at most `size` rows.

    The first rows fill any gap in the last ghost; `from_ghosts` drops those copies.
    """
    ghosts = -(-len(x) // size)
    if gap := -len(x) % ghosts:
        x = torch.cat([x, x[:gap]])
    return x.reshape(ghosts, -1, x.shape[1]).transpose(1, 2).contiguous()


def from_ghosts(x: Tensor, batch: int) -> Tensor:
    return x.transpose(1, 2).flatten(0, 1)[:batch]


def glorot(fan_in: int, fan_out: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(fan_out, fan_in)))


def linear(weight: Tensor, x: Tensor) -> Tensor:
    return torch.bmm(weight.expand(len(x), -1, -1), x)


class GhostNorm(nn.Module):
    """Batch norm within each ghost in training, and by running statistics otherwise."""

    mean: Tensor
    variance: Tensor  # ε included

    def __init__(self, width: int, momentum: float, epsilon: float) -> None:
        super().__init__()
        self.scale, self.shift = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("variance", torch.ones(width))
        self.momentum, self.epsilon = momentum, epsilon
        self.rows_seen, self.largest_batch = 0, 0

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            scale = self.scale * self.variance.rsqrt()
            return (x * scale[:, None]).add_((self.shift - self.mean * scale)[:, None])
        ghosts, width, rows = x.shape
        x, mean, inverse_deviation = torch.native_group_norm(
            x, self.scale, self.shift, ghosts, width, rows, width, self.epsilon
        )
        self._track(mean.detach(), inverse_deviation.detach().pow(-2), ghosts * rows)
        return x

    def _track(self, means: Tensor, variances: Tensor, batch: int) -> None:
        """The first batches replace the starting values, and a short batch counts for less."""
        self.rows_seen += batch
        self.largest_batch = max(self.largest_batch, batch)
        share = batch * max(self.momentum / self.largest_batch, 1 / self.rows_seen)
        self.mean.lerp_(means.mean(dim=0), share)
        self.variance.lerp_(variances.mean(dim=0), share)
