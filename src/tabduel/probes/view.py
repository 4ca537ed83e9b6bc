"""A view changes one fold's rows before any model sees them."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from tabduel.models.encoding import Encoding
from tabduel.store.records import ALL_ROWS, AS_IS
from tabduel.tables.schema import Role
from tabduel.tables.table import Fold, Split, Task

FEW_ROWS = 10_000


class Part(NamedTuple):
    features: pd.DataFrame
    target: np.ndarray
    weight: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Part":
        weight = None if self.weight is None else self.weight[rows]
        return Part(self.features.iloc[rows].reset_index(drop=True), self.target[rows], weight)


@dataclass(frozen=True)
class FoldData:
    train: Part
    validation: Part
    test: Part
    roles: dict[str, Role]
    classes: int  # 0 for regression

    @classmethod
    def of(cls, task: Task, rows: Fold) -> Self:
        table = task.table
        # A copy joins the columns into blocks, which spares a wide table pandas' work on each.
        features = table.features.copy() if len(table.target) <= FEW_ROWS else table.features
        whole = Part(features, table.target, table.sample_weight)
        train, validation, test = map(whole.take, (rows.train, rows.validation, rows.test))
        return cls(train, validation, test, table.schema.roles, len(table.schema.classes))


class View:
    """The table as it stands. A subclass's `name` must tell it from every other view."""

    @property
    def name(self) -> str:
        return AS_IS

    def rows(self, split: Split, fold: int) -> Fold:
        return split.fold(fold)

    def stops_on_validation(self, split: Split) -> bool:
        return split.stop_on_validation

    def apply(self, data: FoldData, fold: int) -> FoldData:
        return data

    def encoding(self, wanted: Encoding) -> Encoding:
        """The encoding to use, given the one that a model asks for."""
        return wanted


class AllRows(View):
    """Trains on a fold's validation rows too, so its scores show only that training worked."""

    @property
    def name(self) -> str:
        return ALL_ROWS

    def rows(self, split: Split, fold: int) -> Fold:
        return replace(split.fold(fold), train=split.learnable())

    def stops_on_validation(self, split: Split) -> bool:
        return False
