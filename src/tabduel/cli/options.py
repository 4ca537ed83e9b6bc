"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

Command = Callable[..., None]


def _search(help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Search")


RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="The run folder.")]
Trust = Annotated[
    list[str] | None, typer.Option(metavar="MODULE:NAME", help="A plug-in that may be imported.")
]
Model = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="trees, networks or one model, in place of the ensemble."),
]
Costs = Annotated[
    str | None,
    typer.Option(
        metavar="FALSE_ALARM,MISS",
        help="What each mistake costs, for two classes. predict then uses the cheapest threshold.",
    ),
]
Models = Annotated[
    str | None, _search("Names, groups or package.module:Name, with commas between.", "A,B,C")
]
Search = Annotated[str | None, _search("random, or tpe to learn from earlier trials.", "NAME")]
SpaceName = Annotated[str, _search("Search spaces: compact or paper.", "NAME")]
Seed = Annotated[int, _search("Seeds the folds, the draws and the models.", "N")]
RESOURCES: dict[str, Any] = {
    "time": Annotated[
        str | None, _search("Wall-clock budget, such as 90s, 5m or 1h. By default 5m.", "DURATION")
    ],
    "trials": Annotated[int | None, _search("Configurations per model, in place of --time.", "N")],
    "jobs": Annotated[int | None, _search("Worker processes. By default one per core.", "N")],
    "device": Annotated[str | None, _search("cpu (the default), cuda or auto.", "NAME")],
    "cluster": Annotated[str | None, _search("A Dask scheduler to run the fits.", "ADDRESS")],
    "fit_limit": Annotated[
        str | None, _search("The longest that one fit may take. By default 12h.", "DURATION")
    ],
}


def taking(options: dict[str, Any]) -> Callable[[Command], Command]:
    """Give a command these options in place of its `**keywords`, where those given arrive."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(**values: Any) -> None:
            unset = {name for name in options if values.get(name) is None}
            command(**{name: value for name, value in values.items() if name not in unset})

        *own, _ = signature(command).parameters.values()
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in options.items()
        ]
        with_options.__signature__ = Signature([*own, *added])  # type: ignore[attr-defined]
        return with_options

    return decorate
