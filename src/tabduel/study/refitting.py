"""Fit the ensemble's members once more, on all the rows that the folds had to share."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tabduel.analysis.recipe import Recipe
from tabduel.analysis.scoreboard import Candidate, Scoreboard
from tabduel.models.predictor import saved_length
from tabduel.probes.view import AllRows
from tabduel.study.arm import Arm, Job
from tabduel.study.plans import ListPlan
from tabduel.study.searching import Session
from tabduel.study.time_plan import Interlude
from tabduel.tables.table import Split

LEAST_SHARE, MOST_SHARE = 0.04, 0.12  # of the time left, that is kept back for refits


def _growth(split: Split) -> float:
    """How many times a fold's training rows there are in all."""
    return len(split.learnable()) / np.mean([len(fold.train) for fold in split.folds])


def _job(board: Scoreboard, arm: Arm, member: Candidate) -> Job:
    """With no rows left to stop on, it trains about as long as the folds' fits did."""
    split, key = board.task.split, board.refit_key(member)
    params = board.params(member, key.fold)
    alike = [fold for fold in board.folds if board.params(member, fold) == params]  # TPE's differ
    lengths = [saved_length(board.store.saved_model(board.key(member, fold))) for fold in alike]
    params |= arm.model.refit_params(params, round(np.median(lengths)), _growth(split))
    return replace(arm, view=AllRows()).job(member.config, key.fold, params)


def _wanted(
    board: Scoreboard, arms: Sequence[Arm], recipe: Recipe, end: float
) -> list[tuple[Job, float]]:
    """The refits that should finish by `end`, with their seconds.

    One is done again if its length has changed, as when truncated folds were retried.
    """
    arm_of, jobs = {arm.model.name: arm for arm in arms}, []
    done = {member: json.loads(fit.params) for member, fit in board.refits().items()}
    for member in recipe.to_refit(board.store):
        seconds = _growth(board.task.split) * board.fit_seconds.loc[member].mean()
        if member.model in arm_of and time.time() + seconds < end:
            job = replace(_job(board, arm_of[member.model], member), end=end)
            if job.params != done.get(member):
                jobs.append((job, seconds))
    return jobs


def early_refits(session: Session, arms: Sequence[Arm], end: float) -> Interlude | None:
    """Under a time budget, the members so far are refitted while the search goes on."""
    if session.budget.seconds is None:
        return None

    def jobs() -> list[tuple[Job, float]]:
        board = Scoreboard(session.store, arms[0].task)
        return _wanted(board, arms, Recipe.from_saved_models(board), end)

    defaults = sum(arm.cost(arm.planned[0]) for arm in arms)
    seconds = _growth(arms[0].task.split) * defaults / session.workers.size
    left = max(end - time.time(), 0)
    return Interlude(float(np.clip(seconds, LEAST_SHARE * left, MOST_SHARE * left)), jobs)


def refit(
    session: Session, board: Scoreboard, arms: Sequence[Arm], recipe: Recipe, end: float
) -> None:
    if jobs := [job for job, _ in _wanted(board, arms, recipe, end)]:
        session.run(ListPlan(jobs, end), arms, lambda stored: stored / len(jobs))
