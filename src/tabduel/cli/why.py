from typing import Annotated, Any

import typer

import tabduel
from tabduel.cli import STARTED, options
from tabduel.cli.report import print_run


@options.taking(options.RESOURCES)
def why(
    run: options.RunFolder,
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="By default each family's champion.")
    ] = None,
    trust: options.Trust = None,
    **resources: Any,
) -> None:
    """Probe what the models rely on: irregular targets, useless columns, meaningful axes."""
    print_run(tabduel.why(run, models=models, trust=trust or (), started=STARTED, **resources))
