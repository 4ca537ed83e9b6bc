from pathlib import Path
from typing import Annotated, Any

import typer

import tabduel
from tabduel.cli import options, table_options
from tabduel.cli.report import print_run


@options.taking(table_options.READING)
def explain(
    run: options.RunFolder,
    rows: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rows to explain one by one, with TabNet.")
    ] = None,
    trust: options.Trust = None,
    **reading: Any,
) -> None:
    """Show which columns matter to the champions and the ensemble."""
    print_run(tabduel.explain(run, rows=rows, trust=trust or (), **reading))
