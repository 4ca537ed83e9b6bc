from pathlib import Path
from typing import Annotated, Any

import typer

import tabduel
from tabduel.cli import options, table_options


@options.taking(table_options.READING)
def predict(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder or a .tabduel file.")],
    data: table_options.Data,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .parquet file to write.")],
    model: options.Model = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COL,..", help="Columns to copy, such as an ID.")
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="T", help="The probability from which a row gets the positive label."),
    ] = None,
    interval: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Add intervals that hold this share, such as 0.9."),
    ] = None,
    reasons: Annotated[
        int | None,
        typer.Option(metavar="N", help="Add the N columns that moved each prediction most."),
    ] = None,
    trust: options.Trust = None,
    **reading: Any,
) -> None:
    """Predict new rows with a run's ensemble, one of its models, or a model file."""
    tabduel.predict_to_file(
        run,
        data,
        out,
        model=model,
        keep=keep or (),
        threshold=threshold,
        interval=interval,
        reasons=reasons,
        trust=trust or (),
        **reading,
    )
