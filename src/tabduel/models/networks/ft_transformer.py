"""FT-Transformer (Gorishniy, Rubachev, Khrulkov and Babenko): attention across a row's columns."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from tabduel.models.base import Model, Size
from tabduel.models.encoding import GAUSSIAN
from tabduel.models.networks.attention import attend
from tabduel.models.networks.base import Network, Settings, Shape
from tabduel.models.networks.layers import (
    CategoryEmbeddings,
    Dropout,
    PiecewiseLinear,
    reglu,
    uniform,
)
from tabduel.models.networks.learner import (
    PAPER_GAUSSIAN,
    PAPER_TRAINING,
    learner_for,
    settings_of,
    training_seconds,
)
from tabduel.models.space import PAPER_TARGET, Choice, LogUniform, Params, Rounded, Space, Uniform

FLOATS_PER_PASS = 2**19  # in one layer's tokens and attention weights


@dataclass(kw_only=True, eq=False, repr=False)
class FTTransformerSettings(Settings):
    blocks: int = 2
    width: int = 32  # floored to a multiple of `heads`
    heads: int = 2
    hidden_factor: float = 1.0
    attention_dropout: float = 0.0
    hidden_dropout: float = 0.1
    residual_dropout: float = 0.0
    # A learnt map across the tokens of the keys and of the values: one each, or one for both.
    token_mixing: Literal["none", "separate", "shared"] = "none"
    bins: int = 24  # of the piecewise-linear embedding; 0 makes a number's token linear in it
    learning_rate: float = 3e-3
    patience: int = 10
    averaging: bool = True

    def build(self, shape: Shape) -> "FTTransformer":
        return FTTransformer(self, shape)


class Tokens(nn.Module):
    """A row as tokens × batch × width: CLS, the numbers, the categories."""

    def __init__(self, shape: Shape, bins: int, width: int) -> None:
        super().__init__()
        self.cls = uniform(1, 1, width, fan=width)
        self.numbers = PiecewiseLinear(shape.numeric, bins, width)
        self.categories = CategoryEmbeddings(shape.cardinalities, width)
        self.category_bias = uniform(len(shape.cardinalities), width, fan=width)

    def forward(self, numeric: Tensor, codes: Tensor) -> Tensor:
        columns = self.numbers(numeric), self.categories(codes) + self.category_bias
        cls = self.cls.expand(1, len(numeric), -1)
        return torch.cat([cls, *(each.transpose(0, 1) for each in columns)])


class Attention(nn.Module):
    def __init__(self, settings: FTTransformerSettings, tokens: int, width: int) -> None:
        super().__init__()
        projections = [nn.Linear(width, width) for _ in range(4)]
        for projection in projections:
            nn.init.zeros_(projection.bias)
        self.query, self.key, self.value, self.output = projections
        maps = {"none": 0, "shared": 1, "separate": 2}[settings.token_mixing]
        self.mixing = uniform(maps, tokens, tokens, fan=tokens) if maps else None
        self.heads, self.dropout = settings.heads, Dropout(settings.attention_dropout)

    def forward(self, asking: Tensor, tokens: Tensor) -> Tensor:
        key, value = self.key(tokens), self.value(tokens)
        if self.mixing is not None:
            key = (self.mixing[0] @ key.flatten(1)).view_as(key)
            value = (self.mixing[-1] @ value.flatten(1)).view_as(value)
        return self.output(attend(self.query(asking), key, value, self.heads, self.dropout))


class Block(nn.Module):
    def __init__(
        self, settings: FTTransformerSettings, tokens: int, width: int, first: bool
    ) -> None:
        super().__init__()
        hidden = max(1, int(width * settings.hidden_factor))
        self.norm = nn.Identity() if first else nn.LayerNorm(width)
        self.attention = Attention(settings, tokens, width)
        self.widen = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * hidden))
        self.narrow = nn.Sequential(Dropout(settings.hidden_dropout), nn.Linear(hidden, width))
        self.dropout = Dropout(settings.residual_dropout)

    def forward(self, x: Tensor, cls_only: bool = False) -> Tensor:
        tokens = self.norm(x)
        x, asking = (x[:1], tokens[:1]) if cls_only else (x, tokens)
        x = x + self.dropout(self.attention(asking, tokens))
        return x + self.dropout(self.narrow(reglu(self.widen(x))))


class FTTransformer(Network):
    replayable = True

    def __init__(self, settings: FTTransformerSettings, shape: Shape) -> None:
        super().__init__()
        if not 1 <= settings.heads <= settings.width or settings.blocks < 1:
            raise ValueError("FT-Transformer needs blocks ≥ 1 and 1 ≤ heads ≤ width.")
        width = settings.width - settings.width % settings.heads
        tokens = 1 + shape.numeric + len(shape.cardinalities)
        self.tokens = Tokens(shape, settings.bins, width)
        self.blocks = nn.ModuleList(
            Block(settings, tokens, width, first=index == 0) for index in range(settings.blocks)
        )
        self.head = nn.Sequential(nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, shape.outputs))
        self.rows_per_pass = max(8, FLOATS_PER_PASS // (tokens * (width + settings.heads * tokens)))

    def initialise(self, numeric: Tensor, codes: Tensor) -> None:
        self.tokens.numbers.initialise(numeric)

    def forward(self, numeric: Tensor, codes: Tensor) -> Tensor:
        x = self.tokens(numeric, codes)
        for block in self.blocks:
            x = block(x, cls_only=block is self.blocks[-1])
        return self.head(x[0])


def _cost(params: Params, size: Size) -> float:
    net = settings_of(FTTransformerSettings, params)
    tokens = size.columns + 1
    token = net.width * ((4 + 3 * net.hidden_factor) * net.width + 200)
    token += tokens * (4 * net.width + 60 * net.heads)
    first_and_last = tokens * net.width * (2 * net.width + 100 + net.bins) + token
    products = (net.blocks - 1) * tokens * token + first_and_last
    return training_seconds(net, size, products, 8 * net.blocks)


MODEL = Model(
    name="ft-transformer",
    family="networks",
    libraries=("torch",),
    summary="FT-Transformer: attention across a row's columns",
    learner=learner_for(FTTransformerSettings),
    spaces={
        "compact": Space(
            GAUSSIAN,
            search={
                "blocks": Choice([1, 2, 3]),
                "width": Choice([16, 32, 48, 64]),
                "heads": Choice([2, 4]),
                "hidden_factor": Uniform(2 / 3, 2),
                "attention_dropout": Choice([0.0, 0.1, 0.3]),
                "hidden_dropout": Uniform(0, 0.3),
                "bins": Choice([0, 8, 24, 48]),
                "learning_rate": LogUniform(5e-4, 6e-3),
                "weight_decay": LogUniform(1e-4, 0.3),
            },
        ),
        "paper": Space(
            PAPER_GAUSSIAN,
            default={
                **PAPER_TRAINING,
                "blocks": 3,
                "width": 192,
                "heads": 8,
                "hidden_factor": 4 / 3,
                "attention_dropout": 0.2,
                "hidden_dropout": 0.1,
                "residual_dropout": 0.0,
                "token_mixing": "separate",
                "bins": 0,
                "learning_rate": 1e-4,
                "weight_decay": 1e-5,
                "plateau_decay": False,
            },
            search={
                "blocks": Rounded(Uniform(1, 6)),
                "width": Rounded(Uniform(64, 512)),
                "hidden_factor": Uniform(2 / 3, 8 / 3),
                "attention_dropout": Uniform(0, 0.5),
                "hidden_dropout": Uniform(0, 0.5),
                "residual_dropout": Uniform(0, 0.5),
                "token_mixing": Choice(["none", "separate", "shared"], [2, 1, 1]),
                "learning_rate": LogUniform(1e-5, 1e-3),
                "weight_decay": LogUniform(1e-6, 1e-3),
                "plateau_decay": Choice([True, False]),
                "batch_size": Choice([256, 512, 1024]),
            },
            regression=PAPER_TARGET,
        ),
    },
    cost=_cost,
)
