"""A family's contestant: the plain mean of its best few configurations.

One winner of a small validation set is partly luck. A mean is better, and far steadier.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tabduel.analysis.ensemble import Ensemble, blending_loss, linear_part
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.metrics import mean_with_influence
from tabduel.store.records import Candidate
from tabduel.store.state import Weights


def _eligible(board: Scoreboard, ranked: list[Candidate]) -> list[Candidate]:
    """A blend does without a truncated configuration, unless the family has no other."""
    size = board.results.state.setup.contestant_size
    whole = [each for each in ranked if size == 1 or each not in board.cut_short]
    return (whole or ranked)[:size]


def _blend_size(board: Scoreboard, best: Sequence[Candidate], fold: int) -> int:
    """As many as possible, while their mean is within one standard error of the best such mean."""
    table, rows = board.task.table, board.task.split.folds[fold].validation
    target, weight = table.target[rows], table.weights_at(rows)
    parts = [
        linear_part(board.metric, target, board.predictions(each, fold).validation) for each in best
    ]
    sizes = np.arange(1, len(best) + 1)
    losses = blending_loss(board.metric)(np.cumsum(parts, axis=0) / sizes[:, None])
    least = losses[np.average(losses, axis=1, weights=weight).argmin()]
    excesses = (mean_with_influence(each - least, weight) for each in losses)
    return int(sizes[[mean <= rows.std() / len(target) ** 0.5 for mean, rows in excesses]].max())


def _mean_of(members: Sequence[Candidate]) -> Weights:
    return {each: 1 / len(members) for each in members}


def contestant(board: Scoreboard, family: str) -> Ensemble:
    """Chosen afresh within each fold, on its validation rows."""
    by_fold = []
    for fold in board.folds:
        best = _eligible(board, board.ranked(board.models_of(family), fold))
        by_fold.append(_mean_of(best[: _blend_size(board, best, fold)]))
    return Ensemble.of(board, by_fold)


def shipped_contestant(
    board: Scoreboard, family: str, usable: Callable[[Candidate], bool]
) -> Weights:
    """The same, ranked on all folds' validation rows, and as large as the folds' usually is."""
    ranked = [each for each in board.ranked(board.models_of(family)) if usable(each)]
    if not (best := _eligible(board, ranked)):
        return {}
    sizes = [_blend_size(board, best, fold) for fold in board.folds]
    return _mean_of(best[: int(np.ceil(np.median(sizes)))])
