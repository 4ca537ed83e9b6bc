"""TabNet's hyperparameters, under the names that pytorch-tabnet's users know."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import nn

from tabduel.errors import InputError
from tabduel.models.networks.base import Network, Settings, Shape
from tabduel.models.networks.schedules import MovingAverage, Schedule
from tabduel.models.networks.tabnet.encoder import Design, TabNetEncoder
from tabduel.models.networks.tabnet.network import TabNet

LEAST = {
    "n_d": 1,
    "n_a": 1,
    "n_steps": 1,
    "gamma": 1,  # below 1 a prior can turn negative, and attention then seeks what it should shun
    "n_shared": 0,
    "n_independent": 0,
    "cat_emb_dim": 1,
    "virtual_batch_size": 2,
    "lambda_sparse": 0,
}


class AverageWithStatistics(MovingAverage):
    """Also averages the norms' statistics: the latest ones suit only the latest weights."""

    def __init__(self, network: nn.Module, horizon: int) -> None:
        super().__init__(network, horizon)
        self.live = tuple(network.state_dict().values())
        self.averaged = tuple(self.average.state_dict().values())

    def candidate(self, network: nn.Module) -> nn.Module:
        return self.average


@dataclass
class Decaying(Schedule):
    """Multiplies the learning rate by `factor` after each step, on top of another schedule."""

    inner: Schedule
    optimiser: torch.optim.Optimizer
    factor: float

    def after_step(self) -> None:
        self.inner.after_step()
        for group in self.optimiser.param_groups:
            group["lr"] *= self.factor

    def after_epoch(self, training_loss: float) -> None:
        self.inner.after_epoch(training_loss)

    def candidate(self, network: nn.Module) -> nn.Module:
        return self.inner.candidate(network)


@dataclass(kw_only=True, eq=False, repr=False)
class SharedSettings(Design, Settings):
    """What supervised training and pretraining both take."""

    pretraining_ratio: float = 0.3  # the share of cells hidden in pretraining
    learning_rate: float = 0.02
    decay_rate: float = 1.0  # the learning rate falls by this factor every `decay_steps` steps
    decay_steps: int = 500
    max_steps: int | None = None  # training ends with the epoch that reaches it
    weight_decay: float = 0.3
    batch_size: int | Literal["auto"] = "auto"
    max_epochs: int = 200
    gradient_norm: float | None = 1.0
    averaging: bool = True

    def check(self) -> None:
        for name, least in LEAST.items():
            if not (value := getattr(self, name, least)) >= least:
                raise InputError(f"TabNet's {name} must be at least {least}, not {value}.")
        if not self.n_shared + self.n_independent:
            raise InputError("TabNet needs a layer: raise n_shared or n_independent above 0.")
        if not 0 < self.pretraining_ratio < 1:
            raise InputError("TabNet's pretraining_ratio must lie strictly between 0 and 1.")
        if not 0 < self.momentum <= 1:
            raise InputError("TabNet's momentum must be above 0 and at most 1.")
        if self.batch_size != "auto" and self.batch_size < 2:
            raise InputError("TabNet's batch_size must be at least 2, for batch norm's sake.")

    def rows_per_batch(self, rows: int) -> int:
        """By default a power of two that gives an epoch about 16 steps."""
        if self.batch_size != "auto":
            return self.batch_size
        return int(np.clip(2 ** round(np.log2(max(rows, 1) / 16)), 32, 1024))

    def rows_per_prediction(self) -> int:
        return 2048

    def epochs(self, rows: int) -> int:
        """The most epochs that `max_epochs` and `max_steps` allow."""
        if self.max_steps is None:
            return self.max_epochs
        steps = -(-rows // self.rows_per_batch(rows))
        return min(self.max_epochs, -(-self.max_steps // steps))

    def schedule(self, network: Network, optimiser: torch.optim.Optimizer, steps: int) -> Schedule:
        inner = (
            AverageWithStatistics(network, horizon=3 * steps)
            if self.averaging and not self.plateau_decay
            else super().schedule(network, optimiser, steps)
        )
        return Decaying(inner, optimiser, self.decay_rate ** (1 / self.decay_steps))


@dataclass(kw_only=True, eq=False, repr=False)
class TabNetSettings(SharedSettings):
    lambda_sparse: float = 0.01  # the weight of the masks' entropy in the loss
    head_bias: bool = True
    pretrain: bool = False  # first learn to fill in hidden cells

    def build(self, shape: Shape) -> TabNet:
        self.check()
        encoder = TabNetEncoder(self, shape)
        return TabNet(encoder, shape.outputs, self.head_bias, self.lambda_sparse)
