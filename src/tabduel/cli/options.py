"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _search(help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Search")


RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="The run folder.")]
Trust = Annotated[
    list[str] | None, typer.Option(metavar="MODULE:NAME", help="A plug-in that may be imported.")
]
Time = Annotated[
    str | None, _search("Wall-clock budget, such as 90s, 5m or 1h. By default 5m.", "DURATION")
]
Trials = Annotated[int | None, _search("Configurations per model, in place of --time.", "N")]
Models = Annotated[
    str | None, _search("Names, groups or package.module:Name, with commas between.", "A,B,C")
]
Search = Annotated[str | None, _search("random, or tpe to learn from earlier trials.", "NAME")]
SpaceName = Annotated[str, _search("Search spaces: compact or paper.", "NAME")]
Seed = Annotated[int, _search("Seeds the folds, the draws and the models.", "N")]
Jobs = Annotated[int | None, _search("Worker processes. By default one per core.", "N")]
