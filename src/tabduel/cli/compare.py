from pathlib import Path
from typing import Annotated, Any

import typer

import tabduel
from tabduel.cli import STARTED, options, table_options
from tabduel.cli.report import print_run


@options.taking(options.RESOURCES | table_options.TABLE)
def compare(
    data: table_options.Data,
    target: Annotated[str, typer.Option(metavar="COL", help="The column to predict.")],
    out: Annotated[
        Path | None, typer.Option(metavar="RUN", help="The run folder. By default runs/TARGET.")
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="log_loss (default), accuracy, auc, brier; rmse (default), mae, r2.",
        ),
    ] = None,
    margin: Annotated[
        float, typer.Option(metavar="SHARE", help="A gap below this share of the loss is a tie.")
    ] = 0.01,
    costs: options.Costs = None,
    unlabelled: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Rows without a target, to pretrain TabNet on."),
    ] = None,
    models: options.Models = "default",
    search: options.Search = "random",
    space: options.SpaceName = "compact",
    seed: options.Seed = 0,
    **given: Any,
) -> None:
    """Find out whether trees or networks suit a table, and get a model for it.

    The same command resumes an interrupted run, and a larger budget extends it.
    """
    run = tabduel.compare(
        data,
        target,
        out=out,
        metric=metric,
        margin=margin,
        costs=costs,
        unlabelled=unlabelled,
        models="default" if models is None else models,
        search=search or "random",
        space=space,
        seed=seed,
        started=STARTED,
        **given,
    )
    print_run(run)
