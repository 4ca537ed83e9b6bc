"""`why`: the paper's three experiments, on a run's table or tasks."""

import os
import time as clock
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tabduel.analysis.benchmark.protocol import GRINSZTAJN, protocol_of
from tabduel.analysis.benchmark.runs import averaged_runs
from tabduel.analysis.comparison import require_results
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.analysis.verdict import family_champions
from tabduel.analysis.why.answer import has_other_basis
from tabduel.analysis.why.one_table import superseded
from tabduel.analysis.why.probe_scores import NOTE
from tabduel.commands.benchmark import PredictionPruner, benchmark_arms
from tabduel.commands.report import report
from tabduel.commands.run import Run
from tabduel.errors import InputError
from tabduel.metrics import METRICS
from tabduel.models.base import Model
from tabduel.models.registry import get_models
from tabduel.probes.design import design, rank_columns
from tabduel.probes.levels import Setup
from tabduel.probes.view import View
from tabduel.store.effort import Effort
from tabduel.store.folder import locked
from tabduel.store.records import AS_IS
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.study.budget import DEFAULT_FIT_LIMIT, Budget
from tabduel.study.history import History
from tabduel.study.plans import TrialPlan
from tabduel.study.searching import Session, check_plugins, means
from tabduel.study.shipped import require_trust
from tabduel.study.surfaces import decision_surfaces

PAPER_MODELS = ("gradient-boosting", "random-forest", "ft-transformer", "resnet")
RESERVE = 8.0  # seconds for the report
LEVELS, USABLE_SHARE, FEWEST_ROWS = 16, 0.55, 1000  # for sizing the probes to a time budget


def why(
    run: str | Path,
    *,
    time: str | float | None = None,
    trials: int | None = None,
    models: str | Iterable[str] | None = None,
    jobs: int | None = None,
    device: str = "cpu",
    cluster: Any = None,
    fit_limit: str | float = DEFAULT_FIT_LIMIT,
    trust: Iterable[str] = (),
    progress: bool = True,
    started: float | None = None,
) -> Run:
    """Probe a run, and add the answer to its report. Calling again resumes or extends.

    On a comparison, `time` refits each family's champion as it is, and `trials` also retunes it.
    On a benchmark, both buy a search at every level.
    """
    with (
        Store(run) as store,
        locked(store.folder),
        means(time, trials, jobs, device, cluster, fit_limit, progress, started) as given,
    ):
        if protocol_of(store.study) is not GRINSZTAJN:
            raise InputError(
                "The probes are no part of this suite's protocol; run compare on one of its "
                "tables, and then why on that run."
            )
        named = get_models(models) if models else None
        plan = store.note(NOTE, {"tasks": {}, "first": {}, "models": [], "surfaces": None})
        if store.study["command"] == "compare":
            _forget_superseded(store, plan)
        with given.session(store, NOTE) as current:
            probe = _probe_benchmark if store.study["command"] == "benchmark" else _probe_comparison
            probe(current, plan, named, trust)
    return report(run)


def _forget_superseded(store: Store, plan: dict[str, Any]) -> None:
    """New champions are probed afresh, and get the whole budget."""
    board = Scoreboard(store, store.task(features=False))
    stale, champions = superseded(board, plan), family_champions(board)
    if stale or has_other_basis(plan, champions):
        Effort().save(store, NOTE)
    for model in stale:
        store.drop_probe_fits(model)
        del plan["first"][model]
        plan.get("trials", {}).pop(model, None)
        store.set_note(NOTE, plan)


def _line_up(
    store: Store, named: list[Model] | None, usual: Sequence[str], trust: Iterable[str]
) -> list[Model]:
    if named is None:
        require_trust(usual, trust)
    models = named or get_models(usual)
    check_plugins(store, models)
    return models


