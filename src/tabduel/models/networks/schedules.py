"""Hooks that change the learning rate, or the weights to keep, as training goes."""

import copy
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import nn
from torch.optim.swa_utils import get_ema_multi_avg_fn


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

    def after_step(self) -> None:
        self.steps += 1
        share = 1 / min(self.horizon, 1 + self.steps / 4)  # forget the random start quickly
        get_ema_multi_avg_fn(1 - share)(self.averaged, self.live, None)

    def candidate(self, network: nn.Module) -> nn.Module:
        for kept, current in zip(self.average.buffers(), network.buffers(), strict=True):
            kept.copy_(current)
        return self.average


class CheckpointAverage(Schedule):
    """Averages five checkpoints: the current weights and the four before, `every` steps apart."""

    def __init__(self, network: nn.Module, every: int) -> None:
        self.average = copy.deepcopy(network)
        self.live, self.every, self.steps = tuple(network.parameters()), every, 0
        self.snapshots: deque[list[torch.Tensor]] = deque(maxlen=5)

    def after_step(self) -> None:
        self.steps += 1
        if self.steps % self.every == 0:
            self.snapshots.append([each.detach().clone() for each in self.live])

    @torch.no_grad()
    def candidate(self, network: nn.Module) -> nn.Module:
        unsaved = [self.live] if self.steps % self.every else []
        latest = [*self.snapshots, *unsaved][-5:]
        self.average.load_state_dict(network.state_dict())
        for kept, *versions in zip(self.average.parameters(), *latest, strict=True):
            kept.copy_(sum(versions) / len(versions))
        return self.average


def one_cycle(progress: float) -> float:
    """The share of the peak rate: cosines up from a thousandth over the first tenth, then down."""
    if progress < 0.1:
        return 1 - 0.999 * (1 + math.cos(math.pi * progress / 0.1)) / 2
    return (1 + math.cos(math.pi * (progress - 0.1) / 0.9)) / 2


class ByProgress(Schedule):
    """Before each step, tells `update` the share of all `steps` that is done. Wraps `inner`."""

    def __init__(self, update: Callable[[float], None], steps: int, inner: Schedule) -> None:
        if isinstance(inner, OnPlateau):
            raise ValueError("plateau_decay conflicts with this network's learning-rate schedule.")
        self.update, self.steps, self.inner, self.done = update, steps, inner, 0
        update(0.0)

    def after_step(self) -> None:
        self.inner.after_step()
        self.done += 1
        self.update(self.done / self.steps)

    def after_epoch(self, training_loss: float) -> None:
        self.inner.after_epoch(training_loss)

    def candidate(self, network: nn.Module) -> nn.Module:
        return self.inner.candidate(network)
