from pathlib import Path
from typing import Annotated

import typer

import tabduel
from tabduel.cli import options
from tabduel.errors import printable


def export(
    run: options.RunFolder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .tabduel file to write.")],
    model: options.Model = None,
    compact: Annotated[
        bool, typer.Option("--compact", help="The fewest members within 1% of the held-out loss.")
    ] = False,
    trust: options.Trust = None,
) -> None:
    """Write a run's model to one file, which holds none of the table."""
    done = tabduel.export(run, out, model=model, compact=compact, trust=trust or (), quiet=True)
    for sentence in done.sentences():
        print(printable(sentence))
