"""One line per model: default, tuned and ensembled test scores, and what they cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tabduel.analysis.ensemble import ensemble_within_folds
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.metrics import metrics_for


@dataclass(frozen=True)
class Entry:
    model: str
    family: str
    default: float | None  # None if the default configuration has no result on some fold
    tuned: float
    ensembled: float
    trials: int
    fit_seconds: float  # of one fit of the tuned model
    predict_seconds: float  # per 1,000 rows
    search_seconds: float
    truncated: bool
    metrics: dict[str, float | None]  # of the tuned model; None where one cannot be computed


def all_metrics(board: Scoreboard, predictions: Sequence[np.ndarray]) -> dict[str, float | None]:
    means = {
        metric.name: board.score(predictions, metric=metric)
        for metric in metrics_for(board.metric.classification)
    }
    return {name: None if math.isnan(mean) else mean for name, mean in means.items()}


def _entry(board: Scoreboard, model: str) -> Entry:
    tuned, scores = board.champions([model]), board.test.loc[model]
    rows = sum(len(fold.validation) + len(fold.test) for fold in board.task.split.folds)
    fits = board.fits[board.fits.model == model]
    return Entry(
        model=model,
        family=board.families[model],
        default=float(scores.loc[0].mean()) if 0 in scores.index else None,
        tuned=float(board.at(board.test, tuned).mean()),
        ensembled=ensemble_within_folds(board, [model]).score,
        trials=len(scores),
        fit_seconds=float(board.at(board.fit_seconds, tuned).mean()),
        predict_seconds=float(1000 * board.at(board.predict_seconds, tuned).sum() / rows),
        search_seconds=float(fits.fit_seconds.sum() + fits.predict_seconds.sum()),
        truncated=bool(board.at(board.truncated, tuned).any()),
        metrics=all_metrics(board, board.test_predictions(tuned)),
    )


def leaderboard(board: Scoreboard) -> list[Entry]:
    entries = (_entry(board, model) for model in board.models)
    return sorted(entries, key=lambda entry: board.metric.loss(entry.tuned))
