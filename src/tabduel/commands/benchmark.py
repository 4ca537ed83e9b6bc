"""`benchmark`: a published study, on its tasks or on a folder of tables."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tabduel.commands.report import write_outputs
from tabduel.parameters import documented, options_from
from tabduel.run import BenchmarkRun
from tabduel.study.benchmark import BenchmarkOptions, benchmarked
from tabduel.study.budget import DEFAULT_FIT_LIMIT
from tabduel.study.resources import ResourceOptions, open_resources


@documented(
    suite='Of "clf_num", "clf_cat", "reg_num" and "reg_cat" (by default all); or "shwartz-ziv".',
    tasks='Each "NAME" or "SUITE/NAME". By default all of the suites\' tasks.',
    data_dir="A folder of SUITE/NAME.parquet or .csv, or of your own tables. By default OpenML.",
    size='"medium" for 10,000 training rows, or "large" for 50,000.',
    skip_leaky="Leave out the tasks with known leaks.",
    xgboost_stopping="The paper meant XGBoost to stop early, but its code did not.",
    baselines="Add the trials that ship with tabduel. Only the `models` named are then fitted.",
    rank_ensembles="Rank the weighted ensembles beside the models, which shifts every rank.",
)
def benchmark(
    *,
    suite: str | Iterable[str] = (),
    tasks: str | Iterable[str] = (),
    data_dir: str | Path | None = None,
    size: str = "medium",
    skip_leaky: bool = False,
    xgboost_stopping: bool = True,
    baselines: bool = False,
    rank_ensembles: bool = False,
    out: str | Path | None = None,
    time: str | float | None = None,
    trials: int | None = None,
    models: str | Iterable[object] | None = None,
    search: str | None = None,
    space: str = "paper",
    seed: int = 0,
    jobs: int | None = None,
    device: str = "cpu",
    cluster: Any = None,
    fit_limit: str | float = DEFAULT_FIT_LIMIT,
    progress: bool = True,
    started: float | None = None,
) -> BenchmarkRun:
    """Search every model on every task. `models` and `search` are by default the paper's.

    Examples
    --------
    >>> run = tabduel.benchmark(suite="clf_num", models=["xgboost", "mlp"], trials=10)
    >>> run.leaderboard
    """
    given = locals()
    with (
        open_resources(options_from(ResourceOptions, given)) as resources,
        benchmarked(options_from(BenchmarkOptions, given), resources) as (store, line_up),
    ):
        store.update(rank_ensembles=rank_ensembles)
        return BenchmarkRun(store.folder, write_outputs(store), [each.name for each in line_up])
