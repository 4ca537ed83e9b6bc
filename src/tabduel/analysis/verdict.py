"""Trees or networks: the paired gap between the two families' champions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tabduel.analysis.gap import Gap, paired_gap
from tabduel.analysis.scoreboard import Scoreboard

FAMILIES = ("trees", "networks")


@dataclass(frozen=True)
class Side:
    """Who competed for a family, and at what cost."""

    models: list[str]
    trials: int
    seconds: float
    champions: dict[str, int]  # how many folds each model was the family's best in
    score: float
    truncated: bool  # a champion was stopped early by the time budget


@dataclass(frozen=True)
class Verdict:
    """`difference` is the trees' lead in the metric's units: negative when networks are ahead.

    Without a result from both families, the outcome is "undecided" and the figures are None.
    """

    outcome: str  # trees, networks, tie or undecided
    difference: float | None = None
    interval: tuple[float, float] | None = None
    margin: float | None = None
    interval_over: str | None = None  # "rows" or "folds", whichever was wider; or "datasets"
    sides: dict[str, Side] = field(default_factory=dict)


def family_outcome(trees_over_networks: Gap) -> str:
    outcome = trees_over_networks.outcome
    return {"first": "trees", "second": "networks"}.get(outcome, outcome)


def gap_between(
    board: Scoreboard, first: Sequence[np.ndarray], second: Sequence[np.ndarray], margin: float
) -> Gap:
    task = board.task
    return paired_gap(board.metric, task.table.target, task.split, first, second, margin)


def _side(board: Scoreboard, family: str) -> Side:
    models = board.models_of(family)
    champions, fits = board.champions(models), board.fits[board.fits.family == family]
    return Side(
        models=models,
        trials=len(board.ranked(models)),
        seconds=float(fits.fit_seconds.sum() + fits.predict_seconds.sum()),
        champions=dict(Counter(champion.model for champion in champions).most_common()),
        score=float(board.at(board.test, champions).mean()),
        truncated=bool(board.at(board.truncated, champions).any()),
    )


def family_champions(board: Scoreboard) -> list[str]:
    """For each family with a result, the model that won the most folds."""
    return [next(iter(_side(board, each).champions)) for each in FAMILIES if board.models_of(each)]


def decide(board: Scoreboard, margin: float) -> Verdict:
    sides = {family: _side(board, family) for family in FAMILIES if board.models_of(family)}
    if len(sides) < len(FAMILIES):
        return Verdict("undecided", sides=sides)
    trees, networks = (board.test_predictions(board.champions(sides[f].models)) for f in FAMILIES)
    gap = gap_between(board, trees, networks, margin)
    wider = "rows" if gap.over_rows >= gap.over_folds else "folds"
    return Verdict(family_outcome(gap), gap.difference, gap.interval, gap.margin, wider, sides)
