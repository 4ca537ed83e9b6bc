"""Whether the family that trails had its chance, and what budget would give it one."""

import math
from dataclasses import dataclass

from tabduel.analysis.ensemble import Ensemble
from tabduel.analysis.scoreboard import Scoreboard

LEAST_COMPUTE = 0.7  # of the leading family's
ENOUGH_MODELS = 3
SPENT = 0.8  # a search that ended before this share of its time had nothing left to try
TRUNCATED_NEEDS = 3  # times the budget, as a truncated fit does not show how long it would run


@dataclass(frozen=True)
class Handicap:
    family: str
    cause: str  # "truncated", "shortened", "unfinished", "compute" or "trials"
    seconds: float | None = None  # a time budget that should remove it
    trials: int | None = None


def compute_seconds(board: Scoreboard, family: str) -> float:
    fits = board.fits[board.fits.family == family]
    return float(fits.fit_seconds.sum() + fits.predict_seconds.sum())


def _lacks_a_model(board: Scoreboard, family: str) -> bool:
    """One that did not finish may be its best, unless its first choice and others competed."""
    missing = {model for model in board.unfinished if board.families[model] == family}
    order = (model for model, _ in board.results.state.setup.portfolio)
    first = next((model for model in order if board.families.get(model) == family), None)
    competed = board.models_of(family)
    return bool(missing) and (first not in competed or len(competed) < ENOUGH_MODELS)


def handicap(board: Scoreboard, trailing: str, leading: str, blend: Ensemble) -> Handicap | None:
    """`blend` is the trailing family's contestant. A leader's handicap only adds to its lead."""
    effort, members = board.results.state.search_effort, blend.weights

    def budget(factor: float) -> float | None:
        return effort.seconds and 30 * math.ceil(factor * max(effort.seconds, effort.spent) / 30)

    if members.keys() & board.cut_short:
        return Handicap(trailing, "truncated", budget(TRUNCATED_NEEDS))
    if members.keys() <= board.lengths.keys():
        return Handicap(
            trailing, "shortened", budget(1.5 / max(map(board.lengths.__getitem__, members)))
        )
    if _lacks_a_model(board, trailing):
        return Handicap(trailing, "unfinished", budget(TRUNCATED_NEEDS))
    own, other = (compute_seconds(board, family) for family in (trailing, leading))
    if own >= LEAST_COMPUTE * other:
        return None
    if not effort.seconds:
        tried = board.fits.groupby("family").config.nunique()
        fewer = tried[trailing] < tried[leading]
        return Handicap(trailing, "trials", trials=int(tried[leading])) if fewer else None
    if effort.interrupted or effort.spent >= SPENT * effort.seconds:
        return Handicap(trailing, "compute", budget(1.5 * 2 * other / (own + other)))
    return None
