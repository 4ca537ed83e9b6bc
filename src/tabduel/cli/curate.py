from pathlib import Path
from typing import Annotated, Any

import typer

import tabduel
from tabduel.cli import options, table_options
from tabduel.errors import TabduelError

SPLITTING = ("group", "order_by", "test")


@options.taking({k: v for k, v in table_options.TABLE.items() if k not in SPLITTING})
def curate(
    data: table_options.Data,
    target: Annotated[str, typer.Option(metavar="COL", help="The column to predict.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .parquet file to write.")],
    setting: Annotated[
        str, typer.Option(metavar="NAME", help="numerical, or categorical to keep such columns.")
    ] = "numerical",
    log_target: Annotated[
        bool, typer.Option("--log-target", help="Take the logarithm of a heavy-tailed target.")
    ] = False,
    easy_test: Annotated[bool, typer.Option(help="Reject a table that is too easy.")] = True,
    **table: Any,
) -> None:
    """Apply the benchmark's curation rules to a table, with a log of each step."""
    from rich.console import Console

    from tabduel.reporting.terminal import plain, score_table
    from tabduel.tables.io.writing import check_destination, write_table

    check_destination(out, data)
    result = tabduel.curate(
        data, target, setting=setting, log_target=log_target, easy_test=easy_test, **table
    )
    log, console = score_table("rule", "effect", "rows", "columns", names=2), Console()
    for step in result.steps:
        log.add_row(step.rule, plain(step.effect), f"{step.rows:,}", f"{step.columns:,}")
    console.print(log)
    if result.rejected:
        raise TabduelError(f"The table is rejected and nothing was written: {result.rejected}.")
    write_table(result.table, out)
    console.print(plain(f"Wrote {out}"), soft_wrap=True)
