from typing import Annotated

import typer

import tabduel
from tabduel.cli import STARTED, options
from tabduel.cli.report import print_run


def why(
    run: options.RunFolder,
    time: options.Time = None,
    trials: options.Trials = None,
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="By default each family's champion.")
    ] = None,
    jobs: options.Jobs = None,
    trust: options.Trust = None,
) -> None:
    """Probe what the models rely on: irregular targets, useless columns, meaningful axes."""
    print_run(
        tabduel.why(
            run,
            time=time,
            trials=trials,
            models=models,
            jobs=jobs,
            trust=trust or (),
            started=STARTED,
        )
    )
