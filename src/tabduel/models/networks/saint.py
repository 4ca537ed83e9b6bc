"""SAINT (Somepalli et al.), without pre-training: attention across columns, then across rows."""

from dataclasses import dataclass, replace
from typing import Self

import psutil
import torch
from torch import Tensor, nn
from torch.nn import functional

from tabduel.models.base import Model, Rows, Size
from tabduel.models.encoding import GAUSSIAN
from tabduel.models.networks.base import Network, Settings, Shape
from tabduel.models.networks.learner import (
    PAPER_GAUSSIAN,
    learner_for,
    settings_of,
    training_seconds,
)
from tabduel.models.networks.saint_layers import Attention, FeedForward, Tokens
from tabduel.models.space import Choice, LogUniform, Params, Space, Uniform

COLUMN_HEAD_SIZE = 16
BYTES_PER_WEIGHT = 20  # the weight, its gradient, two moments and the best epoch's copy


@dataclass(kw_only=True, eq=False, repr=False)
class SAINTSettings(Settings):
    blocks: int = 1
    width: int = 16
    heads: int = 2
    dropout: float = 0.1
    row_head_size: int = 16
    max_hidden: int | None = 64  # caps a feed-forward layer, otherwise 4 times its input
    numeric_hidden: int = 32  # of the perceptron that embeds each number
    head_hidden: int = 64
    context_rows: int = 128  # stored training rows that a prediction attends to
    prediction_batch_size: int = 1024
    # The habits of Grinsztajn et al.'s code.
    attend_to_request: bool = False  # a prediction then depends on the rows batched with it
    narrow_wide_tables: bool = False  # from 50 columns: width 8, batches of 64
    single_logit: bool = False  # for two classes
    stop_on_last_fifth: bool = False
    learning_rate: float = 2e-3
    weight_decay: float = 0.01
    patience: int = 10
    averaging: bool = True

    def for_columns(self, columns: int) -> Self:
        narrow = self.narrow_wide_tables and columns >= 50
        return replace(self, width=8, batch_size=64) if narrow else self

    def build(self, shape: Shape) -> "SAINT":
        columns = shape.numeric + len(shape.cardinalities)
        settings = self.for_columns(columns)
        # A layer on the flattened row grows with the square of the columns.
        row = (columns + 1) * settings.width
        weights = settings.blocks * 3 * row * min(4 * row, settings.max_hidden or 4 * row)
        if BYTES_PER_WEIGHT * weights > psutil.virtual_memory().available:
            raise MemoryError(
                f"this SAINT needs {BYTES_PER_WEIGHT * weights / 1e9:.0f} GB to train"
            )
        return SAINT(settings, shape)

    def rows_per_prediction(self) -> int:
        return self.prediction_batch_size

    def hold_out(self, rows: Rows) -> tuple[Rows, Rows]:
        return rows.hold_out_last_fifth() if self.stop_on_last_fifth else super().hold_out(rows)


class Block(nn.Module):
    """Tokens × batch × width to the same; the last block gives only CLS, all the head reads."""

    def __init__(self, settings: SAINTSettings, tokens: int, last: bool) -> None:
        super().__init__()
        width, row = settings.width, tokens * settings.width
        hidden, dropout = settings.max_hidden, settings.dropout
        self.across_columns = Attention(width, settings.heads, COLUMN_HEAD_SIZE)
        self.per_token = FeedForward(width, hidden, dropout, kept=width)
        self.across_rows = Attention(row, settings.heads, settings.row_head_size)
        self.per_row = FeedForward(row, hidden, dropout, kept=width if last else row)

    def forward(self, x: Tensor, context: int) -> Tensor:
        _, batch, width = x.shape
        rows = self.per_token(self.across_columns(x)).transpose(0, 1).reshape(batch, 1, -1)
        rows = self.per_row(self.across_rows(rows, context))
        return rows.reshape(batch, -1, width).transpose(0, 1)


