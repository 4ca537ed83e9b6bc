"""NODE's layer of differentiable oblivious trees. The batch is the last axis throughout."""

import torch
from torch import Tensor, nn

from tabduel.models.networks.entmax import entmax, entmoid

FLOATS_PER_GROUP = 2**19  # trees are evaluated in groups small enough to stay in the CPU's cache
FLOATS_PER_GPU_GROUP = 2**26


def leaf_weights(gates: Tensor) -> Tensor:
    """Trees × depth × batch to trees × leaves × batch. Bit i of a leaf's index picks 1 − gate i."""
    if not gates.shape[1]:
        return gates.new_ones(len(gates), 1, gates.shape[2])
    first, *others = gates.split(1, dim=1)
    weights = torch.cat([first, 1 - first], dim=1)
    for gate in others:
        taken = weights * gate
        weights = torch.cat([taken, weights - taken], dim=1)
    return weights


def mix_leaves(gates: Tensor, responses: Tensor) -> Tensor:
    """Σ leaf weight × response, as trees × channels × batch.

    A leaf's weight is a product of one from each half of the levels. Contracting the halves in
    turn needs about 2·√leaves weights per tree and row, and leaves the rest to a matrix product.
    """
    trees, depth, batch = gates.shape
    low, high = map(leaf_weights, gates.split([depth - depth // 2, depth // 2], dim=1))
    partial = torch.bmm(responses.reshape(trees, -1, low.shape[1]), low)
    return (partial.view(trees, -1, high.shape[1], batch) * high[:, None]).sum(dim=2)


class ObliviousTrees(nn.Module):
    """Inputs × batch to trees × channels × batch."""

    def __init__(self, inputs: int, trees: int, depth: int, channels: int) -> None:
        super().__init__()
        self.selection = nn.Parameter(torch.rand(trees, depth, inputs))
        self.threshold = nn.Parameter(torch.zeros(trees, depth, 1))
        self.log_temperature = nn.Parameter(torch.zeros(trees, depth, 1))
        self.response = nn.Parameter(torch.randn(trees, channels, 2**depth))
        self.floats_per_row = channels * 2 ** (depth // 2) + 2 ** (depth - depth // 2)  # per tree

    def initialise(self, x: Tensor) -> None:
        """Put each threshold at a random quantile, and all rows where its gate has a slope."""
        for selection, threshold, log_temperature in zip(
            self.selection, self.threshold, self.log_temperature, strict=True
        ):
            values = entmax(selection) @ x
            ordered = values.sort().values
            rank = torch.rand_like(threshold) * (x.shape[1] - 1)
            below, above = (ordered.gather(1, end.long()) for end in (rank.floor(), rank.ceil()))
            threshold.copy_(below.lerp(above, rank.frac()))
            spread = (values - threshold).abs().amax(dim=1, keepdim=True)
            log_temperature.copy_((spread + 1e-6).log())

    def forward(self, x: Tensor) -> Tensor:
        floats = FLOATS_PER_GPU_GROUP if x.is_cuda else FLOATS_PER_GROUP
        size = max(1, floats // (self.floats_per_row * x.shape[1]))
        parameters = self.selection, self.threshold, self.log_temperature, self.response
        groups = zip(*(each.split(size) for each in parameters), strict=True)
        return torch.cat([mix_leaves(gates(x, *splits), response) for *splits, response in groups])


def gates(x: Tensor, selection: Tensor, threshold: Tensor, log_temperature: Tensor) -> Tensor:
    """The share of each row that takes a level's first branch: trees × depth × batch."""
    margins = torch.addmm(-threshold.flatten(0, 1), entmax(selection).flatten(0, 1), x)
    return entmoid(margins.view(*selection.shape[:2], -1) * (-log_temperature).exp())
