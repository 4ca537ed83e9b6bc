"""Quasi-hyperbolic Adam (Ma and Yarats)."""

from collections.abc import Iterable

import torch
from torch import nn


class QHAdam(torch.optim.Optimizer):
    """Adam that steps along (1 − ν)·gradient + ν·momentum, with decoupled weight decay.

    The defaults are NODE's. Its second ν is 1, which leaves Adam's denominator as it is.
    """

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        lr: float,
        weight_decay: float = 0.0,
        nu: float = 0.7,
        betas: tuple[float, float] = (0.95, 0.998),
    ) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})
        self.nu, self.betas = nu, betas

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    self._update(parameter, parameter.grad, group["lr"], group["weight_decay"])

    def _update(self, value: torch.Tensor, gradient: torch.Tensor, lr: float, decay: float) -> None:
        state = self.state[value]
        if not state:
            state.update(steps=0, mean=torch.zeros_like(value), square=torch.zeros_like(value))
        state["steps"] += 1
        # With these shares, the moving averages are already corrected for their start at zero.
        first, second = ((1 - beta) / (1 - beta ** state["steps"]) for beta in self.betas)
        mean = state["mean"].lerp_(gradient, first)
        square = state["square"].mul_(1 - second).addcmul_(gradient, gradient, value=second)
        if decay:
            value.mul_(1 - lr * decay)
        value.addcdiv_(gradient.lerp(mean, self.nu), square.sqrt().add_(1e-8), value=-lr)
