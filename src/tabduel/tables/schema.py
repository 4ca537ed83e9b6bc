"""What each column is. A run saves its schema, so new rows are read like the old."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Self

import pandas as pd

from tabduel.errors import InputError
from tabduel.tables.parsing.cells import to_levels, to_text
from tabduel.tables.parsing.dates import to_dates
from tabduel.tables.parsing.numbers import to_numbers
from tabduel.tables.parsing.units import without_unit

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
    target_position: int = -1  # among the file's columns, to name those of a file with no header
    decimal: str = ""  # "." or ",", for cells like 1,234; empty if the table did not show it
    date_order: str = ""  # "dmy", "mdy" or "ymd", for cells like 01/02/03; likewise
    units: dict[str, str] = field(default_factory=dict)  # of columns with cells like 57.3 kg

    @property
    def roles(self) -> dict[str, Role]:
        """The columns that models see."""
        return {column.name: column.role for column in self.columns if column.role != Role.DROPPED}

    def features(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The model's columns of `frame`, typed: float64, category, datetime64 or str."""
        roles = self.roles
        if missing := [repr(name) for name in roles if name not in frame]:
            listed = ", ".join(missing[:10]) + (", …" if len(missing) > 10 else "")
            raise InputError(
                f"The table lacks the column{'s' * (len(missing) > 1)} {listed}; "
                "it needs every column that the models learn from."
            )
        typed = {name: self.typed(frame[name], role) for name, role in roles.items()}
        return pd.DataFrame(typed, index=frame.index, copy=False)

    def typed(self, column: pd.Series, role: Role) -> pd.Series:
        match role:
            case Role.NUMERIC:
                numbers = to_numbers(self.plain(column), self.decimal)
                return pd.Series(numbers, column.index, copy=False)
            case Role.DATETIME:
                return to_dates(column, self.date_order)
            case Role.TEXT:
                return to_text(column)
            case _:
                return to_levels(column)

    def plain(self, column: pd.Series) -> pd.Series:
        """The column without its unit, if it has one."""
        return without_unit(column, self.units.get(str(column.name), ""))

    def kind_of_cells(self, name: str, role: Role) -> str:
        """What a numeric or date column must hold, for messages."""
        numbers = f"numbers in {self.units[name]}" if name in self.units else "numbers"
        return numbers if role == Role.NUMERIC else "dates"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        columns = (Column(**{**each, "role": Role(each["role"])}) for each in saved["columns"])
        return cls(**{**saved, "columns": tuple(columns), "classes": tuple(saved["classes"])})
