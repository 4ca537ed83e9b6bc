"""TabM (Gorishniy, Kotelnikov and Babenko): k perceptrons that share nearly all their weights."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tabduel.models.base import Model, Size
from tabduel.models.encoding import GAUSSIAN
from tabduel.models.networks.base import DenseSettings, Shape
from tabduel.models.networks.layers import Dropout, FlatInput, FlatNetwork, uniform
from tabduel.models.networks.learner import learner_for, settings_of, training_seconds
from tabduel.models.space import Choice, LogUniform, Params, Rounded, Space, Uniform

# Below this width, folding r and s into a weight per member is quicker than scaling every row.
WIDE = 256
FEW_ROWS = 8  # but not for a prediction of so few rows


class EnsembleLinear(nn.Module):
    """Member i computes ((x ⊙ rᵢ)·W) ⊙ sᵢ + bᵢ, on members × batch × width."""

    def __init__(self, r: Tensor, fan_out: int) -> None:
        super().__init__()
        members, fan_in = r.shape
        self.r = nn.Parameter(r)
        self.weight = uniform(fan_in, fan_out, fan=fan_in)
        self.s = nn.Parameter(torch.ones(members, fan_out))
        self.bias = nn.Parameter(uniform(fan_out, fan=fan_in).data.repeat(members, 1))
        self.products = members * fan_in * fan_out

    def forward(self, x: Tensor) -> Tensor:
        if self.weight.shape[1] >= WIDE or (not self.training and x.shape[-2] <= FEW_ROWS):
            shared = (x * self.r[:, None]) @ self.weight
            return torch.addcmul(self.bias[:, None], shared, self.s[:, None])
        weights = self.r[:, :, None] * self.weight * self.s[:, None, :]
        if x.ndim == 2:
            x = x.expand(len(weights), -1, -1)
        return torch.baddbmm(self.bias[:, None], x, weights)


class Heads(nn.Module):
    """One linear head per member: members × batch × width to batch × members × outputs."""

    def __init__(self, members: int, width: int, outputs: int) -> None:
        super().__init__()
        self.weight = uniform(members, width, outputs, fan=width)
        self.bias = uniform(members, 1, outputs, fan=width)

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x, self.weight).transpose(0, 1)


@dataclass(kw_only=True, eq=False, repr=False)
class TabMSettings(DenseSettings):
    """The defaults suit a CPU. The authors' are `k=32, width=512, bins=48, numeric_size=16`."""

    k: int = 8
    blocks: int = 2
    width: int = 96
    dropout: float = 0.1
    bins: int = 32  # of the piecewise-linear embedding; 0 feeds numbers in as they are
    numeric_size: int = 8
    embedding_size: int = 4  # per categorical column
    learning_rate: float = 3e-3
    weight_decay: float = 3e-4
    gradient_norm: float | None = 1.0
    patience: int = 12
    averaging: bool = True

    def build(self, shape: Shape) -> FlatNetwork:
        inputs = FlatInput(shape, self.embedding_size, self.bins, self.numeric_size)
        # Members differ at first only here: one draw per member and column.
        draws = torch.randn(self.k, len(inputs.widths))
        draws = draws if inputs.numbers is not None else draws.sign()
        r = draws.repeat_interleave(torch.tensor(inputs.widths), dim=1)
        layers: list[nn.Module] = []
        for _ in range(self.blocks):
            layers += [EnsembleLinear(r, self.width), nn.ReLU(inplace=True), Dropout(self.dropout)]
            r = torch.ones(self.k, self.width)
        return FlatNetwork(inputs, *layers, Heads(self.k, self.width, shape.outputs))


def _cost(params: Params, size: Size) -> float:
    net = settings_of(TabMSettings, params)
    member = net.width * (size.columns * net.numeric_size + (net.blocks - 1) * net.width + 100)
    input_weights = size.columns * net.numeric_size * (net.k * net.width + net.bins)
    return training_seconds(net, size, net.k * member, 4 * net.blocks, input_weights)


MODEL = Model(
    name="tabm",
    family="networks",
    libraries=("torch",),
    summary="TabM: an ensemble of perceptrons in one network, with piecewise-linear embeddings",
    learner=learner_for(TabMSettings),
    spaces={
        "compact": Space(
            GAUSSIAN,
            default={"bfloat16": True},
            search={
                "k": Choice([8, 16]),
                "blocks": Choice([1, 2, 3]),
                "width": Choice([64, 96, 128, 192, 256]),
                "dropout": Uniform(0, 0.3),
                "bins": Rounded(LogUniform(4, 96)),
                "learning_rate": LogUniform(1e-3, 8e-3),
                "weight_decay": LogUniform(1e-4, 0.1),
            },
        )
    },
    cost=_cost,
)
