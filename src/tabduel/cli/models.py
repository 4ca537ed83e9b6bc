from typing import Annotated

import typer

import tabduel
from tabduel.cli import options


def models(
    names: Annotated[
        str, typer.Argument(metavar="[A,B,C]", help="Models or groups.")
    ] = "all,foundation",
    space: options.SpaceName = "compact",
) -> None:
    """List the models and their search spaces."""
    from rich.console import Console

    from tabduel.reporting.terminal import FAMILY_STYLES, plain, score_table

    console = Console(highlight=False)
    for row in tabduel.list_models(names, space).itertuples():
        family = plain(f"  {row.family}", FAMILY_STYLES.get(row.family, "dim"))
        groups = plain(f"  in: {', '.join(row.groups)}" if row.groups else "", "dim")
        console.print(plain(row.model, "bold") + family + groups)
        console.print(plain(row.summary))
        table = score_table("parameter", "default", f"{row.space} search", names=3)
        for name, searched in (row.search | row.fixed).items():
            default = row.default.get(name.split()[0], "the library's")
            table.add_row(plain(name), plain(default), plain(searched))
        console.print(table)
        for size, entries in row.portfolio.items():
            console.print(f"On a {size} table, compare starts with these changes:", style="dim")
            for config, changes in enumerate(entries):
                listed = ", ".join(f"{name} {value}" for name, value in changes.items())
                console.print(plain(f"  #{config}  {listed or 'none'}"))
        console.print()
