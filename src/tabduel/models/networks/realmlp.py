"""RealMLP-TD (Holzmüller, Grinsztajn and Steinwart): a perceptron with tuned defaults."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Final, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabduel.metrics import RowWeights
from tabduel.models.base import Model, Size
from tabduel.models.encoding import Encoding
from tabduel.models.networks.adamw import AdamW
from tabduel.models.networks.base import Network, Settings, Shape, mean_of_rows
from tabduel.models.networks.layers import Dropout
from tabduel.models.networks.learner import NetworkLearner, settings_of, training_seconds
from tabduel.models.networks.realmlp_layers import Activation, Input, Scale, ScaledLinear
from tabduel.models.networks.schedules import ByProgress, Schedule
from tabduel.models.space import Choice, LogUniform, Params, Search, Space, Uniform

UNSCALED = Encoding("centred")  # the network scales its own inputs
INITIALISATION_ROWS = 4096
BIAS_RATE_FACTOR = 0.1
REGRESSION_ACTIVATION: Final = "mish"
REGRESSION_RATE = 0.2


def rate_share(progress: float) -> float:
    """Four cosine cycles, each twice as long as the one before."""
    return (1 - math.cos(math.tau * math.log2(1 + 15 * progress))) / 2


def regularisation_share(progress: float) -> float:
    """Flat for the first half, then a cosine down to zero."""
    return (1 + math.cos(math.tau * max(progress - 0.5, 0))) / 2


@dataclass(kw_only=True, eq=False, repr=False)
class RealMLPSettings(Settings):
    """The defaults are those for classes; the activation and the rate differ for regression."""

    layers: str = "3x128"  # depth x width
    activation: Literal["relu", "selu", "mish"] = "selu"
    dropout: float = 0.15
    frequencies: int = 16  # of the periodic embedding; 0 feeds numbers in as they are
    frequency_scale: float = 0.1
    scale_layer: bool = True
    label_smoothing: float = 0.0
    select_by_error: bool = False  # choose the epoch by error rate instead of log loss
    learning_rate: float = 0.04
    weight_decay: float = 0.02
    max_epochs: int = 48  # the schedules span these
    patience: int = 1_000_000

    latest_on_ties: ClassVar[bool] = True

    def depth_and_width(self) -> tuple[int, int]:
        depth, width = map(int, self.layers.split("x"))
        return depth, width

    def build(self, shape: Shape) -> "RealMLP":
        return RealMLP(self, shape)

    def criterion(self, predicted: Tensor, target: Tensor, weight: RowWeights = None) -> float:
        loss = super().criterion(predicted, target, weight)
        if self.select_by_error and not target.is_floating_point() and math.isfinite(loss):
            return mean_of_rows((predicted.argmax(dim=1) != target).double(), weight)
        return loss

    def optimiser(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        return AdamW(parameters, betas=(0.9, 0.95))

    def schedule(self, network: Network, optimiser: torch.optim.Optimizer, steps: int) -> Schedule:
        """Regroups the optimiser's parameters by their rate, then sets the rates at every step."""
        optimiser.param_groups.clear()
        for (factor, decays), parameters in _groups(network).items():
            optimiser.add_param_group({"params": parameters, "factor": factor, "decays": decays})
        dropouts = [module for module in network.modules() if isinstance(module, Dropout)]

        def update(progress: float) -> None:
            share = regularisation_share(progress)
            for group in optimiser.param_groups:
                factor, decays = group["factor"], group["decays"]
                group["lr"] = self.learning_rate * rate_share(progress) * factor
                group["weight_decay"] = self.weight_decay * share * factor if decays else 0.0
            for dropout in dropouts:
                dropout.rate = self.dropout * share

        inner = super().schedule(network, optimiser, steps)
        return ByProgress(update, steps * self.max_epochs, inner)


def _groups(network: nn.Module) -> dict[tuple[float, bool], list[nn.Parameter]]:
    """Parameters by the factor on their learning rate and by whether they decay."""
    groups: dict[tuple[float, bool], list[nn.Parameter]] = {}
    for module in network.modules():
        for name, parameter in module.named_parameters(recurse=False):
            is_bias = isinstance(module, ScaledLinear) and name == "bias"
            factor = BIAS_RATE_FACTOR if is_bias else getattr(module, "rate_factor", 1.0)
            groups.setdefault((factor, not is_bias), []).append(parameter)
    return groups


