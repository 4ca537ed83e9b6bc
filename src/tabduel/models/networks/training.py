"""The one training loop. Data stays in tensors, and a batch is a slice of a shuffled copy."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tabduel.models.base import Deadline
from tabduel.models.networks.base import Network, Settings, prediction_loss


class Batch(NamedTuple):
    numeric: Tensor
    codes: Tensor
    target: Tensor

    def to(self, device: str) -> "Batch":
        return Batch(*(part.to(device) for part in self))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch inside the block, and leave the caller's random state as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def batch_edges(rows: int, size: int) -> list[int]:
    """No row is dropped. A last batch of one row joins its neighbour, for batch norm's sake."""
    return [*range(0, max(rows - 1, 1), size), rows]


@torch.no_grad()
def infer(network: nn.Module, numeric: Tensor, codes: Tensor, classify: bool, size: int) -> Tensor:
    """Probabilities or values, averaged over members: rows × outputs."""
    network.eval()
    size = min(size, getattr(network, "rows_per_pass", size))
    device, parts = next(network.parameters()).device, []
    for chunk in zip(numeric.split(size), codes.split(size), strict=True):
        output = network(*(each.to(device) for each in chunk))
        output = output.double().softmax(dim=-1) if classify else output
        parts.append(output.mean(dim=1) if output.ndim == 3 else output)
    return torch.cat(parts).cpu()


def held_out_loss(
    network: nn.Module,
    stop: Batch,
    size: int,
    criterion: Callable[[Tensor, Tensor], float] = prediction_loss,
) -> float:
    classify = not stop.target.is_floating_point()
    return criterion(infer(network, stop.numeric, stop.codes, classify, size), stop.target)


def backpropagate(network: Network, batch: Batch) -> Tensor:
    """Add the gradient of the batch's loss to the parameters', and return that loss."""
    rows = len(batch.target)
    if rows <= network.rows_per_pass:
        loss = network.loss(*batch)
        loss.backward()
        return loss.detach()
    total = batch.numeric.new_zeros(())
    for part in map(Batch, *(each.split(network.rows_per_pass) for each in batch)):
        loss = network.loss(*part) * (len(part.target) / rows)
        loss.backward()
        total = total + loss.detach()
    return total


def train_network(
    network: Network,
    settings: Settings,
    data: Batch,
    stop: Batch | None,
    deadline: Deadline,
    device: str = "cpu",
) -> list[float]:
    """Leave `network` on `device`, at its best epoch on `stop`, or its last without one.

    Returns each epoch's loss on `stop`, or on the training rows without one.
    """
    settings = settings.for_columns(data.numeric.shape[1] + data.codes.shape[1])
    network.see_target(data.target)
    network, data, rows = network.to(device), data.to(device), len(data.target)
    edges = batch_edges(rows, settings.rows_per_batch(rows))
    parameters = list(network.parameters())
    optimiser = settings.optimiser(parameters)
    schedule = settings.schedule(network, optimiser, len(edges) - 1)

    def run_epoch() -> float:
        network.train()
        order = torch.randperm(rows).to(device)
        shuffled = [part.index_select(0, order) for part in data]
        total, seen = torch.zeros((), device=device), 0
        for start, end in pairwise(edges):
            optimiser.zero_grad()
            loss = backpropagate(network, Batch(*(part[start:end] for part in shuffled)))
            if settings.gradient_norm:
                nn.utils.clip_grad_norm_(parameters, settings.gradient_norm, foreach=True)
            optimiser.step()
            schedule.after_step()
            total, seen = total.add_(loss, alpha=end - start), end
            if end < rows and deadline.passed():
                break
        return total.item() / seen

    losses: list[float] = []
    best_loss, best_weights, to_beat, stale = math.inf, None, math.inf, 0
    while len(losses) < settings.max_epochs and stale < settings.patience:
        if losses and deadline.passed():
            break
        loss = run_epoch()
        schedule.after_epoch(loss)
        candidate = schedule.candidate(network)
        if stop is not None:
            loss = held_out_loss(
                candidate, stop, settings.rows_per_prediction(), settings.criterion
            )
            gained = loss < to_beat
            to_beat, stale = (
                (loss * (1 - settings.tolerance), 0) if gained else (to_beat, stale + 1)
            )
        losses.append(loss)
        if not math.isfinite(loss):
            break
        if stop is None or loss < best_loss or (settings.latest_on_ties and loss == best_loss):
            best_loss = loss
            best_weights = {name: each.clone() for name, each in candidate.state_dict().items()}
    if best_weights is None:
        raise FloatingPointError("training diverged in its first epoch; lower the learning rate")
    network.load_state_dict(best_weights)
    return losses
