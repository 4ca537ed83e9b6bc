"""terrace's layers. Embeddings are columns × width × batch, which is how tables are read."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tabduel.models.networks.layers import uniform
from tabduel.models.networks.terrace.survey import RESOLUTIONS, Survey

SPREAD = 1.3  # above 1, the coarse steps lie closer together in the tails than quantiles do
COARSE_GAIN, FINE_GAIN = 2.5, 3.0


def interpolate(tables: Tensor, positions: Tensor) -> Tensor:
    """Read tables × width × knots at tables × batch positions, which run from 0 to 1."""
    grid = torch.stack([2 * positions - 1, torch.zeros_like(positions)], dim=-1)[:, None]
    read = functional.grid_sample(tables[:, :, None], grid, "bilinear", "border", True)
    return read[:, :, 0]


class CoarseSteps(nn.Module):
    """A line and a staircase for every number.

    The parameters are the rises, so a gradient step moves all rows beyond a knot, as a split does.
    """

    def __init__(self, columns: int, steps: int, width: int) -> None:
        super().__init__()
        self.slope, self.bias = (uniform(columns, width, 1, fan=width) for _ in range(2))
        self.rises = nn.Parameter(torch.zeros(columns, width, steps + 1))

    def forward(self, numbers: Tensor) -> Tensor:
        heights = self.rises.cumsum(dim=2) * (COARSE_GAIN / self.rises.shape[2] ** 0.5)
        heights = heights - heights.mean(dim=2, keepdim=True)
        line = torch.addcmul(self.bias, numbers[:, None], self.slope)
        return line + interpolate(heights, torch.special.ndtr(numbers / SPREAD))


class FineTables(nn.Module):
    """A table of heights, of its own resolution, for each of the numbers with most detail."""

    columns: Tensor
    reach: Tensor  # the share of a table's knots that is in use
    gain: Tensor  # 0 where the survey found no detail

    def __init__(self, tables: int, width: int) -> None:
        super().__init__()
        self.heights = nn.Parameter(torch.zeros(tables, width, max(RESOLUTIONS) + 1))
        self.register_buffer("columns", torch.zeros(tables, dtype=torch.int64))
        self.register_buffer("reach", torch.zeros(tables, 1))
        self.register_buffer("gain", torch.zeros(tables, 1, 1))

    def assign(self, survey: Survey) -> None:
        chosen = np.argsort(-survey.detail, kind="stable")[: len(self.columns)]
        self.columns[:] = torch.tensor(chosen)
        self.reach[:, 0] = torch.tensor(survey.resolution[chosen] / max(RESOLUTIONS))
        self.gain[:, 0, 0] = torch.tensor(FINE_GAIN * survey.detail[chosen] ** 0.5)

    def forward(self, numbers: Tensor, embedded: Tensor) -> Tensor:
        if not len(self.columns):
            return embedded
        ranks = torch.special.ndtr(numbers[self.columns])
        detail = interpolate(self.heights, ranks * self.reach) * self.gain
        return embedded.index_add(0, self.columns, detail)


class Gates(nn.Module):
    """A learnt factor for each column, times a fixed one that is small without evidence for it."""

    HALF_OPEN = 3  # standard errors of evidence
    prior: Tensor

    def __init__(self, columns: int, floor: float) -> None:
        super().__init__()
        self.floor, self.learnt = floor, nn.Parameter(torch.ones(columns, 1, 1))
        self.register_buffer("prior", torch.ones(columns, 1, 1))

    def assign(self, survey: Survey) -> None:
        opening = survey.evidence**2 / (survey.evidence**2 + self.HALF_OPEN**2)
        prior = self.floor + (1 - self.floor) * opening
        self.prior[:, 0, 0] = torch.tensor(prior / prior.max())  # with no evidence, all are open

    def forward(self, embedded: Tensor) -> Tensor:
        return embedded * (self.learnt * self.prior)


class MemberLinear(nn.Module):
    """A linear map of its own for each member, on members × batch × width."""

    def __init__(self, members: int, fan_in: int, fan_out: int) -> None:
        super().__init__()
        self.weight = uniform(members, fan_in, fan_out, fan=fan_in)
        self.bias = uniform(members, 1, fan_out, fan=fan_in)
        self.products = self.weight.numel()

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x.expand(len(self.weight), -1, -1), self.weight)
