"""What to do, whatever the verdict: what to ship, what a choice may cost, what would settle it."""

from dataclasses import dataclass

import numpy as np

from tabduel.analysis.ensemble import Ensemble
from tabduel.analysis.gap import Gap
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.analysis.verdict import Verdict, gap_between
from tabduel.store.state import ENSEMBLE
from tabduel.tables.table import FOLDS


@dataclass(frozen=True)
class Recommendation:
    """Gaps are in the metric's units, and intervals are 95% ones."""

    model: str | None  # what `predict` uses; None if it does not beat a constant guess
    best: str  # the one model that is best on validation rows
    ensemble_gain: float  # over `best`
    ensemble_interval: tuple[float, float]
    family: str | None  # the one to choose, if only one may be used
    largest_cost: float | None  # of that choice, at the far end of the verdict's interval
    largest_gap: float | None  # between the families, either way
    settled_by: str | None  # "time" or "rows", while the verdict is open
    rows_needed: int | None  # if the gap stays as it is


def _what_settles(board: Scoreboard, verdict: Verdict, gap: Gap) -> tuple[str | None, int | None]:
    if verdict.outcome != "undecided" or verdict.rests_on_few_rows:
        return None, None
    # The interval must come to exclude zero, or to fit within the margin.
    needed = max(abs(gap.difference), gap.margin - abs(gap.difference))
    split = board.task.split
    rows_are_left = board.results.state.setup.sample or (split.spare and len(split.folds) < FOLDS)
    if not verdict.fair or rows_are_left or (split.spare and gap.over_rows < needed):
        return "time", None
    return "rows", round(board.task.own_rows * (gap.reach / needed) ** 2) if needed else None


def recommend(
    board: Scoreboard, verdict: Verdict, gap: Gap | None, ensemble: Ensemble, constant: float
) -> Recommendation:
    def validation_loss(model: str) -> float:
        return board.metric.loss(board.at(board.validation, board.champions([model]))).mean()

    best = min(
        set(board.models) - board.unsaveable or board.models, key=lambda m: (validation_loss(m), m)
    )
    gain = gap_between(board, ensemble.predictions, board.test_predictions(board.champions([best])))
    useful = board.metric.loss(ensemble.score) < board.metric.loss(constant)
    settled_by, rows_needed = _what_settles(board, verdict, gap) if gap else (None, None)
    return Recommendation(
        model=(ENSEMBLE if len(board.candidates) > 1 else best) if useful else None,
        best=best,
        ensemble_gain=gain.difference,
        ensemble_interval=gain.interval,
        family=verdict.order[0] if gap else None,
        largest_cost=max(0.0, gap.reach - abs(gap.difference)) if gap else None,
        largest_gap=float(np.abs(gap.interval).max()) if gap else None,
        settled_by=settled_by,
        rows_needed=rows_needed,
    )
