"""`compare`: from a table to a verdict, a report and a model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from tabduel.analysis.comparison import PRETRAINING_PAIR
from tabduel.analysis.gap import DEFAULT_MARGIN
from tabduel.analysis.recipe import REFITTING_NOTE, Refitting, is_forward
from tabduel.commands.report import write_comparison
from tabduel.commands.run import CompareRun
from tabduel.errors import InputError
from tabduel.metrics import Metric, choose_metric
from tabduel.models.base import Model
from tabduel.models.registry import get_models, is_plugin
from tabduel.reporting.progress import Leaders
from tabduel.store import snapshot
from tabduel.store.effort import SEARCH
from tabduel.store.folder import first_free
from tabduel.store.records import AS_IS, PORTFOLIO
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.study.budget import DEFAULT_FIT_LIMIT
from tabduel.study.keeping import ModelKeeper
from tabduel.study.portfolio import Portfolio, size_name
from tabduel.study.refitting import early_refits
from tabduel.study.sample_size import affordable_rows
from tabduel.study.searching import Means, check_options, check_plugins, means
from tabduel.tables.new_rows import read_new_rows
from tabduel.tables.options import Source, TableOptions
from tabduel.tables.prepare import prepare_task
from tabduel.tables.table import Table, Task


def compare(
    data: Source,
    target: str,
    *,
    out: str | Path | None = None,
    time: str | float | None = None,
    trials: int | None = None,
    models: str | Iterable[str] = "default",
    metric: str | None = None,
    margin: float = DEFAULT_MARGIN,
    search: str = "random",
    space: str = "compact",
    unlabelled: Source | None = None,
    seed: int = 0,
    jobs: int | None = None,
    device: str = "cpu",
    cluster: Any = None,
    fit_limit: str | float = DEFAULT_FIT_LIMIT,
    progress: bool = True,
    started: float | None = None,
    **table_options: Any,
) -> CompareRun:
    """Search every model on `data`, a DataFrame or a file, and return the finished run.

    The keywords are the command line's options. `cluster` also takes a Dask client, and `started`
    is the `time.time()` from which `time` counts. Calling again resumes or extends the run.
    """
    check_options(space, seed, search)
    if not 0 <= margin < 1:
        raise InputError(f"--margin {margin} is not a share of the loss; write 1% as 0.01.")
    options = TableOptions(**table_options)
    with means(time, trials, jobs, device, cluster, fit_limit, progress, started) as given:
        line_up, sample = get_models(models), None  # the workers import meanwhile

        def choose_sample(table: Table) -> int | None:
            nonlocal sample
            sample = affordable_rows(table, line_up, space, given.budget)
            return sample

        task = prepare_task(data, target, options, seed=seed, max_rows=choose_sample)
        judge = choose_metric(metric, bool(task.table.schema.classes))
        _require_computable(judge, task)
        extra = None
        if unlabelled is not None:
            extra = read_new_rows(
                unlabelled, task.table.schema, replace(options, header_row=None, sheet=None)
            ).features
            line_up = get_models([*(model.name for model in line_up), *PRETRAINING_PAIR])
        study = {
            "command": "compare",
            "table": snapshot.table_digest(task.table),
            "seed": seed,
            "split": [options.group, options.order_by, task.split.fixed_test],
            "metric": judge.name,
            "space": space,
            "search": search,
            "unlabelled": None if extra is None else snapshot.digest(snapshot.row_hashes(extra)),
        }
        folder = Path(out) if out else first_free(Path("runs", _folder_name(task)), study)
        with Store.start(folder, study) as store:
            check_plugins(store, line_up)
            task = replace(_stored_task(store, task, sample), unlabelled=extra)
            store.set_note("margin", margin)
            _search(store, task, line_up, judge, given)
            result = write_comparison(store)
    return CompareRun(
        folder, result, trust=[model.name for model in line_up if is_plugin(model.name)]
    )


def _folder_name(task: Task) -> str:
    return re.sub(r"\W+", "-", task.table.schema.target).strip("-").lower()[:60] or "run"


def _require_computable(metric: Metric, task: Task) -> None:
    table = task.table
    for rows in (part for fold in task.split.folds for part in (fold.validation, fold.test)):
        shape = (len(rows), len(table.schema.classes)) if metric.classification else len(rows)
        if np.isnan(metric.score(table.target[rows], np.zeros(shape))):
            raise InputError(
                f"{metric.label} cannot be computed, because the target has only one value in "
                "some fold; choose another --metric."
            )


def _stored_task(store: Store, task: Task, sample: int | None) -> Task:
    """A run keeps the name, sample and portfolio that it began with, whatever comes later."""
    if not store.task_digests():
        store.set_note("sample", sample)
        store.set_note(REFITTING_NOTE, asdict(Refitting.for_new_run(is_forward(store))))
        size = size_name(task.own_rows)
        store.set_note(PORTFOLIO, Portfolio.learnt(store.study["space"], size).entries)
        store.add_task(task)
        return task
    stored = store.task()
    if sample == store.note("sample"):
        store.add_task(Task(stored.name, task.table, task.split))  # refused if the folds differ
    return stored


def _search(
    store: Store,
    task: Task,
    models: Sequence[Model],
    metric: Metric,
    given: Means,
) -> None:
    digest, study, fits = store.task_digests()[task.name], store.study, store.fits(AS_IS)
    shared = {"seed": study["seed"], "tpe": study["search"] == "tpe", "save_models": True}
    shared["portfolio"] = Portfolio(store.note(PORTFOLIO, ()))
    arms = [
        Arm(task, digest, each, each.space(study["space"]), metric, **shared) for each in models
    ]
    if task.unlabelled is not None:
        arms = [replace(arm, urgent=arm.model.name in PRETRAINING_PAIR) for arm in arms]
    leaders = Leaders(metric, len(task.split.folds), fits)
    keeper = ModelKeeper(store, arms)
    tested = sum(len(fold.test) for fold in task.split.folds)
    for_report = 3 + 2e-6 * tested * len(models) * max(1, len(task.table.schema.classes))
    with given.session(store, SEARCH) as current:
        end, reserve = current.clock.end - for_report, for_report + keeper.reserve(current.clock)
        current.search(arms, reserve, leaders, keeper.observe, early_refits(current, arms, end))
        keeper.finish(current, end)
