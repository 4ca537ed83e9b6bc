from pathlib import Path
from typing import Annotated, Any

import typer

import tabduel
from tabduel.cli import options, table_options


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
    from rich.console import Console

    from tabduel.reporting.format import shortened
    from tabduel.reporting.terminal import print_explanation

    explained = tabduel.explain(run, rows=rows, trust=trust or (), **reading)
    print_explanation(explained.result, shortened(explained.path), Console(highlight=False))
