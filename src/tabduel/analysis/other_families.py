"""A family outside the duel, such as foundation models, beside the better of trees and networks."""

from collections.abc import Mapping
from dataclasses import dataclass

from tabduel.analysis.ensemble import Ensemble
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.analysis.verdict import FAMILIES, gap_between


@dataclass(frozen=True)
class Standing:
    score: float  # its contestant's
    against: str
    difference: float  # its lead, in the metric's units
    interval: tuple[float, float]
    outcome: str  # ahead, behind, tie or undecided


def standings(board: Scoreboard, contestants: Mapping[str, Ensemble]) -> dict[str, Standing]:
    duelling = [family for family in FAMILIES if family in contestants]
    if not duelling:
        return {}
    better = min(duelling, key=lambda family: board.metric.loss(contestants[family].score))
    found = {}
    for family, own in contestants.items():
        if family not in FAMILIES:
            gap = gap_between(board, own.predictions, contestants[better].predictions)
            outcome = {"first": "ahead", "second": "behind"}.get(gap.outcome, gap.outcome)
            found[family] = Standing(own.score, better, gap.difference, gap.interval, outcome)
    return found
