"""The multilayer perceptron."""

from dataclasses import dataclass
from itertools import pairwise

from torch import nn

from tabduel.models.base import Model, Size
from tabduel.models.encoding import GAUSSIAN
from tabduel.models.networks.base import DenseSettings, Shape
from tabduel.models.networks.layers import Dropout, FlatInput, FlatNetwork
from tabduel.models.networks.learner import (
    PAPER_GAUSSIAN,
    PAPER_TRAINING,
    learner_for,
    settings_of,
    training_seconds,
)
from tabduel.models.space import PAPER_TARGET, Choice, LogUniform, Params, Rounded, Space, Uniform


@dataclass(kw_only=True, eq=False, repr=False)
class MLPSettings(DenseSettings):
    depth: int = 2
    width: int = 192
    dropout: float = 0.1
    embedding_size: int = 8  # per categorical column
    bins: int = 24  # of the piecewise-linear embedding; 0 feeds numbers in as they are
    learning_rate: float = 2e-3
    averaging: bool = True

    def build(self, shape: Shape) -> FlatNetwork:
        inputs = FlatInput(shape, self.embedding_size, self.bins)
        layers: list[nn.Module] = []
        for fan_in, fan_out in pairwise([inputs.width, *[self.width] * self.depth]):
            layers += [nn.Linear(fan_in, fan_out), nn.ReLU(inplace=True), Dropout(self.dropout)]
        return FlatNetwork(inputs, *layers, nn.Linear(self.width, shape.outputs))


def _cost(params: Params, size: Size) -> float:
    mlp = settings_of(MLPSettings, params)
    first = mlp.width * size.columns * (8 if mlp.bins else 1)
    products = first + (mlp.depth - 1) * mlp.width**2 + 400 * mlp.bins * size.columns**0.5
    return training_seconds(mlp, size, products, mlp.depth, first + 8 * mlp.bins * size.columns)


MODEL = Model(
    name="mlp",
    family="networks",
    libraries=("torch",),
    summary="A multilayer perceptron with piecewise-linear embeddings",
    learner=learner_for(MLPSettings),
    spaces={
        "compact": Space(
            GAUSSIAN,
            default={"bfloat16": True},
            search={
                "depth": Choice([1, 2, 3, 4]),
                "width": Choice([64, 128, 192, 256, 384]),
                "dropout": Uniform(0, 0.4),
                "bins": Choice([0, 8, 24, 48]),
                "learning_rate": LogUniform(5e-4, 6e-3),
                "weight_decay": LogUniform(1e-4, 0.3),
            },
        ),
        "paper": Space(
            PAPER_GAUSSIAN,
            default={
                **PAPER_TRAINING,
                "depth": 4,
                "width": 256,
                "dropout": 0.0,
                "embedding_size": 128,
                "bins": 0,
                "learning_rate": 1e-3,
                "weight_decay": 0.01,
                "plateau_decay": True,
            },
            search={
                "depth": Rounded(Uniform(1, 8)),
                "width": Rounded(Uniform(16, 1024)),
                "embedding_size": Rounded(Uniform(64, 512)),
                "learning_rate": LogUniform(1e-5, 1e-2),
                "plateau_decay": Choice([True, False]),
                "batch_size": Choice([256, 512, 1024]),
            },
            regression=PAPER_TARGET,
        ),
    },
    cost=_cost,
)
