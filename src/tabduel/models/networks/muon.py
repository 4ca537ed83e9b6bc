"""Muon (Jordan et al.): a matrix steps along its momentum, with every direction equally long."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from tabduel.models.networks.adamw import AdamW
from tabduel.models.networks.precision import pays_for_squares

MOMENTUM = 0.9
ITERATIONS = 3
STEP = 0.4  # the root mean square of a step, over the learning rate
QUINTIC = (3.4445, -4.7750, 2.0315)  # it takes every singular value towards 1 quickly


def orthogonalised(matrices: Tensor) -> Tensor:
    """Newton–Schulz iterations on a stack of matrices."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / (torch.linalg.matrix_norm(x, keepdim=True) + 1e-12)
    a, b, c = QUINTIC
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.mT if tall else x


class Muon(AdamW):
    """For stacks of `matrices`, beside AdamW for the `others`."""

    def __init__(
        self,
        matrices: Iterable[nn.Parameter],
        others: Iterable[nn.Parameter],
        lr: float,
        weight_decay: float,
        bfloat16: bool = False,
    ) -> None:
        super().__init__(others, lr, weight_decay, betas=(0.9, 0.99))
        self.momenta = {matrix: torch.zeros_like(matrix) for matrix in matrices}
        self.bfloat16 = bfloat16

    def zero_grad(self, set_to_none: bool = True) -> None:
        super().zero_grad()
        for matrix in self.momenta:
            matrix.grad = None

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        super().step()
        rate, decay = (self.param_groups[0][name] for name in ("lr", "weight_decay"))
        for matrix, momentum in self.momenta.items():
            assert matrix.grad is not None
            ahead = matrix.grad.lerp_(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM)
            if self.bfloat16 and pays_for_squares(ahead):
                ahead = ahead.bfloat16()
            length = STEP * rate * max(matrix.shape[1:]) ** 0.5
            matrix.mul_(1 - rate * decay).sub_(orthogonalised(ahead), alpha=length)
