"""TabNet's encoder. A mask has one entry per table column, however many inputs that gives."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabduel.models.networks.base import Shape
from tabduel.models.networks.layers import FlatInput
from tabduel.models.networks.replay import STEPS_BEFORE
from tabduel.models.networks.tabnet.ghost import GhostNorms, glorot, linear, to_ghosts
from tabduel.models.networks.tabnet.sparsemax import sparsemax


@dataclass(kw_only=True, eq=False, repr=False)
class Architecture:
    """What an encoder must share with the pretrained one that it starts from."""

    n_d: int = 16  # width of each step's decision
    n_a: int = 16  # width of what a step passes to the next step's attention
    n_steps: int = 3
    gamma: float = 1.5  # the higher, the more freely later steps reuse a column
    n_shared: int = 1  # GLU layers whose weights every step shares
    n_independent: int = 1  # GLU layers of each step's own
    cat_emb_dim: int = 2  # per categorical column


ARCHITECTURE = tuple(field.name for field in fields(Architecture))


@dataclass(kw_only=True, eq=False, repr=False)
class Design(Architecture):
    virtual_batch_size: int = 256
    momentum: float = 0.3  # the newest batch's share of the running statistics: 1 − the paper's
    epsilon: float = 1e-3  # added to each variance

    @property
    def settles_early(self) -> bool:
        """Whether a batch's share of the running statistics is steady before any replay."""
        return self.momentum * STEPS_BEFORE >= 1

    def norms(self, count: int, width: int) -> GhostNorms:
        return GhostNorms(count, width, self.momentum, self.epsilon)


class FeatureTransformers(nn.Module):
    """`count` stacks of GLU layers. They share their first weights, but never a norm."""

    def __init__(self, design: Design, count: int, fan_in: int, width: int) -> None:
        super().__init__()
        fans = [fan_in] + [width] * (design.n_shared + design.n_independent - 1)
        shared, own = fans[: design.n_shared], fans[design.n_shared :]
        self.shared = nn.ParameterList(glorot(fan, 2 * width) for fan in shared)
        self.own = nn.ParameterList(glorot(fan, 2 * width) for fan in own * count)
        self.norms = design.norms(count * len(fans), 2 * width)
        self.own_per_stack = len(own)

    @contextmanager
    def in_turn(self) -> Iterator[Callable[[Tensor], Tensor]]:
        """A function that applies the next stack at each call. Use every stack, on one batch."""
        shared, own = list(self.shared), iter(self.own)
        with self.norms.in_turn() as norm:

            def transform(x: Tensor) -> Tensor:
                for depth, weight in enumerate([*shared, *islice(own, self.own_per_stack)]):
                    gated = functional.glu(norm(linear(weight, x)), dim=1)
                    x = gated.add_(x).mul_(math.sqrt(0.5)) if depth else gated
                return x

            yield transform


class Steps(NamedTuple):
    decisions: list[Tensor]  # per step, after ReLU: ghosts × n_d × rows
    masks: list[Tensor]  # per step: ghosts × table columns × rows


def table_columns(sources: tuple[str, ...]) -> tuple[str, ...]:
    """The columns that masks cover, in the masks' order."""
    return tuple(dict.fromkeys(sources))


def owners(sources: tuple[str, ...], widths: list[int]) -> Tensor:
    """The mask entry behind each coordinate, where input i takes `widths[i]` coordinates."""
    entry = {name: position for position, name in enumerate(table_columns(sources))}
    return torch.tensor([entry[name] for name in sources]).repeat_interleave(torch.tensor(widths))


class TabNetEncoder(nn.Module):
    owner: Tensor

    def __init__(self, design: Design, shape: Shape) -> None:
        super().__init__()
        self.design, self.columns = design, len(table_columns(shape.sources))
        self.inputs = FlatInput(shape, design.cat_emb_dim)
        self.register_buffer("owner", owners(shape.sources, self.inputs.widths), persistent=False)
        self.input_norm = design.norms(1, self.inputs.width)
        self.transformers = FeatureTransformers(
            design, design.n_steps + 1, self.inputs.width, design.n_d + design.n_a
        )
        self.attention = nn.ParameterList(
            glorot(design.n_a, self.columns) for _ in range(design.n_steps)
        )
        self.attention_norms = design.norms(design.n_steps, self.columns)

    def forward(self, numeric: Tensor, codes: Tensor, visible: Tensor | None = None) -> Steps:
        """`visible`, batch × table columns, is 0 at the cells to hide and 1 elsewhere."""
        design, batch = self.design, len(numeric)
        size = design.virtual_batch_size if self.training else batch
        with self.input_norm.in_turn() as norm:  # over the whole batch
            features = norm(to_ghosts(self.inputs(numeric, codes), batch))
        if size < batch:
            features = to_ghosts(features[0].T, size)
        prior = features.new_ones(())
        if visible is not None:
            prior = to_ghosts(visible, size)
            features = features * self._spread(prior)

        steps = Steps([], [])
        with self.transformers.in_turn() as transform, self.attention_norms.in_turn() as norm:
            attended = transform(features)[:, design.n_d :]
            for weight in self.attention:
                mask = sparsemax(prior * norm(linear(weight, attended)))
                prior = prior * (design.gamma - mask)
                transformed = transform(self._spread(mask) * features)
                decision, attended = transformed.split([design.n_d, design.n_a], dim=1)
                steps.decisions.append(decision.relu())
                steps.masks.append(mask)
        return steps

    def _spread(self, mask: Tensor) -> Tensor:
        return mask if self.columns == len(self.owner) else mask.index_select(1, self.owner)
