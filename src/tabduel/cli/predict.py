from pathlib import Path
from typing import Annotated

import typer

import tabduel
from tabduel.cli import options, table_options


def predict(
    run: options.RunFolder,
    data: table_options.Data,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the predictions.")],
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="One model, in place of the ensemble.")
    ] = None,
    trust: Annotated[
        list[str] | None,
        typer.Option(metavar="MODULE:NAME", help="A plug-in that may be imported."),
    ] = None,
) -> None:
    """Predict new rows with a run's ensemble, or with one of its models."""
    tabduel.predict(run, data, model=model, trust=trust or ()).to_csv(out, index=False)
