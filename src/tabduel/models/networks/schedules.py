"""Hooks that change the learning rate, or the weights to keep, as training goes."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import nn


class Schedule:
    """The schedule that changes nothing."""

    def after_step(self) -> None:
        pass

    def after_epoch(self, training_loss: float) -> None:
        pass

    def candidate(self, network: nn.Module) -> nn.Module:
        """The network to validate, and to keep if it is the best so far."""
        return network


@dataclass
class OnPlateau(Schedule):
    """Passes each epoch's training loss to a scheduler's `step`."""

    step: Callable[[float], None]

    def after_epoch(self, training_loss: float) -> None:
        self.step(training_loss)


class MovingAverage(Schedule):
    """Averages the weights of about the last `horizon` steps, which removes the steps' noise."""

    def __init__(self, network: nn.Module, horizon: int) -> None:
        self.average = copy.deepcopy(network)
        self.live, self.averaged = tuple(network.parameters()), tuple(self.average.parameters())
        self.horizon, self.steps = horizon, 0

    @torch.no_grad()
    def after_step(self) -> None:
        self.steps += 1
        share = 1 / min(self.horizon, 1 + self.steps / 4)  # forget the random start quickly
        torch._foreach_lerp_(self.averaged, self.live, share)

    def candidate(self, network: nn.Module) -> nn.Module:
        for kept, current in zip(self.average.buffers(), network.buffers(), strict=True):
            kept.copy_(current)
        return self.average
