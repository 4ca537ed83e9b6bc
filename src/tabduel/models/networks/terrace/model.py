"""terrace: gated staircase embeddings, each as fine as its column supports, under a few members."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from tabduel.models.base import Model, Size
from tabduel.models.cells import as_outputs
from tabduel.models.encoding import GAUSSIAN
from tabduel.models.networks.base import DenseSettings, Network, Shape
from tabduel.models.networks.layers import CategoryEmbeddings
from tabduel.models.networks.learner import learner_for, likely_epochs, settings_of
from tabduel.models.networks.muon import Muon
from tabduel.models.networks.tabm import Heads
from tabduel.models.networks.terrace.layers import CoarseSteps, FineTables, Gates, MemberLinear
from tabduel.models.networks.terrace.survey import MOST_ROWS, Survey
from tabduel.models.space import Choice, LogUniform, Params, Space

MOST_INPUTS = 400  # a wider table gets narrower embeddings


class Terrace(Network):
    replayable = True

    def __init__(self, shape: Shape, settings: "TerraceSettings") -> None:
        super().__init__()
        columns, k = shape.numeric + len(shape.cardinalities), settings.k
        size, self.outputs = settings.embedding_width(columns), shape.outputs
        self.coarse = CoarseSteps(shape.numeric, settings.steps, size)
        self.fine = FineTables(min(settings.tables, shape.numeric), size)
        self.categories = CategoryEmbeddings(shape.cardinalities, size)
        self.gates = Gates(columns, settings.gate_floor)
        widths = pairwise([columns * size, *[settings.width] * settings.depth])
        self.hidden = nn.ModuleList(MemberLinear(k, *each) for each in widths)
        self.heads = Heads(k, settings.width, shape.outputs)

    def see_rows(self, numeric: Tensor, codes: Tensor, target: Tensor) -> None:
        values = target.numpy()
        outputs = values if target.is_floating_point() else as_outputs(values, self.outputs)
        survey = Survey.of(numeric.numpy(), codes.numpy(), outputs)
        self.fine.assign(survey)
        self.gates.assign(survey)

    def forward(self, numeric: Tensor, codes: Tensor) -> Tensor:
        numbers, parts = numeric.T.contiguous(), []
        if numeric.shape[1]:
            parts.append(self.fine(numbers, self.coarse(numbers)))
        if codes.shape[1]:
            parts.append(self.categories(codes).permute(1, 2, 0))
        x = self.gates(torch.cat(parts)).flatten(0, 1).T
        for layer in self.hidden:
            x = layer(x).relu_()
        return self.heads(x)


@dataclass(kw_only=True, eq=False, repr=False)
class TerraceSettings(DenseSettings):
    k: int = 3  # members
    depth: int = 2
    width: int = 96
    embedding_size: int = 6  # per column
    steps: int = 64  # of each number's staircase
    tables: int = 4  # the most numbers that get a fine table
    gate_floor: float = 0.1  # the gate of a column with no evidence; 1 leaves all open
    muon: bool = True  # for the hidden matrices; otherwise AdamW
    learning_rate: float = 0.0125
    weight_decay: float = 0.3
    max_epochs: int = 12
    patience: int = 8
    one_cycle: bool = True
    averaging: bool = True

    def build(self, shape: Shape) -> Terrace:
        return Terrace(shape, self)

    def embedding_width(self, columns: int) -> int:
        return min(self.embedding_size, max(2, MOST_INPUTS // columns))

    def optimiser_for(self, network: Network) -> torch.optim.Optimizer:
        assert isinstance(network, Terrace)
        if not self.muon:
            return super().optimiser_for(network)
        matrices = [each for each in network.hidden.parameters() if each.shape[1] > 1]
        others = [each for each in network.parameters() if all(each is not m for m in matrices)]
        return Muon(matrices, others, self.learning_rate, self.weight_decay, self.bfloat16)


def _cost(params: Params, size: Size) -> float:
    net = settings_of(TerraceSettings, params)
    inputs = size.columns * net.embedding_width(size.columns)
    weights = net.k * net.width * (inputs + (net.depth - 1) * net.width)
    step = 1.2e-3 + (2.5e-10 * net.width if net.muon else 3e-9) * weights
    row = 1.3e-10 * weights + 1.5e-8 * inputs
    epoch = size.rows * (row + step / net.rows_per_batch(size.rows))
    survey = 2e-7 * min(size.rows, MOST_ROWS) * size.columns
    return survey + likely_epochs(net, size.rows) * epoch


MODEL = Model(
    name="terrace",
    family="networks",
    libraries=("torch",),
    summary="Gated staircase embeddings with a resolution for each column, under a few perceptrons",
    learner=learner_for(TerraceSettings),
    spaces={
        "compact": Space(
            GAUSSIAN,
            default={"bfloat16": True},
            search={
                "depth": Choice([2, 3, 4]),
                "width": Choice([64, 96, 128]),
                "steps": Choice([4, 16, 64, 128]),
                "gate_floor": LogUniform(0.05, 1),
                "learning_rate": LogUniform(0.005, 0.025),
                "weight_decay": LogUniform(0.05, 0.6),
            },
        )
    },
    cost=_cost,
)
