"""RealMLP's parts. `rate_factor` multiplies the learning rate of a module's own parameters."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabduel.models.networks.base import Shape
from tabduel.models.networks.layers import CategoryEmbeddings, uniform

ONE_HOT_LEVELS = 8  # a column with more is embedded, at this width
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "selu": functional.selu,
    "mish": functional.mish,
}


def smooth_clip(z: Tensor) -> Tensor:
    z = z.clamp(-1e6, 1e6)  # or its square overflows
    return z * (1 + (z / 3).square()).rsqrt()


class RobustScale(nn.Module):
    """Centres each column on its median, divides it by its interquartile range and clips it."""

    median: Tensor
    spread: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        self.register_buffer("median", torch.zeros(columns))
        self.register_buffer("spread", torch.ones(columns))

    def initialise(self, x: Tensor) -> None:
        for column, values in enumerate(x.T):
            low, first, median, third, high = values.quantile(torch.linspace(0, 1, 5))
            self.median[column] = median
            self.spread[column] = third - first or (high - low) / 2 or math.inf

    def forward(self, x: Tensor) -> Tensor:
        return smooth_clip((x - self.median) / self.spread)


class Periodic(nn.Module):
    """Batch × columns to batch × 3·columns: cos(2π·w·z + c)·V + c₂ for each number z."""

    rate_factor = 0.1

    def __init__(self, columns: int, frequencies: int, scale: float) -> None:
        super().__init__()
        self.frequency = nn.Parameter(scale * torch.randn(columns, frequencies, 1))
        self.phase = nn.Parameter(math.pi * (2 * torch.rand(columns, frequencies, 1) - 1))
        self.weight = uniform(columns, 3, frequencies, fan=frequencies)
        self.bias = uniform(columns, 3, 1, fan=frequencies)

    def forward(self, z: Tensor) -> Tensor:
        angles = torch.addcmul(self.phase, math.tau * self.frequency, z.T.contiguous()[:, None])
        return torch.baddbmm(self.bias, self.weight, angles.cos()).flatten(0, 1).T


class Input(nn.Module):
    """One vector per row: scaled numbers and indicators, then periodic and category embeddings."""

    indicators: Tensor

    def __init__(self, shape: Shape, frequencies: int, frequency_scale: float) -> None:
        super().__init__()
        levels = [cardinality - 1 for cardinality in shape.cardinalities]
        self.embedded = [i for i, count in enumerate(levels) if count > ONE_HOT_LEVELS]
        # An indicator is 1 at its code. That of a two-level column is −1 at the other.
        indicators = [
            (column, code, 2 if count == 2 else -1)
            for column, count in enumerate(levels)
            if count <= ONE_HOT_LEVELS
            for code in range(1, 2 if count == 2 else count + 1)
        ]
        table = torch.tensor(indicators, dtype=torch.int64).view(-1, 3).T
        self.register_buffer("indicators", table, persistent=False)
        self.scaling = RobustScale(shape.numeric + len(indicators))
        periodic = frequencies > 0 and shape.numeric > 0
        self.numbers = Periodic(shape.numeric, frequencies, frequency_scale) if periodic else None
        cardinalities = tuple(shape.cardinalities[column] for column in self.embedded)
        self.categories = CategoryEmbeddings(cardinalities, ONE_HOT_LEVELS, normal=True)
        self.width = shape.numeric * (4 if periodic else 1) + len(indicators)
        self.width += ONE_HOT_LEVELS * len(self.embedded)

    def _unscaled(self, numeric: Tensor, codes: Tensor) -> Tensor:
        column, plus, minus = self.indicators
        codes = codes[:, column]
        return torch.cat([numeric, (codes == plus).float() - (codes == minus).float()], dim=1)

    def initialise(self, numeric: Tensor, codes: Tensor) -> None:
        self.scaling.initialise(self._unscaled(numeric, codes))

    def forward(self, numeric: Tensor, codes: Tensor) -> Tensor:
        parts = [self.scaling(self._unscaled(numeric, codes))]
        if self.numbers is not None:
            parts.append(self.numbers(parts[0][:, : numeric.shape[1]]))
        if self.embedded:
            parts.append(self.categories(codes[:, self.embedded]).flatten(1))
        return torch.cat(parts, dim=1)


class Scale(nn.Module):
    """A learnt factor per coordinate: a soft selection of features."""

    rate_factor = 6.0

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        return x * self.weight


class ScaledLinear(nn.Module):
    """x·W/√fan_in + b."""

    def __init__(self, fan_in: int, fan_out: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(fan_in, fan_out))
        self.bias = nn.Parameter(torch.zeros(fan_out))

    def initialise(self, x: Tensor) -> None:
        """Give each unit deviation 1 on `x`, and its zero somewhere between five random rows."""
        deviation = self(x).std(dim=0, correction=0)
        self.weight.div_(deviation.where(deviation > 1e-5, 1))
        outputs = self(x)
        five = outputs.gather(0, torch.randint(len(x), (5, len(self.bias))))
        shares = torch.empty_like(five).exponential_()  # normalised, these are Dirichlet(1)
        self.bias.sub_((five * shares).sum(dim=0) / shares.sum(dim=0))

    def forward(self, x: Tensor) -> Tensor:
        return torch.addmm(self.bias, x, self.weight, alpha=len(self.weight) ** -0.5)


class Activation(nn.Module):
    """(1 − α)·u + α·φ(u), with a learnt α per unit."""

    rate_factor = 0.1

    def __init__(self, width: int, name: str) -> None:
        super().__init__()
        self.alpha, self.function = nn.Parameter(torch.ones(width)), name

    def forward(self, u: Tensor) -> Tensor:
        return torch.addcmul(u, self.alpha, ACTIVATIONS[self.function](u) - u)