class SAINT(Network):
    """In training, rows attend to their batch. In prediction, to the context and to themselves."""

    replayable = True
    context_numeric: Tensor
    context_codes: Tensor

    def __init__(self, settings: SAINTSettings, shape: Shape) -> None:
        super().__init__()
        if settings.context_rows < 1:
            raise ValueError("SAINT needs context_rows ≥ 1.")
        stored = 0 if settings.attend_to_request else settings.context_rows
        coded = len(shape.cardinalities)
        self.register_buffer("context_numeric", torch.zeros(stored, shape.numeric))
        self.register_buffer("context_codes", torch.zeros(stored, coded, dtype=torch.int64))
        self.tokens = Tokens(shape, settings.numeric_hidden, settings.width)
        self.blocks = nn.ModuleList(
            Block(settings, 1 + shape.numeric + coded, last=index == settings.blocks - 1)
            for index in range(settings.blocks)
        )
        self.single_logit = settings.single_logit and shape.outputs == 2
        self.head = nn.Sequential(
            nn.Linear(settings.width, settings.head_hidden),
            nn.ReLU(),
            nn.Linear(settings.head_hidden, 1 if self.single_logit else shape.outputs),
        )

    def initialise(self, numeric: Tensor, codes: Tensor) -> None:
        repeating = torch.arange(len(self.context_numeric)) % len(numeric)
        chosen = torch.randperm(len(numeric))[repeating]
        self.context_numeric.copy_(numeric[chosen])
        self.context_codes.copy_(codes[chosen])

    def see_rows(self, numeric: Tensor, codes: Tensor, target: Tensor) -> None:
        if self.single_logit and target.is_floating_point():
            raise ValueError("single_logit is for classes; turn it off for two numeric targets.")

    def forward(self, numeric: Tensor, codes: Tensor) -> Tensor:
        context = 0 if self.training else len(self.context_numeric)
        if context:
            numeric = torch.cat([self.context_numeric, numeric])
            codes = torch.cat([self.context_codes, codes])
        x = self.tokens(numeric, codes)
        for block in self.blocks:
            x = block(x, context)
        output = self.head(x[0, context:])
        # Cross-entropy on the logits (0, z) is binary cross-entropy on z.
        return functional.pad(output, (1, 0)) if self.single_logit else output


def _cost(params: Params, size: Size) -> float:
    net = settings_of(SAINTSettings, params).for_columns(size.columns)
    tokens, heads = size.columns + 1, net.heads
    row, batch = tokens * net.width, net.rows_per_batch(size.rows)
    token_hidden, row_hidden = (min(4 * w, net.max_hidden or 4 * w) for w in (net.width, row))
    token = net.width * (64 * heads + 3 * token_hidden + 200) + 150 * token_hidden
    token += 120 * heads * tokens
    across = heads * (net.row_head_size * (4 * row + 2 * batch) + 60 * batch) + 3 * row * row_hidden
    return training_seconds(net, size, net.blocks * (tokens * token + across), 16 * net.blocks)


MODEL = Model(
    name="saint",
    family="networks",
    libraries=("torch",),
    keeps_rows=True,
    summary="SAINT: attention across a row's columns and across rows",
    learner=learner_for(SAINTSettings),
    spaces={
        "compact": Space(
            GAUSSIAN,
            search={
                "blocks": Choice([1, 2], [3, 1]),
                "width": Choice([8, 16, 32]),
                "heads": Choice([1, 2, 4]),
                "dropout": Uniform(0, 0.5),
                "max_hidden": Choice([32, 64, 128, 256]),
                "learning_rate": LogUniform(3e-4, 5e-3),
                "weight_decay": LogUniform(1e-4, 0.3),
            },
        ),
        "paper": Space(
            PAPER_GAUSSIAN,
            default={
                "blocks": 3,
                "width": 128,
                "heads": 4,
                "dropout": 0.1,
                "row_head_size": 64,
                "max_hidden": None,
                "numeric_hidden": 100,
                "head_hidden": 1000,
                "attend_to_request": True,
                "narrow_wide_tables": True,
                "single_logit": True,
                "stop_on_last_fifth": True,
                "learning_rate": 3e-5,
                "weight_decay": 0.01,
                "batch_size": 128,
                "prediction_batch_size": 128,
                "max_epochs": 300,
                "patience": 11,  # "more than 10 epochs after the best"
                "averaging": False,
                "target": "raw",
            },
            search={
                "blocks": Choice([1, 2, 3, 6, 12]),
                "heads": Choice([2, 4, 8]),
                "width": Choice([32, 64, 128]),
                "dropout": Choice([tenths / 10 for tenths in range(9)]),
                "learning_rate": LogUniform(1e-5, 1e-3),
                "batch_size": Choice([128, 256]),
                "prediction_batch_size": Choice([128, 256]),
            },
            for_users={"attend_to_request": False},
        ),
    },
    cost=_cost,
)
