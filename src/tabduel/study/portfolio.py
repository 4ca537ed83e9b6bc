"""The configurations that `compare` tries before any draw. `benchmarks/portfolio/` learns them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Self

from tabduel.models.space import Params, Space

SIZES = {"small": 0, "large": 5000, "huge": 100_000}  # from how many rows of a table

Entry = tuple[str, Params]  # a model, and changes to its compact default


def size_name(rows: int) -> str:
    return [name for name, least in SIZES.items() if rows >= least][-1]


@cache
def _learnt() -> dict[str, list[Entry]]:
    return json.loads(resources.files(__package__).joinpath("portfolio.json").read_bytes())


@dataclass(frozen=True)
class Portfolio:
    """Within a family, the entries that gained most per second come first."""

    entries: Sequence[Entry] = ()

    @classmethod
    def learnt(cls, space: str, size: str) -> Self:
        """Published spaces have none: they are searched as their papers searched them."""
        return cls(_learnt()[size] if space == "compact" else ())

    def changes(self, model: str) -> list[Params]:
        return [params for name, params in self.entries if name == model]

    def configurations(self, model: str, space: Space) -> list[Params]:
        """A model's entries in order, or without any its space's default."""
        return [space.default | each for each in self.changes(model) or [{}]]

    def turn(self, model: str, config: int) -> int:
        """A configuration's place in the order. All that are not in it share the last place."""
        turns = [turn for turn, (name, _) in enumerate(self.entries) if name == model]
        return turns[config] if config < len(turns) else len(self.entries)

    def share(self, model: str) -> float:
        """A model's claim on the time after the portfolio: 1 on average, and 1 without entries."""
        names = [name for name, _ in self.entries]
        return names.count(model) * len(set(names)) / len(names) if model in names else 1
