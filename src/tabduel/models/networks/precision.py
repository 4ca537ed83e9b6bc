"""When training gains by products in bfloat16. Weights and predictions stay in float32."""

from functools import cache

import torch
from torch import Tensor, nn

# Multiply-adds, below which converting costs more than it saves.
LEAST_PER_STEP = 1e7
LEAST_PER_SQUARE = 2e6


@cache
def has_bfloat16() -> bool:
    """Whether the processor multiplies it natively. An older PyTorch cannot say."""
    if not hasattr(torch.cpu, "get_capabilities"):
        return False
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _products(layer: nn.Module) -> int:
    return layer.weight.numel() if isinstance(layer, nn.Linear) else getattr(layer, "products", 0)


def pays_for_steps(network: nn.Module, rows_per_batch: int) -> bool:
    """A dense layer other than `nn.Linear` gives its multiply-adds per row as `products`."""
    on_cpu = next(network.parameters()).is_cpu
    work = rows_per_batch * sum(map(_products, network.modules()))
    return on_cpu and work >= LEAST_PER_STEP and has_bfloat16()


def pays_for_squares(matrices: Tensor) -> bool:
    """For multiplying each of a stack by its own transpose."""
    work = matrices.numel() * min(matrices.shape[1:])
    return matrices.is_cpu and work >= LEAST_PER_SQUARE and has_bfloat16()
