from pathlib import Path
from typing import Annotated, Any

import typer

import tabduel
from tabduel.cli import STARTED, options
from tabduel.cli.report import print_run


@options.taking(options.RESOURCES)
def benchmark(
    suite: Annotated[
        str,
        typer.Option(
            metavar="A,B", help="Of clf_num, clf_cat, reg_num and reg_cat; or shwartz-ziv."
        ),
    ] = "",
    tasks: Annotated[str, typer.Option(metavar="A,B", help="Each NAME or SUITE/NAME.")] = "",
    data_dir: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Holds SUITE/NAME.parquet or .csv, or your own tables; by default OpenML.",
        ),
    ] = None,
    size: Annotated[
        str, typer.Option(metavar="NAME", help="medium (10,000 training rows) or large (50,000).")
    ] = "medium",
    skip_leaky: Annotated[
        bool, typer.Option("--skip-leaky", help="Leave out the tasks with known leaks.")
    ] = False,
    xgboost_stopping: Annotated[
        bool, typer.Option(help="The paper meant XGBoost to stop early, but its code did not.")
    ] = True,
    baselines: Annotated[
        bool, typer.Option("--baselines", help="Add our published trials, and fit only --models.")
    ] = False,
    rank_ensembles: Annotated[
        bool, typer.Option("--rank-ensembles", help="Rank the ensembles beside the models.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="RUN", help="The run folder. By default runs/benchmark.")
    ] = None,
    models: options.Models = None,
    search: options.Search = None,
    space: options.SpaceName = "paper",
    seed: options.Seed = 0,
    **resources: Any,
) -> None:
    """Run the study of Grinsztajn et al. or of Shwartz-Ziv and Armon, or your own tables.

    The models and the search are by default the paper's.
    """
    run = tabduel.benchmark(
        suite=suite,
        tasks=tasks,
        data_dir=data_dir,
        size=size,
        skip_leaky=skip_leaky,
        xgboost_stopping=xgboost_stopping,
        baselines=baselines,
        rank_ensembles=rank_ensembles,
        out=out,
        models=models,
        search=search,
        space=space,
        seed=seed,
        started=STARTED,
        **resources,
    )
    print_run(run)
