"""On a GPU, a small network's step goes to launching kernels, so it is recorded and replayed."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

STEPS_BEFORE = 50  # run as usual, for libraries to set up and running statistics to settle


@cache
def _stream(device: torch.device) -> torch.cuda.Stream:
    """One for all fits, as each stream gets a workspace of its own."""
    return torch.cuda.Stream(device)


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    loss: Tensor
    gradients: list[Tensor | None]


class Replay:
    """Stands in for `step`, which sets the parameters' gradients from a batch and gives its loss.

    Each size of batch gets a CUDA graph. The loss is overwritten by the next step of that size.
    """

    def __init__(self, step: Callable[..., Tensor], parameters: Sequence[nn.Parameter]) -> None:
        self.step, self.parameters, self.calls = step, parameters, 0
        self.recordings: dict[int, _Recording] = {}

    def __call__(self, *batch: Tensor) -> Tensor:
        self.calls += 1
        if self.calls <= STEPS_BEFORE:
            return self.step(*batch)
        if (rows := len(batch[0])) not in self.recordings:
            self.recordings[rows] = self._record([each.clone() for each in batch])
        recording = self.recordings[rows]
        for recorded, given in zip(recording.inputs, batch, strict=True):
            recorded.copy_(given)
        recording.graph.replay()
        for parameter, gradient in zip(self.parameters, recording.gradients, strict=True):
            parameter.grad = gradient
        return recording.loss

    def _record(self, inputs: list[Tensor]) -> _Recording:
        graph, device = torch.cuda.CUDAGraph(), inputs[0].device
        recorder = torch.cuda.graph(graph, None, _stream(device), "thread_local")
        with torch.cuda.device(device), recorder:
            loss = self.step(*inputs)
        return _Recording(graph, inputs, loss, [each.grad for each in self.parameters])
