"""The one training loop. Data stays in tensors, and a batch is a slice of a shuffled copy."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tabduel.metrics import RowWeights
from tabduel.models.base import Deadline
from tabduel.models.networks.base import Network, Settings, mean_of_rows
from tabduel.models.networks.replay import Replay
from tabduel.models.stopping import EarlyStopping, metric_loss


class Batch(NamedTuple):
    numeric: Tensor
    codes: Tensor
    target: Tensor
    weight: RowWeights = None  # `epoch_order` applies it, so no architecture's loss has to

    @property
    def tensors(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.numeric, self.codes, self.target


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seed the CPU and `device` inside the block, and leave every random state as it was."""
    gpus = [torch.device(device).index or 0] if device.startswith("cuda") else []
    with torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)  # `torch.manual_seed` would seed every GPU too
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield


def batch_edges(rows: int, size: int) -> list[int]:
    """No row is dropped. A last batch of one row joins its neighbour, for batch norm's sake."""
    return [*range(0, max(rows - 1, 1), size), rows]


def epoch_order(rows: int, weight: RowWeights) -> Tensor:
    """Shuffled rows. With weights of mean 1, each comes its weight's times, rounded at random."""
    order = torch.randperm(rows)
    if weight is None:
        return order
    ends = torch.from_numpy(weight)[order].cumsum(dim=0)
    marks = (torch.arange(rows) + torch.rand(1, dtype=torch.float64)) * ends[-1] / rows
    return order[torch.searchsorted(ends[:-1], marks)][torch.randperm(rows)]


@torch.no_grad()
def infer(network: nn.Module, numeric: Tensor, codes: Tensor, classify: bool, size: int) -> Tensor:
    """Probabilities or values, averaged over members: rows × outputs, on the inputs' device."""
    if network.training:
        network.eval()
    size, parts = min(size, getattr(network, "rows_per_pass", size)), []
    whole = len(numeric) <= size
    for chunk in (
        [(numeric, codes)] if whole else zip(numeric.split(size), codes.split(size), strict=True)
    ):
        output = network(*chunk)
        output = output.softmax(dim=-1, dtype=torch.float64) if classify else output
        parts.append(output.mean(dim=1) if output.ndim == 3 else output)
    return parts[0] if whole else torch.cat(parts)


def held_out_losses(
    network: nn.Module, settings: Settings, stop: Batch, metric: str | None, device: str
) -> tuple[float, float]:
    """What `EarlyStopping` records."""
    classify, size = not stop.target.is_floating_point(), settings.rows_per_prediction()
    predicted = infer(network, stop.numeric.to(device), stop.codes.to(device), classify, size).cpu()
    if metric == "mae":
        return mean_of_rows((predicted - stop.target).abs(), stop.weight), 0.0
    loss = settings.criterion(predicted, stop.target, stop.weight)
    return loss, metric_loss(metric, stop.target.numpy(), stop.weight, predicted.numpy)


def backpropagate(network: Network, batch: Batch, bfloat16: bool = False) -> Tensor:
    """Add the gradient of the batch's loss to the parameters', and return that loss."""

    def loss_of(part: Batch) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16) if bfloat16 else nullcontext():
            return network.loss(*part.tensors)

    rows = len(batch.target)
    if rows <= network.rows_per_pass:
        loss = loss_of(batch)
        loss.backward()
        return loss.detach()
    total = batch.numeric.new_zeros(())
    for part in map(Batch, *(each.split(network.rows_per_pass) for each in batch.tensors)):
        loss = loss_of(part) * (len(part.target) / rows)
        loss.backward()
        total = total + loss.detach()
    return total


def gradient_step(network: Network, settings: Settings, rows: int) -> Callable[..., Tensor]:
    """A function of a batch's tensors that leaves clipped gradients, and gives the loss."""
    parameters, bfloat16 = list(network.parameters()), settings.steps_in_bfloat16(network, rows)

    def step(numeric: Tensor, codes: Tensor, target: Tensor) -> Tensor:
        loss = backpropagate(network, Batch(numeric, codes, target), bfloat16)
        if settings.gradient_norm:
            nn.utils.clip_grad_norm_(parameters, settings.gradient_norm, foreach=True)
        return loss

    return Replay(step, parameters) if parameters[0].is_cuda and network.replayable else step


def train_network(
    network: Network,
    settings: Settings,
    data: Batch,
    stop: Batch | None,
    deadline: Deadline,
    device: str = "cpu",
    metric: str | None = None,
) -> EarlyStopping:
    """Leave `network` on `device`, at its best epoch on `stop`, or its last without one.

    The result has each epoch's loss on `stop`, or on the training rows without one.
    """
    settings = settings.for_columns(data.numeric.shape[1] + data.codes.shape[1])
    network.see_rows(*data.tensors)
    network.absolute_error = metric == "mae"
    network, rows = network.to(device), len(data.target)
    tensors = [part.to(device) for part in data.tensors]
    edges = batch_edges(rows, settings.rows_per_batch(rows))
    optimiser = settings.optimiser_for(network)
    schedule = settings.schedule(network, optimiser, len(edges) - 1)
    step = gradient_step(network, settings, rows)

    def run_epoch() -> float:
        network.train()
        order = epoch_order(rows, data.weight).to(device)
        numeric, codes, target = (part.index_select(0, order) for part in tensors)
        total, seen = torch.zeros((), device=device), 0
        for start, end in pairwise(edges):
            optimiser.zero_grad()
            loss = step(numeric[start:end], codes[start:end], target[start:end])
            optimiser.step()
            schedule.after_step()
            total, seen = total.add_(loss, alpha=end - start), end
            if end < rows and deadline.passed():
                break
        return total.item() / seen

    stopping = EarlyStopping(settings.patience, settings.tolerance, settings.latest_on_ties)
    best_weights = None
    for epoch in range(settings.max_epochs):
        if (stop is not None and stopping.is_due) or (epoch and deadline.passed()):
            break
        loss = run_epoch()
        schedule.after_epoch(loss)
        candidate = schedule.candidate(network)
        losses = (
            (loss,) if stop is None else held_out_losses(candidate, settings, stop, metric, device)
        )
        is_best = stopping.record(*losses)
        if not math.isfinite(loss):  # a held-out loss may overflow on one odd row, and recover
            break
        if is_best or stop is None:
            best_weights = {name: each.clone() for name, each in candidate.state_dict().items()}
    if best_weights is None:
        raise FloatingPointError("training diverged in its first epoch; lower the learning rate")
    network.load_state_dict(best_weights)
    return stopping
