from typing import Annotated, Any

import typer

import tabduel
from tabduel.cli import STARTED, options


@options.taking(options.RESOURCES)
def why(
    run: options.RunFolder,
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="By default each family's champion.")
    ] = None,
    trust: options.Trust = None,
    **resources: Any,
) -> None:
    """Probe what the models rely on: single columns, sharp steps in the target, useless columns."""
    from rich.console import Console

    from tabduel.reporting.format import shortened
    from tabduel.reporting.terminal import print_why

    probed = tabduel.why(run, models=models, trust=trust or (), started=STARTED, **resources)
    print_why(probed.result, shortened(probed.path), Console(highlight=False))
