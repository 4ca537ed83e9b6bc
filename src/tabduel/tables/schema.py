"""What each column is. A run saves its schema, so new rows are read like the old."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Self

import pandas as pd

from tabduel.errors import InputError

Label = str | int | float | bool


class Role(StrEnum):
    NUMERIC = "numeric"
    CATEGORICAL = "categorical"
    DATETIME = "datetime"
    TEXT = "text"
    DROPPED = "dropped"


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    note: str = ""  # why it has this role, where that is not obvious


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]  # every column but the target
    target: str
    classes: tuple[Label, ...] = ()  # empty for regression; of two, the last is the positive one

    @property
    def roles(self) -> dict[str, Role]:
        """The columns that models see."""
        return {column.name: column.role for column in self.columns if column.role != Role.DROPPED}

    def features(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The model's columns of `frame`, typed: float64, category, datetime64 or str."""
        missing = [name for name in self.roles if name not in frame]
        if missing:
            raise InputError(f"The table lacks the column {missing[0]!r}; add it and try again.")
        return pd.DataFrame(
            {
                name: pd.to_numeric(frame[name], errors="coerce").astype("float64")
                if role == Role.NUMERIC
                else frame[name].astype("str").astype("category")
                for name, role in self.roles.items()
            }
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        columns = (Column(**{**each, "role": Role(each["role"])}) for each in saved["columns"])
        return cls(tuple(columns), saved["target"], tuple(saved["classes"]))
