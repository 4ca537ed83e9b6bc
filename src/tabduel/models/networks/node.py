"""NODE (Popov, Morozov and Babenko): densely stacked layers of differentiable oblivious trees."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tabduel.models.base import Model, Size
from tabduel.models.encoding import GAUSSIAN
from tabduel.models.networks.base import Network, Settings, Shape
from tabduel.models.networks.layers import FlatInput
from tabduel.models.networks.learner import learner_for, settings_of, training_seconds
from tabduel.models.networks.oblivious_trees import ObliviousTrees
from tabduel.models.networks.qhadam import QHAdam
from tabduel.models.networks.schedules import CheckpointAverage, Schedule
from tabduel.models.networks.study import STANDARDISED, STUDY_BATCH, STUDY_TRAINING
from tabduel.models.space import Choice, LogUniform, Params, Space

INITIALISATION_ROWS = 1024
FLOATS_PER_PASS = 2**26  # in all trees' partial sums; a pass takes a few times as many in all


@dataclass(kw_only=True, eq=False, repr=False)
class NODESettings(Settings):
    layers: int = 1
    trees: int = 128  # in all layers together
    depth: int = 4
    channels: int | None = None  # a tree's outputs; by default one more than the model's, or 3
    embedding_size: int = 4  # per categorical column
    quasi_hyperbolic: bool = True  # QHAdam; otherwise Adam
    checkpoint_steps: int = 8  # between the five checkpoints of the average; 0 for no average
    learning_rate: float = 0.06
    weight_decay: float = 0.0
    patience: int = 10

    def channels_for(self, outputs: int) -> int:
        return max(outputs, self.channels or max(3, outputs + 1))

    def build(self, shape: Shape) -> "NODE":
        return NODE(self, shape)

    def optimiser(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        if self.quasi_hyperbolic:
            return QHAdam(parameters, self.learning_rate, self.weight_decay)
        return super().optimiser(parameters)

    def schedule(self, network: Network, optimiser: torch.optim.Optimizer, steps: int) -> Schedule:
        if not self.checkpoint_steps:
            return super().schedule(network, optimiser, steps)
        if self.averaging or self.plateau_decay:
            raise ValueError("Set checkpoint_steps=0 to use averaging or plateau_decay with NODE.")
        return CheckpointAverage(network, self.checkpoint_steps)


class NODE(Network):
    """A layer sees the input and all earlier trees. The output is the mean of all trees."""

    replayable = True

    def __init__(self, settings: NODESettings, shape: Shape) -> None:
        super().__init__()
        self.inputs, self.outputs = FlatInput(shape, settings.embedding_size), shape.outputs
        trees = max(1, settings.trees // settings.layers)
        channels = settings.channels_for(shape.outputs)
        layers = [
            ObliviousTrees(
                self.inputs.width + index * trees * channels,
                trees,
                settings.depth,
                # Further channels only feed later layers.
                shape.outputs if index == settings.layers - 1 else channels,
            )
            for index in range(settings.layers)
        ]
        self.layers = nn.ModuleList(layers)
        floats = trees * sum(layer.floats_per_row for layer in layers)
        self.rows_per_pass = max(1, FLOATS_PER_PASS // floats)

    def initialise(self, numeric: Tensor, codes: Tensor) -> None:
        rows = torch.randperm(len(numeric))[:INITIALISATION_ROWS]
        self.forward(numeric[rows], codes[rows], initialise=True)

    def forward(self, numeric: Tensor, codes: Tensor, initialise: bool = False) -> Tensor:
        seen, means = [self.inputs(numeric, codes).T], []
        for layer in self.layers:
            x = torch.cat(seen)
            if initialise:
                layer.initialise(x)  # type: ignore[operator]
            trees = layer(x)
            seen.append(trees.flatten(0, 1))
            means.append(trees[:, : self.outputs].mean(dim=0))
        return torch.stack(means).mean(dim=0).T


def _cost(params: Params, size: Size) -> float:
    net = settings_of(NODESettings, params)
    channels = net.channels_for(size.outputs) if net.layers > 1 else size.outputs + 0.5
    inputs = size.columns + net.trees * channels * (net.layers - 1) / (2 * net.layers)
    selection = inputs * (1 + 100 / net.rows_per_batch(size.rows))
    leaves = channels * 2**net.depth + 50 * (channels + 2) * 2 ** (net.depth / 2)
    tree = net.depth * (selection + 80) + leaves
    return training_seconds(net, size, net.trees * tree, 10 * net.layers)


MODEL = Model(
    name="node",
    family="networks",
    libraries=("torch",),
    summary="NODE: an ensemble of differentiable oblivious trees",
    learner=learner_for(NODESettings),
    spaces={
        "compact": Space(
            GAUSSIAN,
            search={
                "layers": Choice([1, 2, 4]),
                "trees": Choice([64, 128, 256]),
                "depth": Choice([3, 4, 5, 6]),
                "learning_rate": LogUniform(0.02, 0.2),
            },
        ),
        "paper": Space(
            STANDARDISED,
            default={
                **STUDY_TRAINING,
                "layers": 1,
                "trees": 2048,
                "depth": 6,
                "checkpoint_steps": 100,
                "learning_rate": 1e-3,
                "batch_size": 512,
            },
            fixed={"quasi_hyperbolic": False},
            search={
                "layers": Choice(range(1, 11)),
                "trees": Choice([256, 512, 1024, 2048]),
                "depth": Choice(range(4, 10)),
                "channels": Choice(range(1, 6)),
                "learning_rate": LogUniform(math.exp(-5), 1),
                "batch_size": STUDY_BATCH,
            },
        ),
    },
    cost=_cost,
)
