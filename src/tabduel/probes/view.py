"""A view changes one fold's rows before any model sees them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from tabduel.models.encoding import Encoding
from tabduel.store.records import AS_IS
from tabduel.tables.schema import Role
from tabduel.tables.table import Task


class Part(NamedTuple):
    features: pd.DataFrame
    target: np.ndarray


@dataclass(frozen=True)
class FoldData:
    train: Part
    validation: Part
    test: Part
    roles: dict[str, Role]
    classes: int  # 0 for regression

    @classmethod
    def of(cls, task: Task, fold: int) -> Self:
        table, rows = task.table, task.split.folds[fold]
        train, validation, test = (
            Part(table.features.iloc[each].reset_index(drop=True), table.target[each])
            for each in (rows.train, rows.validation, rows.test)
        )
        return cls(train, validation, test, table.schema.roles, len(table.schema.classes))


class View:
    """The table as it stands. A subclass's `name` must tell it from every other view."""

    @property
    def name(self) -> str:
        return AS_IS

    def apply(self, data: FoldData, fold: int) -> FoldData:
        return data

    def encoding(self, wanted: Encoding) -> Encoding:
        """The encoding to use, given the one that a model asks for."""
        return wanted
