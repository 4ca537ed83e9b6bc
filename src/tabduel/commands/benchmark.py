"""`benchmark`: a published study, on its tasks or on a folder of tables."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tabduel.analysis.benchmark.protocol import protocol_of
from tabduel.analysis.benchmark.runs import averaged_runs
from tabduel.commands.report import write_benchmark
from tabduel.commands.run import BenchmarkRun
from tabduel.errors import InputError
from tabduel.models.base import Model
from tabduel.models.registry import get_models, is_plugin
from tabduel.models.space import Space
from tabduel.papers.grinsztajn.catalogue import LEAKS
from tabduel.papers.grinsztajn.tasks import load_tasks, locate
from tabduel.papers.shwartz_ziv import datasets as shwartz_ziv
from tabduel.papers.shwartz_ziv import tasks as shwartz_ziv_tasks
from tabduel.store.effort import SEARCH
from tabduel.store.folder import Study, first_free
from tabduel.store.records import Fit
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.study.budget import DEFAULT_FIT_LIMIT
from tabduel.study.searching import Means, check_options, check_plugins, means
from tabduel.tables.table import Task

PRUNE_AFTER_BYTES = 2**28


def benchmark(
    *,
    suite: str | Iterable[str] = (),
    tasks: str | Iterable[str] = (),
    data_dir: str | Path | None = None,
    size: str = "medium",
    skip_leaky: bool = False,
    xgboost_stopping: bool = True,
    out: str | Path | None = None,
    time: str | float | None = None,
    trials: int | None = None,
    models: str | Iterable[str] | None = None,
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
    """Search every model on every task. The keywords are the command line's options.

    `models` and `search` are by default those of the suite's paper.
    Calling again resumes the run. A larger budget, more tasks or more models extend it.
    """
    suites = _listed(suite)
    names = _listed(tasks)
    in_question = [*suites, *(name.partition("/")[0] for name in names)]
    protocol = shwartz_ziv.SUITE if shwartz_ziv.SUITE in in_question else None
    line_up = get_models((protocol or "grinsztajn") if models is None else models)
    search = search or ("tpe" if protocol else "random")
    check_options(space, seed, search)
    folder = Path(data_dir) if data_dir else None
    if protocol and (
        set(suites) - {protocol} or size != "medium" or skip_leaky or not xgboost_stopping
    ):
        raise InputError(
            f"--suite {protocol} has a protocol of its own; run it without other suites, --size, "
            "--skip-leaky and --no-xgboost-stopping."
        )
    study = {
        "command": "benchmark",
        "protocol": protocol,
        "size": size,
        "seed": seed,
        "space": space,
        "search": search,
        "xgboost-stopping": xgboost_stopping,
    }
    with means(time, trials, jobs, device, cluster, fit_limit, progress, started) as given:
        if protocol:
            loaded, absent = shwartz_ziv_tasks.load_tasks(names, folder)
        else:
            located, absent = locate(suites, names, folder, size, skip_leaky)
            loaded = load_tasks(located, suites, size)
        with Store.start(Path(out or first_free(Path("runs/benchmark"), study)), study) as store:
            _note_selection(store, loaded, absent, skip_leaky)
            _search(store, loaded, line_up, given)
            plugins = [model.name for model in line_up if is_plugin(model.name)]
            return BenchmarkRun(store.folder, write_benchmark(store), plugins)


def _note_selection(
    store: Store, tasks: Sequence[Task], absent: list[str], skip_leaky: bool
) -> None:
    """A report covers all of a run's tasks, whichever command added them."""
    earlier = sorted(store.task_digests().keys() - {task.name for task in tasks})
    if skip_leaky and (leaky := [name for name in earlier if name.partition("/")[2] in LEAKS]):
        raise InputError(
            f"{store.folder} holds {leaky[0]}, which --skip-leaky would leave out; "
            "choose a new --out."
        )
    store.set_note("absent", absent)
    store.set_note("earlier", earlier)


def _search(store: Store, tasks: Sequence[Task], models: Sequence[Model], given: Means) -> None:
    check_plugins(store, models)
    for task in tasks:
        store.add_task(task)
    arms, pruner = benchmark_arms(store, tasks, models), PredictionPruner(store)
    with given.session(store, SEARCH) as current:
        current.search(arms, reserve=6 + 0.3 * len(tasks), observer=pruner.observe)
    pruner.prune()


def _listed(names: str | Iterable[str]) -> list[str]:
    return [
        name.strip() for name in (names.split(",") if isinstance(names, str) else names) if name
    ]


def _space(model: Model, study: Study) -> Space:
    own = study["space"] == "paper" and study.get("protocol") in model.spaces
    space = model.space(study["protocol" if own else "space"])
    if model.name == "xgboost" and not study["xgboost-stopping"]:
        return replace(space, fixed=space.fixed | {"patience": None})
    return space


def benchmark_arms(store: Store, tasks: Sequence[Task], models: Sequence[Model]) -> list[Arm]:
    digests, study = store.task_digests(), store.study
    shared = {"seed": study["seed"], "tpe": study["search"] == "tpe", "pooled": True}
    return [
        Arm(task, digests[task.name], model, _space(model, study), metric, **shared)
        for task in tasks
        for metric in [protocol_of(study).metric(task)]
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
        self.new_bytes = 0
        runs = averaged_runs(self.store, self.store.fits())
        leaders = runs.groupby(["task", "view", "model"]).validation_loss.idxmin()
        others = runs.drop(index=leaders).query("config > 0 and not truncated")  # those are retried
        beaten = set(others[["task", "view", "model", "config"]].itertuples(index=False, name=None))
        self.store.drop_predictions(
            key for key in self.store.with_predictions() if key[:4] in beaten
        )
