"""Fit a run's leading models at every level of the paper's three experiments."""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from tabduel.analysis.benchmark.runs import averaged_runs
from tabduel.analysis.scoreboard import Scoreboard, finished_board
from tabduel.analysis.verdict import family_champions
from tabduel.analysis.why.answer import has_other_basis
from tabduel.analysis.why.one_table import superseded
from tabduel.errors import InputError
from tabduel.fitted.member import require_trust
from tabduel.models.base import Model
from tabduel.models.registry import get_models
from tabduel.papers import GRINSZTAJN
from tabduel.probes.design import design, rank_columns
from tabduel.probes.levels import Setup
from tabduel.probes.view import View
from tabduel.store.records import AS_IS
from tabduel.store.spec import CompareSpec
from tabduel.store.state import Effort, ProbeDesign, ProbePlan
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.study.benchmark import PredictionPruner, benchmark_arms
from tabduel.study.budget import Budget
from tabduel.study.checks import require_like_fits
from tabduel.study.comparison import comparison_arm
from tabduel.study.history import History
from tabduel.study.plans import TrialPlan
from tabduel.study.resources import Resources
from tabduel.study.session import Session, open_session
from tabduel.study.shipping import SavedModels
from tabduel.study.surfaces import decision_surfaces

PAPER_MODELS = ("gradient-boosting", "random-forest", "ft-transformer", "resnet")
RESERVE = 8.0  # seconds for the report
LEVELS, USABLE_SHARE, FEWEST_ROWS = 16, 0.55, 1000  # for sizing the probes to a time budget

Trust = str | Iterable[str]


def probe(store: Store, named: list[Model] | None, trust: Trust, resources: Resources) -> None:
    comparison = isinstance(store.spec, CompareSpec)
    if not comparison and store.spec.paper != GRINSZTAJN.name:
        raise InputError(
            "The probes are no part of this suite's protocol; run compare on one of its "
            "tables, and then why on that run."
        )
    plan = store.state.probes or ProbePlan()
    if comparison:
        plan = _without_superseded(store, plan)
    with open_session(store, resources, "probe_effort") as session:
        (_probe_comparison if comparison else _probe_benchmark)(session, plan, named, trust)


def _without_superseded(store: Store, plan: ProbePlan) -> ProbePlan:
    """New champions are probed afresh, and get the whole budget."""
    board = finished_board(store.results().with_first_folds())
    stale = superseded(board, plan)
    if stale or has_other_basis(plan, family_champions(board)):
        store.update(probe_effort=Effort())
    for model in stale:
        store.drop_probe_fits(model)
    first = {model: each for model, each in plan.first.items() if model not in stale}
    return replace(plan, first=first, trials=plan.trials | dict.fromkeys(stale, 1))


def _line_up(named: list[Model] | None, usual: Sequence[str], trust: Trust) -> list[Model]:
    if named is None:
        require_trust(usual, trust)
    return named or get_models(usual)


def _level_arms(
    session: Session, plan: ProbePlan, arms: Sequence[Arm], most_rows: int | None
) -> tuple[ProbePlan, list[Arm]]:
    """Each arm at every level. A task's design is stored once, and later commands keep to it."""
    models, leveled = list(dict.fromkeys(arm.model.name for arm in arms)), []
    if models != plan.models and time.time() > session.clock.end - RESERVE:
        raise InputError("The budget leaves no time to probe these models; give a larger --time.")
    for task in {arm.task.name: arm.task for arm in arms}.values():
        own = [arm for arm in arms if arm.task is task]
        setup = _setup(plan.tasks.get(task.name), own[0], most_rows, session.workers.size)
        probes = design(task.table.schema, setup)
        levels = {name: each for name, each in probes.items() if not isinstance(each, str)}
        views: dict[str, tuple[View, list[Arm]]] = {}
        for name, each in levels.items():
            # As in the paper, only trees are tried on the removed columns alone.
            only = [arm for arm in own if name == "removed_only" and arm.model.family == "trees"]
            views |= {view.name: (view, only or own) for view in each.values()}
        leveled += [replace(arm, view=view) for view, each in views.values() for arm in each]
        stored = ProbeDesign(
            [list(ranking) for ranking in setup.rankings],
            setup.most_rows,
            setup.likeliest_label,
            {name: [(at, view.name) for at, view in each.items()] for name, each in levels.items()},
            {name: reason for name, reason in probes.items() if isinstance(reason, str)},
        )
        if task.name not in plan.tasks:  # a ranking takes seconds, so a kill keeps it
            plan = replace(plan, tasks=plan.tasks | {task.name: stored})
            session.store.update(probes=plan)
    require_like_fits(session.store, leveled)
    plan = replace(plan, models=models)
    session.store.update(probes=plan)
    return plan, leveled


