"""Options for reading and splitting a table."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _table(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Table")


Data = Annotated[Path, typer.Argument(metavar="DATA", help="The table.")]
Problem = Annotated[str | None, _table("classification or regression.", "KIND")]
Drop = Annotated[list[str] | None, _table("Columns to leave out.", "COL,..")]
Categorical = Annotated[list[str] | None, _table("Columns of codes.", "COL,..")]


def names(given: list[str] | None) -> list[str]:
    return [name for each in given or [] for name in each.split(",")]
