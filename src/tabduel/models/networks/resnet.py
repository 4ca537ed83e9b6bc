"""The residual network of Gorishniy et al. (2021)."""

from dataclasses import dataclass
from typing import Literal

from torch import Tensor, nn

from tabduel.models.base import Model, Size
from tabduel.models.encoding import GAUSSIAN
from tabduel.models.networks.base import CyclingSettings, Shape
from tabduel.models.networks.layers import Dropout, FlatInput, FlatNetwork, reglu
from tabduel.models.networks.learner import (
    PAPER_GAUSSIAN,
    PAPER_TRAINING,
    learner_for,
    settings_of,
    training_seconds,
)
from tabduel.models.space import PAPER_TARGET, Choice, LogUniform, Params, Rounded, Space, Uniform


@dataclass(kw_only=True, eq=False, repr=False)
class ResNetSettings(CyclingSettings):
    blocks: int = 2
    width: int = 96
    hidden_factor: float = 1.0
    hidden_dropout: float = 0.2
    residual_dropout: float = 0.0
    normalisation: Literal["batch", "layer"] = "batch"
    embedding_size: int = 8  # per categorical column
    bins: int = 24  # of the piecewise-linear embedding; 0 feeds numbers in as they are
    learning_rate: float = 2e-3
    averaging: bool = True

    def norm(self) -> nn.Module:
        return {"batch": nn.BatchNorm1d, "layer": nn.LayerNorm}[self.normalisation](self.width)

    def build(self, shape: Shape) -> FlatNetwork:
        inputs = FlatInput(shape, self.embedding_size, self.bins)
        return FlatNetwork(
            inputs,
            nn.Linear(inputs.width, self.width),
            *(Block(self) for _ in range(self.blocks)),
            self.norm(),
            nn.ReLU(),
            nn.Linear(self.width, shape.outputs),
        )


class Block(nn.Module):
    def __init__(self, settings: ResNetSettings) -> None:
        super().__init__()
        hidden = int(settings.width * settings.hidden_factor)
        self.widen = nn.Sequential(settings.norm(), nn.Linear(settings.width, 2 * hidden))
        self.narrow = nn.Sequential(
            Dropout(settings.hidden_dropout),
            nn.Linear(hidden, settings.width),
            Dropout(settings.residual_dropout),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.narrow(reglu(self.widen(x)))


def _cost(params: Params, size: Size) -> float:
    net = settings_of(ResNetSettings, params)
    products = net.width * (size.columns * 8 + net.blocks * 3 * net.hidden_factor * net.width)
    products += 400 * net.bins * size.columns**0.5
    input_weights = 8 * size.columns * (net.width + net.bins)
    return training_seconds(net, size, products, 4 * net.blocks, input_weights)


MODEL = Model(
    name="resnet",
    family="networks",
    libraries=("torch",),
    summary="A residual network with piecewise-linear embeddings",
    learner=learner_for(ResNetSettings),
    spaces={
        "compact": Space(
            GAUSSIAN,
            search={
                "blocks": Choice([1, 2, 3, 4]),
                "width": Choice([48, 64, 96, 128, 192]),
                "hidden_factor": Uniform(1, 2),
                "hidden_dropout": Uniform(0, 0.5),
                "residual_dropout": Uniform(0, 0.3),
                "normalisation": Choice(["batch", "layer"]),
                "bins": Choice([0, 8, 24, 48]),
                "learning_rate": LogUniform(5e-4, 6e-3),
                "weight_decay": LogUniform(1e-4, 0.3),
            },
        ),
        "paper": Space(
            PAPER_GAUSSIAN,
            default={
                **PAPER_TRAINING,
                "blocks": 8,
                "width": 256,
                "hidden_factor": 2.0,
                "hidden_dropout": 0.2,
                "residual_dropout": 0.2,
                "normalisation": "batch",
                "embedding_size": 128,
                "bins": 0,
                "learning_rate": 1e-3,
                "weight_decay": 1e-7,
                "plateau_decay": True,
            },
            search={
                "blocks": Rounded(Uniform(1, 16)),
                "width": Rounded(Uniform(64, 1024)),
                "hidden_factor": Uniform(1, 4),
                "hidden_dropout": Uniform(0, 0.5),
                "residual_dropout": Uniform(0, 0.5),
                "normalisation": Choice(["batch", "layer"]),
                "embedding_size": Rounded(Uniform(64, 512)),
                "learning_rate": LogUniform(1e-5, 1e-2),
                "weight_decay": LogUniform(1e-8, 1e-3),
                "plateau_decay": Choice([True, False]),
                "batch_size": Choice([256, 512, 1024]),
            },
            regression=PAPER_TARGET,
        ),
    },
    cost=_cost,
)
