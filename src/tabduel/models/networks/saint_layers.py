"""SAINT's parts. Every sublayer returns z + f(z) for z = LayerNorm(x), as the authors' does."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabduel.models.networks.attention import attend, attend_to_context
from tabduel.models.networks.base import Shape
from tabduel.models.networks.layers import CategoryEmbeddings, Dropout, uniform


class Tokens(nn.Module):
    """A row as tokens × batch × width: CLS, the categories, then a perceptron of each number."""

    def __init__(self, shape: Shape, hidden: int, width: int) -> None:
        super().__init__()
        self.cls = nn.Parameter(torch.randn(1, 1, width))
        self.categories = CategoryEmbeddings(shape.cardinalities, width, normal=True)
        self.hidden_weight = uniform(shape.numeric, 1, hidden, fan=1)
        self.hidden_bias = uniform(shape.numeric, 1, hidden, fan=1)
        self.output_weight = uniform(shape.numeric, hidden, width, fan=hidden)
        self.output_bias = uniform(shape.numeric, 1, width, fan=hidden)

    def forward(self, numeric: Tensor, codes: Tensor) -> Tensor:
        columns = numeric.T.contiguous()[..., None]
        hidden = torch.addcmul(self.hidden_bias, columns, self.hidden_weight).relu_()
        numbers = torch.baddbmm(self.output_bias, hidden, self.output_weight)
        cls = self.cls.expand(1, len(numeric), -1)
        return torch.cat([cls, self.categories(codes).transpose(0, 1), numbers])


class Attention(nn.Module):
    """Along the first axis of length × batch × width."""

    def __init__(self, width: int, heads: int, head_size: int) -> None:
        super().__init__()
        self.norm, self.heads = nn.LayerNorm(width), heads
        self.query, self.key, self.value = (
            nn.Linear(width, heads * head_size, bias=False) for _ in range(3)
        )
        self.output = nn.Linear(heads * head_size, width)

    def forward(self, x: Tensor, context: int = 0) -> Tensor:
        """With a `context`, each position sees only itself and that many leading positions."""
        z = self.norm(x)
        parts = self.query(z), self.key(z), self.value(z), self.heads
        return z + self.output(attend_to_context(*parts, context) if context else attend(*parts))


class FeedForward(nn.Module):
    """A GEGLU layer on the last axis, of which it returns the first `kept` coordinates."""

    def __init__(self, width: int, max_hidden: int | None, dropout: float, kept: int) -> None:
        super().__init__()
        hidden = min(4 * width, max_hidden or 4 * width)
        self.norm = nn.LayerNorm(width)
        self.value, self.gate = nn.Linear(width, hidden), nn.Linear(width, hidden)
        self.dropout, self.output = Dropout(dropout), nn.Linear(hidden, kept)

    def forward(self, x: Tensor) -> Tensor:
        z = self.norm(x)
        change = self.output(self.dropout(self.value(z) * functional.gelu(self.gate(z))))
        return z[..., : change.shape[-1]] + change
