"""What a user can say about a table. Each field is a keyword and a command-line option."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import pandas as pd

from tabduel.errors import InputError

FILE_ORDER = "file-order"


class ArrowFrame(Protocol):
    """A polars frame, or any other that hands its columns to Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source: TypeAlias = str | Path | pd.DataFrame | ArrowFrame


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Settles what a file leaves open. None means: work it out from the file."""

    separator: str | None = None
    encoding: str | None = None
    header_row: int | None = None  # counted from 1; 0 says that there is none
    sheet: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        _check_choice("--decimal", self.decimal, (".", ","))
        _check_choice("--date-order", self.date_order, ("dmy", "mdy", "ymd"))
        if self.header_row is not None and self.header_row < 0:
            raise InputError("--header-row counts from 1; pass 0 for a file with no header.")


@dataclass(frozen=True, kw_only=True)
class TableOptions(ReadOptions):
    """How to read, type and split a table."""

    problem: str | None = None
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    missing: Sequence[str | float] = ()
    group: str | None = None
    order_by: str | None = None
    test: Source | None = None
    weight: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_choice("--problem", self.problem, ("classification", "regression"))
        if sum(each is not None for each in (self.group, self.order_by, self.test)) > 1:
            raise InputError("--group, --order-by and --test each decide the split; pass only one.")

    @property
    def splits_at_random(self) -> bool:
        return self.group is None and self.order_by is None and self.test is None

    def in_file_order(self, columns: Sequence[str]) -> bool:
        """Does `--order-by` mean the order of the rows, rather than one of the `columns`?"""
        return self.order_by == FILE_ORDER and FILE_ORDER not in columns


def to_paste(option: str, value: str) -> str:
    return f"{option} {shlex.quote(value)}"


def _check_choice(option: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{option} can't be {value!r}; pass {' or '.join(map(repr, choices))}.")
