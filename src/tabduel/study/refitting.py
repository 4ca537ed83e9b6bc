"""Fit the ensemble's members once more, on all the rows that the folds had to share."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tabduel.analysis.recipe import recipe_from_saved_models, to_refit
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.models.base import Model
from tabduel.models.predictor import saved_length
from tabduel.models.space import Params
from tabduel.probes.view import AllRows
from tabduel.store.records import Candidate
from tabduel.store.store import Store
from tabduel.study.arm import Arm, Job
from tabduel.study.duel.plan import Refits
from tabduel.study.plans import ListPlan
from tabduel.study.session import Session
from tabduel.tables.table import Split


def growth(split: Split) -> float:
    """How many times a fold's training rows there are in all."""
    return len(split.learnable()) / np.mean([len(fold.train) for fold in split.folds])


def refit_params(store: Store, board: Scoreboard, model: Model, member: Candidate) -> Params:
    """With no rows left to stop on, it trains about as long as the like fits did."""
    params = board.params(member, board.refit_key(member).fold)
    alike = [fold for fold in board.saved_folds if board.params(member, fold) == params]
    lengths = [saved_length(store.saved_model(board.key(member, fold))) for fold in alike]
    return params | model.refit_params(params, round(np.median(lengths)), growth(board.task.split))


def _wanted(
    store: Store,
    board: Scoreboard,
    arms: Mapping[str, Arm],
    members: Iterable[Candidate],
    end: float,
) -> list[tuple[Job, float]]:
    """The refits that should finish by `end`, with their seconds.

    One is done again if its length has changed, as when truncated folds were retried.
    """
    jobs = []
    done = {member: json.loads(fit.params) for member, fit in board.refits().items()}
    for member in members:
        measured = board.fit_seconds.loc[member] + board.predict_seconds.loc[member]
        seconds = growth(board.task.split) * measured.mean()
        if (arm := arms.get(member.model)) and time.time() + seconds < end:
            params = refit_params(store, board, arm.model, member)
            job = replace(arm, view=AllRows()).job(
                member.config, board.refit_key(member).fold, params
            )
            if params != done.get(member):
                jobs.append((replace(job, end=end), seconds))
    return jobs


def early_refits(store: Store, arms: Sequence[Arm], end: float) -> Refits:
    """Under a time budget, the members so far are refitted while the search goes on."""

    def jobs() -> list[tuple[Job, float]]:
        board = Scoreboard(store.results())
        members = to_refit(board, recipe_from_saved_models(board))
        return _wanted(store, board, {arm.model.name: arm for arm in arms}, members, end)

    return Refits(growth(arms[0].task.split), jobs)


def refit(
    session: Session,
    board: Scoreboard,
    arms: Mapping[str, Arm],
    members: Iterable[Candidate],
    end: float,
) -> None:
    if jobs := [job for job, _ in _wanted(session.store, board, arms, members, end)]:
        session.run(ListPlan(jobs, end), list(arms.values()), lambda stored: stored / len(jobs))
