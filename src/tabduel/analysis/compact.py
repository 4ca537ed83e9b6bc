"""The fewest members that do nearly as well as a blend, on the rows that the folds held out."""

from collections.abc import Sequence

import numpy as np

from tabduel.analysis.ensemble import blended, final_weights
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.metrics import metrics_for
from tabduel.store.records import Candidate
from tabduel.store.state import Weights

TOLERANCE = 0.01  # of the held-out loss


def held_out_losses(board: Scoreboard, weights: Weights) -> np.ndarray:
    """In the run's metric, and in log loss too where that metric is coarse enough to be lucky."""
    part, metric = board.held_out, board.metric
    predicted = [blended(board, weights, fold, part) for fold in board.folds]
    metrics = [metric, metrics_for(True)[0]] if metric.classification else [metric]
    return np.array([each.loss(board.score(predicted, part, each)) for each in metrics])


def fewest_members(
    board: Scoreboard, whole: Weights, light: Sequence[Candidate], heavy: Sequence[Candidate]
) -> Weights:
    """Add whichever member helps most until the loss is near enough, a `heavy` one only at need.

    Of last members that are enough, one that spares loading PyTorch comes first.
    """
    allowed = (1 + TOLERANCE) * held_out_losses(board, whole)
    chosen: list[Candidate] = []
    for pool in (light, heavy):
        while others := [each for each in pool if each not in chosen]:
            blends = {each: final_weights(board, [*chosen, each]) for each in others}
            losses = {each: held_out_losses(board, blend) for each, blend in blends.items()}
            enough = [each for each in others if (losses[each] <= allowed).all()]
            plain = [each for each in enough if board.families[each.model] != "networks"]
            best = min(plain or enough or others, key=lambda each: losses[each][-1])
            if enough:
                return blends[best]
            chosen.append(best)
    return whole
