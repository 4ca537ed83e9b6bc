"""The study of many tasks, under a paper's protocol."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tabduel.analysis.benchmark.runs import RUN, averaged_runs
from tabduel.errors import InputError
from tabduel.models.base import Model
from tabduel.models.registry import get_models
from tabduel.models.space import Space
from tabduel.papers import GRINSZTAJN, PAPERS, SHWARTZ_ZIV, Paper, dataset_of, suite_of
from tabduel.papers.grinsztajn import tasks as grinsztajn
from tabduel.papers.grinsztajn.catalogue import LEAKS
from tabduel.papers.shwartz_ziv import tasks as shwartz_ziv
from tabduel.store.folder import first_free
from tabduel.store.records import ArmKey, Fit
from tabduel.store.snapshot import task_digest
from tabduel.store.spec import BenchmarkSpec
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.study.baselines import add_baselines, drop_outgrown_baselines, matching_baselines
from tabduel.study.checks import check_search, require_like_fits
from tabduel.study.resources import Resources
from tabduel.study.session import open_session
from tabduel.tables.table import Task

PRUNE_AFTER_BYTES = 2**28


@dataclass(frozen=True, kw_only=True)
class BenchmarkOptions:
    """The keywords of `benchmark` that do not concern the resources."""

    suite: str | Iterable[str]
    tasks: str | Iterable[str]
    data_dir: str | Path | None
    size: str
    skip_leaky: bool
    xgboost_stopping: bool
    baselines: bool
    out: str | Path | None
    models: str | Iterable[object] | None
    search: str | None
    space: str
    seed: int


@contextmanager
def benchmarked(
    options: BenchmarkOptions, resources: Resources
) -> Iterator[tuple[Store, list[Model]]]:
    """Run or resume the study, and give its store, still locked, and the models asked for."""
    suites, names = _listed(options.suite), _listed(options.tasks)
    paper = _paper(options, suites, names)
    models = _models(options, paper)
    search = options.search or paper.search
    check_search(options.space, options.seed, search)
    spec = BenchmarkSpec(
        paper.name, options.size, options.seed, options.space, search, options.xgboost_stopping
    )
    data = Path(options.data_dir) if options.data_dir else None
    if paper is SHWARTZ_ZIV:
        tasks, absent = shwartz_ziv.load_tasks(names, data)
    else:
        located, absent = grinsztajn.locate(suites, names, data, spec.size, options.skip_leaky)
        tasks = grinsztajn.load_tasks(located, suites, spec.size)
    baselines = []
    if options.baselines:
        arms_of = partial(_arms, spec, tasks, {task.name: task_digest(task) for task in tasks})
        baselines = matching_baselines(spec, arms_of, resources.budget.trials, models)
    with Store.start(Path(options.out or first_free(Path("runs/benchmark"), spec)), spec) as store:
        stored = [task for task in tasks if task.name in store.task_digests()]
        require_like_fits(store, benchmark_arms(store, stored, models))
        _record_selection(store, tasks, absent, options.skip_leaky)
        for task in tasks:
            store.add_task(task)
        add_baselines(store, baselines)
        arms, pruner = benchmark_arms(store, tasks, models), PredictionPruner(store)
        drop_outgrown_baselines(store, resources.budget.trials, arms)
        with open_session(store, resources, "search_effort") as session:
            session.search(arms, reserve=6 + 0.3 * len(tasks), observer=pruner.observe)
        pruner.prune()
        yield store, models


def _listed(names: str | Iterable[str]) -> list[str]:
    given = names.split(",") if isinstance(names, str) else names
    return [name.strip() for name in given if name]


def _paper(options: BenchmarkOptions, suites: Sequence[str], tasks: Sequence[str]) -> Paper:
    if SHWARTZ_ZIV.name not in (*suites, *map(suite_of, tasks)):
        return GRINSZTAJN
    changed = options.size != "medium" or options.skip_leaky or not options.xgboost_stopping
    if changed or set(suites) - {SHWARTZ_ZIV.name}:
        raise InputError(
            f"The suite {SHWARTZ_ZIV.name} has a protocol of its own; run it without other suites, "
            "--size, --skip-leaky and --no-xgboost-stopping."
        )
    return SHWARTZ_ZIV


def _models(options: BenchmarkOptions, paper: Paper) -> list[Model]:
    """Those to fit. With baselines, only those that are named."""
    if options.models is not None:
        return get_models(options.models)
    return [] if options.baselines else get_models(paper.name)


def _record_selection(
    store: Store, tasks: Sequence[Task], absent: list[str], skip_leaky: bool
) -> None:
    """A report covers all of a run's tasks, whichever command added them."""
    earlier = sorted(store.task_digests().keys() - {task.name for task in tasks})
    if skip_leaky and (leaky := [name for name in earlier if dataset_of(name) in LEAKS]):
        raise InputError(
            f"{store.folder} holds {leaky[0]}, which --skip-leaky would leave out; "
            "choose a new --out."
        )
    store.update(absent=tuple(absent), earlier=tuple(earlier))


def _space(model: Model, spec: BenchmarkSpec) -> Space:
    own = spec.space == "paper" and spec.paper in model.spaces
    space = model.space(spec.paper if own else spec.space)
    if model.name == "xgboost" and not spec.xgboost_stopping:
        return replace(space, fixed=space.fixed | {"patience": None})
    return space


def benchmark_arms(store: Store, tasks: Sequence[Task], models: Sequence[Model]) -> list[Arm]:
    return _arms(store.spec, tasks, store.task_digests(), models)


def _arms(
    spec: BenchmarkSpec, tasks: Sequence[Task], digests: dict[str, str], models: Sequence[Model]
) -> list[Arm]:
    shared: dict[str, Any] = {"seed": spec.seed, "tpe": spec.search == "tpe", "pooled": True}
    metric_of = PAPERS[spec.paper].scoring.metric
    return [
        Arm(task, digests[task.name], model, _space(model, spec), metric_of(task), **shared)
        for task in tasks
        for model in models
    ]


class PredictionPruner:
    """All predictions would take gigabytes per model, so only defaults and leaders keep theirs."""

    def __init__(self, store: Store) -> None:
        self.store, self.new_bytes = store, 0

    def observe(self, fits: Sequence[Fit]) -> None:
        self.new_bytes += sum(part.nbytes for fit in fits for part in fit.predictions or ())
        if self.new_bytes > PRUNE_AFTER_BYTES:
            self.prune()

    def prune(self) -> None:
        self.new_bytes, results = 0, self.store.results()
        runs = averaged_runs(results)
        leaders = runs.groupby(list(ArmKey._fields)).validation_loss.idxmin()
        others = runs.drop(index=leaders).query("config > 0 and not truncated")  # those are retried
        beaten = set(others[RUN].itertuples(index=False, name=None))
        self.store.drop_predictions(key for key in results.predicted if key.trial in beaten)
