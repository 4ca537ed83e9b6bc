"""What an architecture declares: a module, and settings that build and train it."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tabduel.metrics import RowWeights
from tabduel.models.base import Rows
from tabduel.models.networks.adamw import AdamW
from tabduel.models.networks.precision import pays_for_steps
from tabduel.models.networks.schedules import (
    ByProgress,
    MovingAverage,
    OnPlateau,
    Schedule,
    one_cycle,
)


@dataclass(frozen=True)
class Shape:
    numeric: int
    cardinalities: tuple[int, ...]
    sources: tuple[str, ...]  # the table column behind each input column
    outputs: int  # classes, or regression targets


class Network(nn.Module):
    """`forward(numeric, codes)` gives batch × outputs, or batch × members × outputs.

    Members train on the mean of their losses and predict by averaging.
    """

    # Bounds memory: a larger batch goes through in parts, whose gradients add up. Only for a
    # network whose rows do not interact.
    rows_per_pass: int = sys.maxsize
    # A GPU may record a training step and replay it. So the step reads no value back, and
    # depends on nothing that changes outside its tensors.
    replayable = False
    absolute_error = False  # regression trains and stops on it, in place of squared error

    def initialise(self, numeric: Tensor, codes: Tensor) -> None:
        """Set, from the training rows, whatever depends on data. It must live in `state_dict`."""

    def see_rows(self, numeric: Tensor, codes: Tensor, target: Tensor) -> None:
        """Like `initialise`, for whatever depends on the training targets too."""

    def loss(self, numeric: Tensor, codes: Tensor, target: Tensor) -> Tensor:
        """The training loss. Override it to add a penalty."""
        return supervised_loss(self(numeric, codes), target, self.absolute_error)


def supervised_loss(output: Tensor, target: Tensor, absolute: bool = False) -> Tensor:
    """Squared or absolute error for floats (batch × outputs); cross-entropy for class numbers."""
    if output.ndim == 3:
        target = target.repeat_interleave(output.shape[1], dim=0)
        output = output.flatten(0, 1)
    if target.is_floating_point():
        return (functional.l1_loss if absolute else functional.mse_loss)(output, target)
    return functional.cross_entropy(output, target)


def mean_of_rows(losses: Tensor, weight: RowWeights) -> float:
    if weight is None:
        return losses.mean().item()
    return float(np.average(losses.reshape(len(weight), -1).mean(dim=1).numpy(), weights=weight))


def prediction_loss(predicted: Tensor, target: Tensor, weight: RowWeights) -> float:
    """The squared error of values, or the log loss of probabilities."""
    if target.is_floating_point():
        return mean_of_rows((predicted - target).square(), weight)
    return -mean_of_rows(predicted.gather(1, target[:, None]).clamp_min(1e-15).log(), weight)


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """Hyperparameters of training. An architecture adds its own and says how to `build` it."""

    learning_rate: float = 1e-3
    weight_decay: float = 1e-5
    batch_size: int | Literal["auto"] = "auto"
    max_epochs: int = 300
    early_stopping: bool = True
    patience: int = 16  # epochs without a gain on the early-stopping rows
    tolerance: float = 0.0  # the relative fall in loss that counts as a gain
    gradient_norm: float | None = None
    plateau_decay: bool = False  # Grinsztajn et al.'s scheduler
    averaging: bool = False  # validate and keep a moving average of the weights

    latest_on_ties: ClassVar[bool] = False  # which of two equally good epochs is kept

    def build(self, shape: Shape) -> Network:
        raise NotImplementedError

    def for_columns(self, columns: int) -> Self:
        """The settings that train on a table this wide."""
        return self

    def rows_per_batch(self, rows: int) -> int:
        """By default a power of two that gives an epoch about 32 steps."""
        if self.batch_size != "auto":
            return self.batch_size
        return int(np.clip(2 ** round(np.log2(max(rows, 1) / 32)), 16, 512))

    def steps_in_bfloat16(self, network: Network, rows: int) -> bool:
        return False

    def rows_per_prediction(self) -> int:
        return 1024

    def optimiser(self, parameters: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        return AdamW(parameters, self.learning_rate, self.weight_decay)

    def optimiser_for(self, network: Network) -> torch.optim.Optimizer:
        """Override it to treat some of the parameters differently."""
        return self.optimiser(network.parameters())

    def schedule(self, network: Network, optimiser: torch.optim.Optimizer, steps: int) -> Schedule:
        """`steps` is the number of steps in an epoch."""
        if self.plateau_decay:
            scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau
            return OnPlateau(scheduler(optimiser, factor=0.2, patience=30, min_lr=2e-5).step)
        if self.averaging:
            return MovingAverage(network, horizon=2 * steps)
        return Schedule()

    def criterion(self, predicted: Tensor, target: Tensor, weight: RowWeights = None) -> float:
        """What picks the best epoch, from probabilities or values. Lower is better."""
        return prediction_loss(predicted, target, weight)

    def hold_out(self, rows: Rows) -> tuple[Rows, Rows]:
        """Training and early-stopping rows: the first fifth of each class stops training."""
        if rows.target.dtype.kind == "f":
            return rows.hold_out(np.arange(-(-len(rows.target) // 5)))
        members = (np.flatnonzero(rows.target == label) for label in np.unique(rows.target))
        held = np.concatenate([each[: round(len(each) / 5)] for each in members])
        return rows.hold_out(np.sort(held))


@dataclass(kw_only=True, eq=False, repr=False)
class CyclingSettings(Settings):
    """For an architecture with no schedule of its own."""

    one_cycle: bool = False  # the rate rises to `learning_rate`, then falls to 0 at `max_epochs`

    def schedule(self, network: Network, optimiser: torch.optim.Optimizer, steps: int) -> Schedule:
        def update(progress: float) -> None:
            optimiser.param_groups[0]["lr"] = self.learning_rate * one_cycle(progress)

        inner = super().schedule(network, optimiser, steps)
        return ByProgress(update, steps * self.max_epochs, inner) if self.one_cycle else inner


@dataclass(kw_only=True, eq=False, repr=False)
class DenseSettings(CyclingSettings):
    """For an architecture whose time goes into a few large products."""

    bfloat16: bool = False  # for those products in training, where that is quicker

    def steps_in_bfloat16(self, network: Network, rows: int) -> bool:
        return self.bfloat16 and pays_for_steps(network, self.rows_per_batch(rows))
