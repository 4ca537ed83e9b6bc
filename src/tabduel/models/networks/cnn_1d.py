"""1D-CNN (baosenguo): a linear layer arranges a row into a signal, which is then convolved."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabduel.models.base import Model, Size
from tabduel.models.encoding import GAUSSIAN
from tabduel.models.networks.base import CyclingSettings, Shape
from tabduel.models.networks.layers import Dropout, FlatInput, FlatNetwork, uniform
from tabduel.models.networks.learner import learner_for, settings_of, training_seconds
from tabduel.models.networks.study import STANDARDISED, STUDY_BATCH, STUDY_TRAINING
from tabduel.models.space import Choice, LogUniform, Params, Rounded, Space, Uniform

LENGTH = 16  # of the signal
LARGEST_INPUT = 1e4  # no scaled training value is this large; far larger ones overflow in the gate


class Stage(nn.Module):
    """Batch norm, dropout, then a weight-normalised convolution or, without a kernel, linear map.

    A linear map has a gain per output, a convolution a single one.
    """

    def __init__(
        self, fan_in: int, fan_out: int, dropout: float, kernel: int = 0, bias: bool = True
    ) -> None:
        super().__init__()
        self.norm, self.dropout, self.kernel = nn.BatchNorm1d(fan_in), Dropout(dropout), kernel
        fan = fan_in * max(kernel, 1)
        self.direction = uniform(fan_out, fan_in, *[kernel] * bool(kernel), fan=fan)
        self.gain = nn.Parameter(self._length().detach())
        self.bias = uniform(fan_out, fan=fan) if bias else None

    def _length(self) -> Tensor:
        return self.direction.norm() if self.kernel else self.direction.norm(dim=1, keepdim=True)

    def forward(self, x: Tensor) -> Tensor:
        x, weight = self.dropout(self.norm(x)), self.direction * (self.gain / self._length())
        if self.kernel:
            return functional.conv1d(x, weight, self.bias, padding=self.kernel // 2)
        return functional.linear(x, weight, self.bias)


class Gate(nn.Sequential):
    """Multiplies its input by what its layers make of it."""

    def forward(self, x: Tensor) -> Tensor:
        return x * super().forward(x)


@dataclass(kw_only=True, eq=False, repr=False)
class CNN1DSettings(CyclingSettings):
    hidden: int = 256  # the signal's size, floored to a multiple of 16
    convolutions: int = 4  # those after the second form the gate
    dropout: float = 0.1  # doubled or tripled in the later stages
    embedding_size: int = 4  # per categorical column
    one_cycle: bool = True  # spread over `max_epochs`, with `learning_rate` as its peak
    learning_rate: float = 1e-2
    max_epochs: int = 25
    patience: int = 100

    def build(self, shape: Shape) -> FlatNetwork:
        if not 0 <= self.dropout < 1 / 3 or self.convolutions < 1:
            raise ValueError("The 1D-CNN needs 0 ≤ dropout < 1/3 and convolutions ≥ 1.")
        inputs, rate = FlatInput(shape, self.embedding_size), self.dropout
        narrow = max(1, self.hidden // LENGTH)
        wide = 2 * narrow

        def convolution(kernel: int, dropout: float) -> nn.Module:
            return nn.Sequential(Stage(wide, wide, dropout, kernel), nn.ReLU())

        layers = [
            nn.Hardtanh(-LARGEST_INPUT, LARGEST_INPUT),
            Stage(inputs.width, narrow * LENGTH, rate),
            nn.CELU(0.06),
            nn.Unflatten(1, (narrow, LENGTH)),
            Stage(narrow, wide, rate, kernel=5, bias=False),
            nn.ReLU(),
            nn.AvgPool1d(2),
        ]
        if self.convolutions > 1:
            layers.append(convolution(3, rate))
        if self.convolutions > 2:
            inner = [convolution(3, 3 * rate) for _ in range(self.convolutions - 3)]
            layers.append(Gate(*inner, convolution(5, 2 * rate)))
        head = Stage(wide * LENGTH // 4, shape.outputs, 2 * rate)
        return FlatNetwork(inputs, *layers, nn.MaxPool1d(4, 2, padding=1), nn.Flatten(), head)

    def optimiser(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        rate, decay = self.learning_rate, self.weight_decay
        return torch.optim.Adam(parameters, lr=rate, weight_decay=decay, fused=True)


def _cost(params: Params, size: Size) -> float:
    net = settings_of(CNN1DSettings, params)
    products = net.hidden * (size.columns + net.convolutions * (0.4 * net.hidden + 250))
    return training_seconds(net, size, products, 5 * net.convolutions)


MODEL = Model(
    name="cnn-1d",
    family="networks",
    libraries=("torch",),
    summary="1D-CNN: convolutions over a learnt arrangement of the columns",
    learner=learner_for(CNN1DSettings),
    spaces={
        "compact": Space(
            GAUSSIAN,
            search={
                "hidden": Choice([128, 256, 384, 512]),
                "convolutions": Choice([2, 3, 4]),
                "dropout": Uniform(0, 0.2),
                "learning_rate": LogUniform(2e-3, 3e-2),
                "weight_decay": LogUniform(1e-6, 1e-3),
            },
        ),
        "paper": Space(
            STANDARDISED,
            default={
                "hidden": 4096,
                "convolutions": 4,
                "dropout": 0.1,
                "learning_rate": 1e-2,
                "weight_decay": 1e-5,
                "batch_size": 128,
                "max_epochs": 25,
            },
            fixed={**STUDY_TRAINING, "one_cycle": False},
            search={
                "hidden": Rounded(Uniform(100, 4000)),
                "convolutions": Choice(range(1, 7)),
                "learning_rate": LogUniform(math.exp(-4), 0.5),
                "batch_size": STUDY_BATCH,
            },
        ),
    },
    cost=_cost,
)