class RealMLP(Network):
    target_range: Tensor  # low and high per output; predictions are clipped to it

    def __init__(self, settings: RealMLPSettings, shape: Shape) -> None:
        super().__init__()
        depth, width = settings.depth_and_width()
        self.inputs = Input(shape, settings.frequencies, settings.frequency_scale)
        fan_in, self.smoothing = self.inputs.width, settings.label_smoothing
        layers: list[nn.Module] = [Scale(fan_in) if settings.scale_layer else nn.Identity()]
        for _ in range(depth):
            activation = Activation(width, settings.activation)
            layers += [ScaledLinear(fan_in, width), activation, Dropout(settings.dropout)]
            fan_in = width
        self.layers = nn.Sequential(*layers, ScaledLinear(fan_in, shape.outputs))
        unbounded = torch.tensor([[-math.inf], [math.inf]])
        self.register_buffer("target_range", unbounded.repeat(1, shape.outputs))

    def initialise(self, numeric: Tensor, codes: Tensor) -> None:
        self.eval()
        self.inputs.initialise(numeric, codes)
        rows = torch.randperm(len(numeric))[:INITIALISATION_ROWS]
        x = self.inputs(numeric[rows], codes[rows])
        for layer in self.layers:
            if isinstance(layer, ScaledLinear):
                layer.initialise(x)
            x = layer(x)

    def see_rows(self, numeric: Tensor, codes: Tensor, target: Tensor) -> None:
        if target.is_floating_point():
            self.target_range.copy_(torch.stack(target.aminmax(dim=0)))

    def forward(self, numeric: Tensor, codes: Tensor) -> Tensor:
        output = self.layers(self.inputs(numeric, codes))
        return output if self.training else output.clamp(*self.target_range)

    def loss(self, numeric: Tensor, codes: Tensor, target: Tensor) -> Tensor:
        if target.is_floating_point():
            return super().loss(numeric, codes, target)
        output = self(numeric, codes)
        return functional.cross_entropy(output, target, label_smoothing=self.smoothing)


def _learner(params: Params, classes: int, seed: int) -> NetworkLearner:
    regression = {"activation": REGRESSION_ACTIVATION, "learning_rate": REGRESSION_RATE}
    return NetworkLearner(
        RealMLPSettings, params if classes else regression | params, classes, seed
    )


def _cost(params: Params, size: Size) -> float:
    net = settings_of(RealMLPSettings, params)
    depth, width = net.depth_and_width()
    products = width * (4 * size.columns + (depth - 1) * width + 100 * depth)
    return training_seconds(net, size, products + 40 * net.frequencies * size.columns, 4 * depth)


_SEARCH: Search = {
    "activation": Choice(["relu", "selu", "mish"]),
    "frequencies": Choice([0, 16]),
    "frequency_scale": LogUniform(0.05, 0.5),
    "scale_layer": Choice([True, False]),
    "learning_rate": LogUniform(0.02, 0.3),
    "weight_decay": Choice([0.0, 0.02]),
}
MODEL = Model(
    name="realmlp",
    family="networks",
    libraries=("torch",),
    summary="RealMLP: a perceptron with periodic embeddings and tuned schedules",
    learner=_learner,
    spaces={
        "compact": Space(
            UNSCALED,
            search={
                **_SEARCH,
                "layers": Choice(["3x128", "5x64", "1x256", "3x256"]),
                "dropout": Uniform(0, 0.3),
                "frequencies": Choice([0, 16], [1, 4]),
            },
        ),
        "paper": Space(
            UNSCALED,
            default={
                "layers": "3x256",
                "label_smoothing": 0.1,
                "select_by_error": True,
                "batch_size": 256,
                "max_epochs": 256,
            },
            search={
                **_SEARCH,
                "layers": Choice(["3x256", "5x64", "1x512"]),
                "dropout": Choice([0.0, 0.15, 0.3]),
            },
            classification={"label_smoothing": Choice([0.0, 0.1])},
            for_users={"label_smoothing": 0.0, "select_by_error": False},
        ),
    },
    cost=_cost,
)