def _setup(stored: ProbeDesign | None, arm: Arm, most_rows: int | None, workers: int) -> Setup:
    if stored:
        return Setup(stored.rankings, arm.seed, stored.most_rows, stored.likeliest_label)
    jobs = min(workers, os.cpu_count() or 1)
    rankings = [rank_columns(arm.task, fold, arm.seed, jobs) for fold in arm.folds]
    return Setup(rankings, arm.seed, most_rows, arm.metric.name == "accuracy")


def _probe_benchmark(
    session: Session, plan: ProbePlan, named: list[Model] | None, trust: Trust
) -> None:
    store = session.store
    runs = averaged_runs(store.results())
    ran = runs.model[runs.view == AS_IS].unique().tolist()
    usual = PAPER_MODELS if set(PAPER_MODELS) <= set(ran) else ran
    if plan.models and not has_other_basis(plan, ran):
        usual = plan.models
    tasks = [store.task(name) for name in store.task_digests()]
    arms = benchmark_arms(store, tasks, _line_up(named, usual, trust))
    _, leveled = _level_arms(session, replace(plan, basis=ran), arms, None)
    pruner = PredictionPruner(store)
    session.search(leveled, RESERVE + len(tasks), observer=pruner.observe)
    pruner.prune()


def _probe_comparison(
    session: Session, plan: ProbePlan, named: list[Model] | None, trust: Trust
) -> None:
    store, budget = session.store, session.budget
    board = finished_board(store.results().with_first_folds())
    champions = family_champions(board)
    if not (named or champions):
        raise InputError("This run has neither trees nor networks; name models with --models.")
    models, task = _line_up(named, champions, trust), store.task(board.task.name)
    task = task.with_folds(len(board.folds))
    names = [model.name for model in models]
    first = {model.name: _tuned_params(board, model) for model in models} | plan.first
    trials = {name: max(plan.trials.get(name, 1), budget.trials or 1) for name in names}
    plan = replace(plan, basis=champions, first=first, trials=plan.trials | trials)
    arms = [replace(comparison_arm(store, task, each), first=first[each.name]) for each in models]
    plan, leveled = _level_arms(session, plan, arms, _affordable_rows(board, arms, budget))
    surfaces = decision_surfaces(SavedModels(store, trust=names), plan)
    store.update(probes=replace(plan, surfaces=surfaces))
    if budget.trials:
        session.search(leveled, RESERVE)
    else:  # no fit is cut short, as that would bias one level against another
        leveled = session.admit(leveled)
        once = TrialPlan(leveled, History(leveled, store.fits()), 1, session.clock.end - RESERVE)
        session.run(once, leveled, once.done)


def _tuned_params(board: Scoreboard, model: Model) -> list[dict[str, Any]]:
    """In each fold, the configuration that the fold chose."""
    if model.name in board.models:
        return board.champion_params(model.name)
    return [model.with_defaults(model.space(board.results.spec.space).default)] * len(board.folds)


def _affordable_rows(board: Scoreboard, arms: Sequence[Arm], budget: Budget) -> int | None:
    """The training rows per fold at which every level fits in a time budget; None for all."""
    if not budget.seconds:
        return None
    history = History(arms, board.fits)
    jobs = (arm.job(0, fold, arm.first[fold]) for arm in arms for fold in arm.folds)
    needed = LEVELS * sum(map(history.estimate, jobs))
    share = USABLE_SHARE * budget.seconds * budget.workers / needed
    most = max(len(fold.train) for fold in board.task.split.folds)
    if share >= 1 or most <= FEWEST_ROWS:
        return None
    return max(FEWEST_ROWS, int(round(share * most, -2)))
