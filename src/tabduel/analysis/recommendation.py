"""What to do, whatever the verdict: which model, whether to ensemble, whether to search on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabduel.analysis.ensemble import Ensemble
from tabduel.analysis.gap import Gap
from tabduel.analysis.leaderboard import Entry
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.analysis.verdict import FAMILIES, Verdict, gap_between

ENOUGH_TRIALS = 4  # of a model, before the shape of its curve says anything


@dataclass(frozen=True)
class Recommendation:
    """Gaps are in the metric's units, and intervals are 95% ones."""

    largest_gap: float | None  # between the families, at the far end of the verdict's interval
    best: str  # the model that is best on validation rows
    model: str  # the cheapest that is no worse than `best`
    shortfall: tuple[float, float]  # the interval of how far `model` is behind `best`
    ensemble_gain: float  # over `best`
    ensemble_interval: tuple[float, float]
    more_time: dict[str, str]  # per family: "helps", "flat" or "unknown"


def _no_worse(best_over_model: Gap) -> bool:
    """A wide interval alone is not enough: the estimate too must lie within the margin."""
    gap = best_over_model
    return gap.outcome != "first" and gap.difference <= gap.margin


def _outlook(board: Scoreboard, curve: pd.DataFrame, truncated: bool, margin: float) -> str:
    """Whether the last doubling of trials gained more than half the margin."""
    if truncated:
        return "helps"
    if len(curve) < ENOUGH_TRIALS:
        return "unknown"
    half_way, last = board.metric.loss(curve.score.to_numpy()[[len(curve) // 2 - 1, -1]])
    return "helps" if half_way - last > margin * last / 2 else "flat"


def recommend(
    board: Scoreboard,
    verdict: Verdict,
    entries: Sequence[Entry],
    ensemble: Ensemble,
    curves: pd.DataFrame,
    margin: float,
) -> Recommendation:
    tuned = {model: board.champions([model]) for model in board.models}

    def validation_loss(model: str) -> float:
        return board.metric.loss(board.at(board.validation, tuned[model])).mean()

    best = min(board.models, key=validation_loss)
    reference = board.test_predictions(tuned[best])
    for entry in sorted(entries, key=lambda entry: entry.fit_seconds):  # it ends at `best` at last
        behind = gap_between(board, reference, board.test_predictions(tuned[entry.model]), margin)
        if _no_worse(behind):
            break
    gain = gap_between(board, ensemble.predictions, reference, margin)
    more_time = {}
    for family in FAMILIES:
        if side := verdict.sides.get(family):
            curve = curves[curves.model == min(side.models, key=validation_loss)]
            more_time[family] = _outlook(board, curve, side.truncated, margin)
    return Recommendation(
        largest_gap=float(np.abs(verdict.interval).max()) if verdict.interval else None,
        best=best,
        model=entry.model,
        shortfall=behind.interval,
        ensemble_gain=gain.difference,
        ensemble_interval=gain.interval,
        more_time=more_time,
    )
