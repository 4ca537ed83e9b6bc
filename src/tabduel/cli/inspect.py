import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tabduel
from tabduel.cli import options, table_options

if TYPE_CHECKING:
    from tabduel.commands.inspect import Inspection


@options.taking(table_options.TABLE)
def inspect(
    data: table_options.Data,
    target: Annotated[
        str | None, typer.Option(metavar="COL", help="The column to predict, for the whole audit.")
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="For the findings' scores, as in compare.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
    **options: Any,
) -> None:
    """Show how a table is read, and what looks wrong with it."""
    inspection = tabduel.inspect(data, target, metric=metric, **options)
    if as_json:
        print(json.dumps(inspection.to_json(), indent=2))
    else:
        _print(inspection)


def _print(inspection: "Inspection") -> None:
    from rich.console import Console

    from tabduel.reporting.format import counted, listed
    from tabduel.reporting.terminal import plain, score_table

    console = Console(highlight=False)
    size = f"{counted(inspection.rows, 'row')}, {counted(len(inspection.columns), 'column')}."
    console.print(plain(size, "bold"))
    classes, target = [repr(label) for label in inspection.classes], inspection.target
    if target is None:
        console.print(plain("Pass --target to look for leaks and drift too."))
    elif not classes:
        console.print(plain(f"Target {target!r}: regression."))
    else:
        labels = listed(classes) if len(classes) <= 10 else f"{len(classes):,} classes"
        positive = f"; the positive class is {classes[1]}" if len(classes) == 2 else ""
        console.print(plain(f"Target {target!r}: classification into {labels}{positive}."))

    table = score_table("column", "role", "note", "values", "gaps", names=3)
    for name, role, note, distinct, gaps in inspection.details.itertuples(index=False):
        dropped = role == "dropped"
        counts = () if dropped else (f"{distinct:,}", f"{gaps:,}")
        table.add_row(plain(name), role, plain(note), *counts, style="dim" if dropped else "")
    console.print(table)

    for finding in sorted(inspection.findings, key=lambda each: each.undermines):
        style = "red" if finding.undermines else ""
        console.print(plain(f"{'Check first: ' * finding.undermines}{finding.message}", style))
        if finding.option:
            lead = "Run with" if finding.undermines else "To change that:"
            console.print(plain(f"  {lead} {finding.option}", style or "dim"), soft_wrap=True)
    if not any(finding.undermines for finding in inspection.findings):
        console.print(plain(f"Checked for {listed(inspection.checked)}."))
        console.print(plain("Only you can tell whether each column is known in time to predict."))
