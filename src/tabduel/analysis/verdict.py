"""Trees or networks: the paired gap between the two families' contestants."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from tabduel.analysis.ensemble import Ensemble, blending_loss, linear_part
from tabduel.analysis.fairness import Handicap, compute_seconds, handicap
from tabduel.analysis.gap import Gap, paired_gap
from tabduel.analysis.scoreboard import Scoreboard

FAMILIES = ("trees", "networks")  # those of the duel; any other is only set beside them
HANDFUL, FEWEST_ROWS_FOR_A_HANDFUL = 5, 100


@dataclass(frozen=True)
class Side:
    """Who competed for a family, and at what cost."""

    models: list[str]
    trials: int
    seconds: float
    champions: dict[str, int]  # how many folds each model was the family's best in
    score: float  # its contestant's
    truncated: bool  # a member of its contestant was stopped early by the time budget


@dataclass(frozen=True)
class Verdict:
    """`difference` is the trees' lead in the metric's units: negative when networks are ahead.

    Without a result from both families, the outcome is "undecided" and the figures are None.
    """

    outcome: str  # trees, networks, tie or undecided
    difference: float | None = None
    interval: tuple[float, float] | None = None
    margin: float | None = None
    interval_over: str | None = None  # what most of its width is from: rows, folds or datasets
    sides: dict[str, Side] = field(default_factory=dict)
    chances: dict[str, float] | None = None  # of trees, networks and a tie, by the margin
    fair: bool | None = None  # an unfair duel is undecided; a benchmark does not judge this
    handicap: Handicap | None = None  # what made it unfair
    rests_on_few_rows: bool = False  # so is one that a handful of rows would decide

    @property
    def order(self) -> tuple[str, str]:
        """The family that is ahead, and the other."""
        return ahead_first(self.difference or 0)


def ahead_first(trees_lead: float) -> tuple[str, str]:
    trees, networks = FAMILIES
    return (trees, networks) if trees_lead >= 0 else (networks, trees)


def family_outcome(trees_over_networks: Gap) -> str:
    outcome = trees_over_networks.outcome
    return {"first": "trees", "second": "networks"}.get(outcome, outcome)


def family_chances(trees_over_networks: Gap) -> dict[str, float]:
    return dict(zip((*FAMILIES, "tie"), trees_over_networks.chances(), strict=True))


def gap_between(
    board: Scoreboard, first: Sequence[np.ndarray], second: Sequence[np.ndarray]
) -> Gap:
    table, split, margin = board.task.table, board.task.split, board.results.state.margin
    return paired_gap(board.metric, table.target, split, first, second, margin, table.sample_weight)


def _champions(board: Scoreboard, family: str) -> dict[str, int]:
    champions = board.champions(board.models_of(family))
    return dict(Counter(champion.model for champion in champions).most_common())


def family_champions(board: Scoreboard) -> list[str]:
    """For each family of the duel with a result, the model that won the most folds."""
    return [next(iter(_champions(board, each))) for each in FAMILIES if board.models_of(each)]


def _side(board: Scoreboard, family: str, contestant: Ensemble) -> Side:
    return Side(
        models=board.models_of(family),
        trials=len(board.ranked(board.models_of(family))),
        seconds=compute_seconds(board, family),
        champions=_champions(board, family),
        score=contestant.score,
        truncated=bool(contestant.weights.keys() & board.cut_short),
    )


def _a_handful_holds_most_loss(board: Scoreboard, contestant: Ensemble) -> bool:
    rows = np.concatenate([fold.test for fold in board.task.split.folds])
    target, predicted = board.task.table.target[rows], np.concatenate(contestant.predictions)
    losses = blending_loss(board.metric)(linear_part(board.metric, target, predicted))
    losses = losses * board.task.table.weights_or_ones[rows]
    by_row = np.sort(np.bincount(rows, losses)[np.unique(rows)])
    return len(by_row) >= FEWEST_ROWS_FOR_A_HANDFUL and by_row[-HANDFUL:].sum() > by_row.sum() / 2


def decide(board: Scoreboard, contestants: Mapping[str, Ensemble]) -> tuple[Verdict, Gap | None]:
    sides = {
        each: _side(board, each, contestants[each]) for each in FAMILIES if each in contestants
    }
    if len(sides) < len(FAMILIES):
        return Verdict("undecided", sides=sides, fair=False), None
    gap = gap_between(board, *(contestants[family].predictions for family in FAMILIES))
    leading, trailing = ahead_first(gap.difference)
    unfair = handicap(board, trailing, leading, contestants[trailing])
    few_rows = bool(_a_handful_holds_most_loss(board, contestants[trailing]))
    verdict = Verdict(
        outcome="undecided" if unfair or few_rows else family_outcome(gap),
        difference=gap.difference,
        interval=gap.interval,
        margin=gap.margin,
        interval_over="rows" if gap.over_rows**2 >= gap.reach**2 / 2 else "folds",
        sides=sides,
        chances=family_chances(gap),
        fair=not unfair,
        handicap=unfair,
        rests_on_few_rows=few_rows,
    )
    return verdict, gap
