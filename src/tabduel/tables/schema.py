"""What each column is and how its cells are read. A run saves this, and reads new rows by it."""

from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

import pandas as pd

from tabduel.errors import InputError
from tabduel.tables.options import ReadOptions
from tabduel.tables.parsing.cells import TextFormat, naming_column
from tabduel.tables.parsing.dates import DateFormat
from tabduel.tables.parsing.levels import Levels
from tabduel.tables.parsing.numbers import NumberFormat

Label = str | int | float | bool
Format = NumberFormat | DateFormat | Levels | TextFormat


class Role(StrEnum):
    NUMERIC = "numeric"
    CATEGORICAL = "categorical"
    DATETIME = "datetime"
    TEXT = "text"
    DROPPED = "dropped"


_FORMATS: dict[Role, type[Format]] = {
    Role.NUMERIC: NumberFormat,
    Role.CATEGORICAL: Levels,
    Role.DATETIME: DateFormat,
    Role.TEXT: TextFormat,
    Role.DROPPED: TextFormat,
}


@dataclass(frozen=True, init=False)
class Column:
    name: str
    role: Role
    note: str  # why it has this role, where that is not obvious
    format: Format

    def __init__(self, name: str, role: Role, note: str = "", format: Format | None = None) -> None:
        """Without a `format`, the role's own, which leaves every convention open."""
        vars(self).update(name=name, role=role, note=note, format=format or _FORMATS[role]())

    def parse(self, cells: pd.Series) -> pd.Series:
        with naming_column(self.name):
            return self.format.parse(cells)


@dataclass(frozen=True)
class Schema:
    """It holds levels and class names, but nothing else of the table's rows."""

    columns: tuple[Column, ...]  # every column but the target
    target: str
    classes: tuple[Label, ...] = ()  # empty for regression; of two, the last is the positive one
    target_position: int = -1  # among the file's columns, to name those of a file with no header
    target_format: NumberFormat | Levels = field(default_factory=NumberFormat)

    @property
    def roles(self) -> dict[str, Role]:
        """The columns that models see."""
        return {column.name: column.role for column in self.used}

    @cached_property
    def used(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role != Role.DROPPED)

    @cached_property
    def for_frames(self) -> Self:
        """The schema for new rows that come with no file and no options."""
        return self.for_file("", ReadOptions())

    def for_file(self, separator: str, options: ReadOptions) -> Self:
        """The schema for new rows. It depends on their file's separator, but on no cell."""

        def adapted(form: Any) -> Any:
            if isinstance(form, NumberFormat):
                return form.for_file(separator, options.decimal)
            return form.for_file(options.date_order) if isinstance(form, DateFormat) else form

        columns = tuple(replace(column, format=adapted(column.format)) for column in self.columns)
        return replace(self, columns=columns, target_format=adapted(self.target_format))

    def features(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The model's columns of `frame`, typed: float64, category, datetime64[us] or text."""
        if missing := [repr(name) for name in self.roles if name not in frame]:
            listed = ", ".join(missing[:10]) + (", …" if len(missing) > 10 else "")
            raise InputError(
                f"The table lacks the column{'s' * (len(missing) > 1)} {listed}; "
                "it needs every column that the models learn from."
            )
        typed = {column.name: column.parse(frame[column.name]) for column in self.used}
        return pd.DataFrame(typed, index=frame.index, copy=False)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        columns = tuple(
            Column(
                each["name"],
                Role(each["role"]),
                each["note"],
                _format(each["role"], each["format"]),
            )
            for each in saved["columns"]
        )
        target_role = Role.CATEGORICAL if "known" in saved["target_format"] else Role.NUMERIC
        return cls(
            columns,
            saved["target"],
            tuple(saved["classes"]),
            saved["target_position"],
            _format(target_role, saved["target_format"]),
        )


def _format(role: Role, saved: dict[str, Any]) -> Any:
    fields: dict[str, Any] = {
        name: tuple(each) if isinstance(each, list) else each for name, each in saved.items()
    }
    return _FORMATS[role](**fields)
