"""Layers that several architectures share."""

import math
from itertools import accumulate
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabduel.models.encoding import UNKNOWN
from tabduel.models.networks.base import Network, Shape


def uniform(*shape: int, fan: int) -> nn.Parameter:
    """A parameter drawn from U(±1/√fan)."""
    return nn.Parameter((2 * torch.rand(shape) - 1) / math.sqrt(fan))


def reglu(x: Tensor) -> Tensor:
    value, gate = x.chunk(2, dim=-1)
    return value * gate.relu()


class Dropout(nn.Module):
    """Dropout that draws once an epoch, since drawing at each step costs as much as a layer.

    A step takes a window of the draws at a random offset. So a row's masks are independent from
    epoch to epoch, and of the other rows of its pass; only other passes see shifted copies of them.
    """

    OFFSETS = 2**14

    def __init__(self, rate: float) -> None:
        super().__init__()
        if not 0 <= rate < 1:
            raise ValueError(f"a dropout rate must be at least 0 and below 1, not {rate}")
        self.rate = rate
        self._keep(torch.empty(0))

    def _keep(self, draws: Tensor, dtype: torch.dtype = torch.float32) -> None:
        # The rate follows the factor's rounding, or bfloat16 would shift every mean.
        factor = torch.tensor(1 / (1 - self.rate), dtype=dtype, device="cpu").item()
        kept = torch.ge(draws, 1 - 1 / factor, out=torch.empty_like(draws))  # booleans are slower
        self.draws, self.factors, self.kept_at = draws, kept.mul_(factor).to(dtype), self.rate

    def train(self, mode: bool = True) -> Self:
        self._keep(torch.empty(0))
        return super().train(mode)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return x
        if x.is_cuda:  # drawing is cheap there, and a replayed step would keep one offset
            return functional.dropout(x, self.rate)
        if self.draws.numel() < (needed := x.numel() + self.OFFSETS):
            self._keep(torch.rand(needed, device=x.device), x.dtype)
        elif self.rate != self.kept_at:  # a schedule has changed it
            self._keep(self.draws, x.dtype)
        start = int(torch.randint(self.OFFSETS, ()))
        return x * self.factors[start : start + x.numel()].view(x.shape)


class CategoryEmbeddings(nn.Module):
    """Codes, batch × columns, to batch × columns × width. An unknown level starts at zero."""

    offsets: Tensor

    def __init__(self, cardinalities: tuple[int, ...], width: int, normal: bool = False) -> None:
        super().__init__()
        offsets = torch.tensor([0, *accumulate(cardinalities)][:-1], dtype=torch.int64)
        self.register_buffer("offsets", offsets, persistent=False)
        self.weight = uniform(sum(cardinalities), width, fan=width)
        if normal:
            nn.init.normal_(self.weight)
        self.weight.data[offsets + UNKNOWN] = 0

    def forward(self, codes: Tensor) -> Tensor:
        rows = self.weight.index_select(0, (codes + self.offsets).flatten())
        return rows.view(*codes.shape, self.weight.shape[1])


class PiecewiseLinear(nn.Module):
    """Numbers, batch × columns, to batch × columns × width: a line plus a term per quantile bin."""

    scale: Tensor
    shift: Tensor
    low: Tensor
    high: Tensor

    def __init__(self, columns: int, bins: int, width: int) -> None:
        super().__init__()
        for name in ("scale", "shift", "low", "high"):  # unused bins stay at zero
            self.register_buffer(name, torch.zeros(columns, 1, bins))
        self.slope = uniform(columns, 1, width, fan=width)
        self.bias = uniform(columns, 1, width, fan=width)
        self.per_bin = nn.Parameter(torch.zeros(columns, bins, width))

    def set_edges(self, column: int, edges: Tensor) -> None:
        """`edges` rise strictly. A constant column has one edge and no bin."""
        used = len(edges) - 1
        if used:
            self.scale[column, 0, :used] = 1 / edges.diff()
            self.shift[column, 0, :used] = -edges[:-1] / edges.diff()
            self.high[column, 0, :used] = 1
            self.low[column, 0, 0], self.high[column, 0, used - 1] = -math.inf, math.inf

    def initialise(self, numeric: Tensor) -> None:
        ranks = torch.linspace(0, len(numeric) - 1, self.scale.shape[2] + 1).round().long()
        for column, values in enumerate(numeric.T):
            self.set_edges(column, values.sort().values[ranks].unique())

    def encode(self, numeric: Tensor) -> Tensor:
        """How far each value is through each bin: columns × batch × bins."""
        through = torch.addcmul(self.shift, numeric.T[..., None], self.scale)
        return through.clamp_(self.low, self.high)

    def forward(self, numeric: Tensor) -> Tensor:
        line = torch.addcmul(self.bias, numeric.T[..., None], self.slope)
        return torch.baddbmm(line, self.encode(numeric), self.per_bin).transpose(0, 1)


class FlatInput(nn.Module):
    """One vector per row: the numbers, embedded if `bins` is set, then category embeddings."""

    def __init__(
        self, shape: Shape, embedding_size: int, bins: int = 0, numeric_size: int = 8
    ) -> None:
        super().__init__()
        embed = bins > 0 and shape.numeric > 0
        self.numbers = PiecewiseLinear(shape.numeric, bins, numeric_size) if embed else None
        self.categories = CategoryEmbeddings(shape.cardinalities, embedding_size)
        self.widths = [numeric_size if embed else 1] * shape.numeric
        self.widths += [embedding_size] * len(shape.cardinalities)
        self.width = sum(self.widths)

    def initialise(self, numeric: Tensor) -> None:
        if self.numbers is not None:
            self.numbers.initialise(numeric)

    def forward(self, numeric: Tensor, codes: Tensor) -> Tensor:
        if self.numbers is not None:
            numeric = self.numbers(numeric).flatten(1)
        if not codes.shape[1]:
            return numeric
        return torch.cat([numeric, self.categories(codes).flatten(1)], dim=1)


class FlatNetwork(Network):
    """A `FlatInput`, then layers in sequence."""

    replayable = True

    def __init__(self, inputs: FlatInput, *layers: nn.Module) -> None:
        super().__init__()
        self.inputs, self.layers = inputs, nn.Sequential(*layers)

    def initialise(self, numeric: Tensor, codes: Tensor) -> None:
        self.inputs.initialise(numeric)

    def forward(self, numeric: Tensor, codes: Tensor) -> Tensor:
        return self.layers(self.inputs(numeric, codes))