def _level_arms(
    current: Session, plan: dict[str, Any], arms: Sequence[Arm], most_rows: int | None
) -> list[Arm]:
    """Each arm at every level. A task's design is stored once, and later commands keep to it."""
    models, leveled = list(dict.fromkeys(arm.model.name for arm in arms)), []
    if models != plan["models"] and clock.time() > current.clock.end - RESERVE:
        raise InputError("The budget leaves no time to probe these models; give a larger --time.")
    for task in {arm.task.name: arm.task for arm in arms}.values():
        own = [arm for arm in arms if arm.task is task]
        seed, workers = own[0].seed, min(current.workers.size, os.cpu_count() or 1)
        if task.name not in plan["tasks"]:
            rankings = [rank_columns(task, fold, seed, workers) for fold in own[0].folds]
            setup = Setup(rankings, seed, most_rows, own[0].metric.name == "accuracy")
            plan["tasks"][task.name] = {"setup": asdict(setup)}
        stored = plan["tasks"][task.name]
        views: dict[str, tuple[View, list[Arm]]] = {}
        stored["probes"], stored["skipped"] = {}, {}
        for probe, levels in design(task.table.schema, Setup(**stored["setup"])).items():
            if isinstance(levels, str):
                stored["skipped"][probe] = levels
                continue
            stored["probes"][probe] = [[level, view.name] for level, view in levels.items()]
            # As in the paper, only trees are tried on the removed columns alone.
            only = (
                [arm for arm in own if arm.model.family == "trees"]
                if probe == "removed_only"
                else []
            )
            views |= {view.name: (view, only or own) for view in levels.values()}
        leveled += [replace(arm, view=view) for view, each in views.values() for arm in each]
        current.store.set_note(NOTE, plan)  # a ranking takes seconds, so a kill keeps it
    plan["models"] = models
    current.store.set_note(NOTE, plan)
    return leveled


def _probe_benchmark(
    current: Session, plan: dict[str, Any], named: list[Model] | None, trust: Iterable[str]
) -> None:
    store = current.store
    ran = averaged_runs(store, store.fits(AS_IS)).model.unique().tolist()
    usual = PAPER_MODELS if set(PAPER_MODELS) <= set(ran) else ran
    if plan["models"] and not has_other_basis(plan, ran):
        usual = plan["models"]
    plan["basis"] = ran
    tasks = [store.task(name) for name in store.task_digests()]
    arms = benchmark_arms(store, tasks, _line_up(store, named, usual, trust))
    pruner = PredictionPruner(store)
    current.search(
        _level_arms(current, plan, arms, None), RESERVE + len(tasks), observer=pruner.observe
    )
    pruner.prune()


def _probe_comparison(
    current: Session, plan: dict[str, Any], named: list[Model] | None, trust: Iterable[str]
) -> None:
    store, budget = current.store, current.budget
    board = Scoreboard(store, store.task())
    require_results(board)
    champions = family_champions(board)
    if not (named or champions):
        raise InputError("This run has neither trees nor networks; name models with --models.")
    models = _line_up(store, named, champions, trust)
    plan["basis"], trials = champions, plan.setdefault("trials", {})
    trials |= {each.name: max(trials.get(each.name, 1), budget.trials or 1) for each in models}
    arms = [_tuned_arm(board, model, plan["first"]) for model in models]
    leveled = _level_arms(current, plan, arms, _affordable_rows(board, arms, budget))
    plan["surfaces"] = decision_surfaces(
        board, models, plan["tasks"][board.task.name]["setup"]["rankings"][0]
    )
    store.set_note(NOTE, plan)
    if budget.trials:
        current.search(leveled, RESERVE)
    else:  # no fit is cut short, as that would bias one level against another
        once = TrialPlan(leveled, History(leveled, store.fits()), 1, current.clock.end - RESERVE)
        current.run(once, leveled, once.done)


def _tuned_arm(board: Scoreboard, model: Model, pinned: dict[str, list]) -> Arm:
    """An arm that starts, in each fold, from the configuration that the fold chose."""
    study, task = board.store.study, board.task
    digest = board.store.task_digests()[task.name]
    space = model.space(study["space"])
    if model.name not in pinned:
        defaults = [model.with_defaults(space.default)] * len(board.folds)
        pinned[model.name] = (
            board.champion_params(model.name) if model.name in board.models else defaults
        )
    metric = METRICS[study["metric"]]
    return Arm(
        task,
        digest,
        model,
        space,
        metric,
        study["seed"],
        tpe=study["search"] == "tpe",
        first=pinned[model.name],
    )


def _affordable_rows(board: Scoreboard, arms: Sequence[Arm], budget: Budget) -> int | None:
    """The training rows per fold at which every level fits in a time budget; None for all."""
    history = History(arms, board.fits)
    jobs = (arm.job(0, fold, arm.first[fold]) for arm in arms for fold in arm.folds)
    needed = LEVELS * sum(map(history.estimate, jobs))
    if (
        not budget.seconds
        or (share := USABLE_SHARE * budget.seconds * budget.workers / needed) >= 1
    ):
        return None
    most = max(len(fold.train) for fold in board.task.split.folds)
    return None if most <= FEWEST_ROWS else max(FEWEST_ROWS, int(round(share * most, -2)))
