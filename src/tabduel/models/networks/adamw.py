"""AdamW for small networks, whose steps are so short that torch's bookkeeping outweighs them."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import nn
from torch.optim.adamw import adamw


class AdamW(torch.optim.Optimizer):
    """The steps of `torch.optim.AdamW(fused=True)`, through its functional form.

    `Optimizer.__init__` is left out: it imports torch's compiler, which costs each worker over a
    second, and it wraps every step in hooks. Schedules need only `param_groups`.
    """

    def __init__(
        self,
        parameters: Iterable[nn.Parameter],
        lr: float = 1e-3,
        weight_decay: float = 0.0,
        betas: tuple[float, float] = (0.9, 0.999),
    ) -> None:
        self.defaults = {"lr": lr, "weight_decay": weight_decay, "betas": betas}
        self.param_groups = []
        self.add_param_group({"params": list(parameters)})

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        parameters = param_group["params"]
        state = [(torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())) for p in parameters]
        self.param_groups.append(self.defaults | param_group | {"state": state})

    def zero_grad(self, set_to_none: bool = True) -> None:
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            pairs = zip(group["params"], group["state"], strict=True)
            used = [(p, p.grad, *state) for p, state in pairs if p.grad is not None]
            if not used:
                continue
            parameters, gradients, means, squares, steps = map(list, zip(*used, strict=True))
            adamw(
                *(parameters, gradients, means, squares, [], steps),
                fused=True,
                lr=group["lr"],
                beta1=group["betas"][0],
                beta2=group["betas"][1],
                weight_decay=group["weight_decay"],
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )
