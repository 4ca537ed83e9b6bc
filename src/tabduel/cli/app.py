"""Register the commands, and turn errors into one sentence and an exit status."""

import sqlite3
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import tabduel
from tabduel.cli import (
    benchmark,
    compare,
    curate,
    explain,
    export,
    inspect,
    models,
    predict,
    report,
    why,
)
from tabduel.errors import InputError, TabduelError, printable

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (
    compare.compare,
    inspect.inspect,
    predict.predict,
    export.export,
    why.why,
    explain.explain,
    report.report,
    benchmark.benchmark,
    curate.curate,
    models.models,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tabduel {tabduel.__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Trees or neural networks for your table? A verdict, the evidence and a model to use."""


def run(arguments: Sequence[str]) -> int:
    """The exit status: 0 done, 2 the input or options are wrong, 1 anything else."""
    try:
        app(args=list(arguments), prog_name="tabduel")
    except SystemExit as stop:
        if stop.code != 130:  # Typer's status for Ctrl-C
            return int(stop.code or 0)
        message, status = "Interrupted. Finished fits are kept, and the same command resumes.", 1
    except TabduelError as error:
        message, status = error.message, 2 if isinstance(error, InputError) else 1
    except MemoryError:
        message, status = "The memory ran out; use fewer rows or fewer --jobs.", 1
    except (OSError, sqlite3.Error) as error:
        remedy = "check the disk's free space and your permissions. Finished fits are kept."
        message, status = f"Cannot read or write a file ({error}); {remedy}", 1
    else:
        return 0
    print(f"tabduel: {printable(message)}", file=sys.stderr)
    return status
