"""DNF-Net (Katzir, Elidan and El-Yaniv): soft Boolean formulas in disjunctive normal form."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from tabduel.models.base import Model, Size
from tabduel.models.encoding import GAUSSIAN
from tabduel.models.networks.base import Network, Settings, Shape
from tabduel.models.networks.formulas import FeatureMasks, Formulas, Localisation
from tabduel.models.networks.layers import FlatInput
from tabduel.models.networks.learner import learner_for, settings_of, training_seconds
from tabduel.models.networks.schedules import OnPlateau, Schedule
from tabduel.models.networks.study import STANDARDISED, STUDY_BATCH, STUDY_TRAINING
from tabduel.models.space import Choice, LogUniform, Params, Rounded, Space, Uniform

LITERALS_PER_PASS = 2**22


@dataclass(kw_only=True, eq=False, repr=False)
class DNFNetSettings(Settings):
    formulas: int = 32  # floored to a multiple of 4
    beta: float = 1.0  # the smaller, the fewer columns a formula selects
    embedding_size: int = 4  # per categorical column
    learning_rate: float = 0.08
    weight_decay: float = 0.0
    patience: int = 10
    averaging: bool = True

    def build(self, shape: Shape) -> "DNFNet":
        return DNFNet(self, shape)

    def schedule(self, network: Network, optimiser: torch.optim.Optimizer, steps: int) -> Schedule:
        if not self.plateau_decay:
            return super().schedule(network, optimiser, steps)
        scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau
        # torch acts on the first epoch beyond its patience: here the tenth.
        return OnPlateau(scheduler(optimiser, factor=0.5, patience=9, min_lr=1e-6).step)


class DNFNet(Network):
    replayable = True

    def __init__(self, settings: DNFNetSettings, shape: Shape) -> None:
        super().__init__()
        count = max(4, settings.formulas - settings.formulas % 4)
        self.inputs = FlatInput(shape, settings.embedding_size)
        self.masks = FeatureMasks(count, self.inputs.width, settings.beta)
        self.formulas = Formulas(count, self.inputs.width)
        self.localisation = Localisation(count, self.inputs.width)
        self.head = nn.Linear(count, shape.outputs)
        self.rows_per_pass = max(128, LITERALS_PER_PASS // (42 * count))

    def forward(self, numeric: Tensor, codes: Tensor) -> Tensor:
        x = self.inputs(numeric, codes)
        return self.head(self.formulas(x, self.masks()) * self.localisation(x))

    def loss(self, numeric: Tensor, codes: Tensor, target: Tensor) -> Tensor:
        return super().loss(numeric, codes, target) + self.masks.penalty()


def _cost(params: Params, size: Size) -> float:
    net = settings_of(DNFNetSettings, params)
    return training_seconds(net, size, 42 * net.formulas * (size.columns + 120), 12)


MODEL = Model(
    name="dnf-net",
    family="networks",
    libraries=("torch",),
    summary="DNF-Net: an ensemble of soft Boolean formulas",
    learner=learner_for(DNFNetSettings),
    spaces={
        "compact": Space(
            GAUSSIAN,
            search={
                "formulas": Choice([20, 32, 64, 128]),
                "learning_rate": LogUniform(0.02, 0.15),
            },
        ),
        "paper": Space(
            STANDARDISED,
            default={
                **STUDY_TRAINING,
                "formulas": 256,
                "beta": 1.0,
                "learning_rate": 0.05,
                "batch_size": 2048,
                "plateau_decay": True,
                "averaging": False,
            },
            fixed={"plateau_decay": False},
            search={
                "formulas": Rounded(Uniform(256, 2048)),
                "beta": Uniform(0.01, 2),
                "learning_rate": LogUniform(math.exp(-4), 0.5),
                "batch_size": STUDY_BATCH,
            },
        ),
    },
    cost=_cost,
)
