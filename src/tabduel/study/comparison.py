"""The study of one table: prepare it, search every model, and keep what is handed back."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from tabduel.analysis.comparison import PRETRAINING_PAIR
from tabduel.analysis.scoreboard import Scoreboard, saved_folds
from tabduel.decisions.costs import Costs, require_two_classes
from tabduel.errors import InputError
from tabduel.metrics import METRICS, Metric, choose_metric
from tabduel.models.base import Model, Problem
from tabduel.models.registry import get_model, get_models
from tabduel.reporting.progress import Leaders
from tabduel.store import snapshot
from tabduel.store.folder import first_free
from tabduel.store.records import AS_IS
from tabduel.store.spec import CompareSpec
from tabduel.store.state import DEFAULT_MARGIN, RefitRule, Setup
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.study.audit.findings import BUDGET_SHARE, with_experiments
from tabduel.study.checks import check_search, require_like_fits, require_willing
from tabduel.study.duel.plan import DuelPlan
from tabduel.study.keeping import ModelKeeper
from tabduel.study.portfolio import Portfolio, size_name
from tabduel.study.refitting import early_refits
from tabduel.study.resources import Resources
from tabduel.study.sample_size import affordable_folds, affordable_rows
from tabduel.study.session import open_session
from tabduel.tables import names
from tabduel.tables.limits import MIN_ROWS
from tabduel.tables.new_rows import read_new_rows
from tabduel.tables.options import Source, TableOptions
from tabduel.tables.prepare import prepare_task
from tabduel.tables.table import Table, Task


@dataclass(frozen=True, kw_only=True)
class CompareOptions:
    """The keywords of `compare` that concern neither the table nor the resources."""

    out: str | Path | None = None
    models: str | Iterable[object] = "default"
    metric: str | None = None
    margin: float = DEFAULT_MARGIN
    costs: str | Sequence[float] | None = None
    search: str = "random"
    space: str = "compact"
    unlabelled: Source | None = None
    seed: int = 0
    min_rows: int = MIN_ROWS

    def __post_init__(self) -> None:
        check_search(self.space, self.seed, self.search)
        if not 0 <= self.margin < 1:
            raise InputError(
                f"--margin {self.margin} is not a share of the loss; write 1% as 0.01."
            )


@contextmanager
def compared(
    data: Source, target: str, table: TableOptions, options: CompareOptions, resources: Resources
) -> Iterator[tuple[Store, list[Model]]]:
    """Run or resume the study, and give its store, still locked, and the models asked for."""
    models, sample = get_models(options.models), None
    resources.preload(models)  # while the table is read and audited
    costs = None if options.costs is None else Costs.parse(options.costs)

    forward = table.order_by is not None  # each of its folds tests on another time

    def choose_sample(loaded: Table) -> int | None:
        nonlocal sample, resources
        resources = resources.for_table(loaded.features.size)
        willing = [each for each in models if not each.declines(Problem.of(loaded))]
        sample = affordable_rows(loaded, willing, options.space, resources.budget, forward)
        return sample

    task = prepare_task(
        data, target, table, seed=options.seed, max_rows=choose_sample, min_rows=options.min_rows
    )
    if costs:
        require_two_classes(task.table.schema, "--costs")
    if options.unlabelled is not None:
        reading = replace(table, header_row=None, sheet=None)
        extra = read_new_rows(options.unlabelled, task.table.schema, reading).features
        task, named = replace(task, unlabelled=extra), {model.name for model in models}
        models += [get_model(name) for name in PRETRAINING_PAIR if name not in named]
    willing = require_willing(models, task.table)
    folds = affordable_folds(task, willing, options.space, resources.budget, forward)
    spec = _spec(task, table, options)
    seconds = resources.budget.seconds and BUDGET_SHARE * resources.budget.seconds
    audit = partial(with_experiments, options=table, metric=METRICS[spec.metric], seconds=seconds)
    folder = options.out or first_free(Path("runs", _folder_name(task)), spec, task.table)
    with Store.start(Path(folder), spec, task.table) as store:
        stored = _stored_task(store, task, sample, folds, audit)
        stored = replace(stored, unlabelled=task.unlabelled)
        arms = _arms(store, stored, models)
        require_like_fits(store, arms)
        store.set_row_labels(task.row_labels)
        store.update(margin=options.margin, costs=costs or store.state.costs)
        _search(store, arms, resources)
        yield store, models


def _spec(task: Task, table: TableOptions, options: CompareOptions) -> CompareSpec:
    metric = choose_metric(options.metric, bool(task.table.schema.classes))
    _require_computable(metric, task)
    extra, columns = task.unlabelled, [column.name for column in task.table.schema.columns]
    return CompareSpec(
        table=snapshot.table_digest(task.table),
        seed=int(options.seed),
        group=None if table.group is None else str(table.group),
        order_by=None if table.order_by is None else str(table.order_by),
        fixed_test=task.split.fixed_test,
        metric=metric.name,
        space=options.space,
        search=options.search,
        unlabelled=None if extra is None else snapshot.digest(snapshot.row_hashes(extra)),
        weight=None if table.weight is None else names.find(table.weight, columns),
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


def _stored_task(
    store: Store, task: Task, sample: int | None, folds: int, audit: Callable[[Task], Task]
) -> Task:
    """Once it has a result, a run keeps the setup and the findings that it began with."""
    if store.task_digests():
        stored = store.results().task
        setup, has_result = store.state.setup, Scoreboard(store.results()).models
        if sample == setup.sample:
            store.add_task(replace(task, name=stored.name))  # refused if the folds differ
        if has_result or (sample, folds) == (setup.sample, setup.folds):
            return store.task(stored.name)
        store.drop_tasks()
    task = audit(task)
    spec = store.spec
    portfolio = Portfolio.learnt(spec.space, size_name(task.own_rows))
    refits = RefitRule(judged_on_test=bool(spec.order_by))  # there, the latest rows
    setup = Setup(sample, tuple(portfolio.entries), refits, folds)
    store.update(setup=setup, folds=folds, recipe=None)
    store.add_task(task)
    return task.with_folds(folds)


def comparison_arm(store: Store, task: Task, model: Model) -> Arm:
    spec, digest = store.spec, store.task_digests()[task.name]
    space, metric = model.space(spec.space), METRICS[spec.metric]
    tpe = spec.search == "tpe"
    return Arm(task, digest, model, space, metric, spec.seed, tpe=tpe, trains_for_metric=True)


def _arms(store: Store, task: Task, models: Sequence[Model]) -> list[Arm]:
    return [
        replace(
            comparison_arm(store, task, model),
            saved_folds=saved_folds(store.state.setup, task.split),
            portfolio=Portfolio(store.state.setup.portfolio),
            urgent=task.unlabelled is not None and model.name in PRETRAINING_PAIR,
        )
        for model in models
    ]


def _search(store: Store, arms: Sequence[Arm], resources: Resources) -> None:
    task = arms[0].task
    leaders = Leaders(arms[0].metric, len(task.split.folds), store.results().fits_of(AS_IS))
    keeper = ModelKeeper(store, arms)
    tested = sum(len(fold.test) for fold in (*task.split.folds, *task.split.spare))
    classes = len(task.table.schema.classes)
    # Seconds. A regression's report also measures how well its intervals cover.
    for_report = (2 if classes else 3) + 1e-6 * tested * len(arms) * max(1, classes)
    with open_session(store, resources, "search_effort") as session:
        keeper.repair(session)
        end, reserve = session.clock.end - for_report, for_report + keeper.reserve(session.clock)
        # A further fold would put out of the contest any model that this command does not fit.
        everyone = set(Scoreboard(store.results()).models) <= {arm.model.name for arm in arms}
        planner = partial(
            DuelPlan,
            most_folds=len(task.split.folds) + everyone * len(task.split.spare),
            use_folds=lambda count: store.update(folds=count, recipe=None),
            refits=early_refits(store, arms, end),
        )
        session.search(arms, reserve, leaders, keeper.observe, planner)
        keeper.finish(session, end)
