"""Greedy ensembles (Caruana et al.) from stored predictions."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tabduel.analysis.scoreboard import Scoreboard
from tabduel.decisions.calibration import best_power, sharpened
from tabduel.metrics import FLOOR, Metric, RowWeights, true_class_probability
from tabduel.store.records import Candidate
from tabduel.store.state import Weights

ROUNDS = 20
PER_MODEL = 5  # of a model's configurations, the best few are candidates
MOST_ROWS = 20_000  # that weights are fitted on


@dataclass(frozen=True)
class Ensemble:
    """Chosen afresh within each fold, on its validation rows."""

    score: float
    by_fold: list[Weights]
    predictions: list[np.ndarray]  # per fold, for its test rows

    @classmethod
    def of(cls, board: Scoreboard, by_fold: list[Weights]) -> Self:
        predictions = [blended(board, each, fold, "test") for fold, each in enumerate(by_fold)]
        return cls(board.score(predictions), by_fold, predictions)

    @property
    def weights(self) -> Weights:
        """The mean over folds, heaviest first."""
        totals: Counter = Counter()
        for weights in self.by_fold:
            totals.update(weights)
        return {each: total / len(self.by_fold) for each, total in totals.most_common()}


def _mixed(board: Scoreboard, weights: Weights, fold: int, part: str) -> np.ndarray:
    members = (w * getattr(board.predictions(each, fold), part) for each, w in weights.items())
    return np.sum(list(members), axis=0)


def calibration(board: Scoreboard, weights: Weights, folds: Sequence[int], part: str) -> float:
    """The power that a blend's probabilities are raised to. A lone configuration stays as it is."""
    if len(weights) < 2 or not (
        board.metric.classification and board.results.state.setup.calibrated
    ):
        return 1.0
    table, rows = board.task.table, np.concatenate([board.rows(part)[fold] for fold in folds])
    mixed = np.concatenate([_mixed(board, weights, fold, part) for fold in folds])
    kept = np.unique(rows, return_index=True)[1]  # a row is evidence only once
    kept = kept[:: len(kept) // MOST_ROWS + 1]
    return best_power(table.target[rows[kept]], mixed[kept], table.weights_at(rows[kept]))


def blended(board: Scoreboard, weights: Weights, fold: int, part: str) -> np.ndarray:
    """A blend's predictions for a fold's "validation" or "test" rows, calibrated on the former."""
    power = calibration(board, weights, [fold], "validation")
    return sharpened(_mixed(board, weights, fold, part), power)


def linear_part(metric: Metric, target: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """All that the blending loss needs of a prediction, as one number per row that averages."""
    return (
        true_class_probability(target, predicted) if metric.classification else predicted - target
    )


def blending_loss(metric: Metric) -> Callable[[np.ndarray], np.ndarray]:
    """Log loss for every classification metric: accuracy and AUC are too coarse to fit weights."""
    if metric.classification:
        return lambda probability: -np.log(probability.clip(FLOOR))
    return np.abs if metric.name == "mae" else np.square


def greedy_weights(
    parts: np.ndarray, loss: Callable[[np.ndarray], np.ndarray], row_weights: RowWeights = None
) -> np.ndarray:
    """Add, with replacement, whichever row of `parts` helps most; keep the best blend seen."""
    if parts.shape[1] > MOST_ROWS:
        # Rows are drawn by their weight, so that the sample misses none that counts for much.
        chances = None if row_weights is None else row_weights / row_weights.sum()
        random = np.random.default_rng(0)
        rows = random.choice(parts.shape[1], MOST_ROWS, replace=chances is not None, p=chances)
        parts, row_weights = parts[:, rows], None
    total, picks, losses = np.zeros(parts.shape[1]), [], []
    for size in range(1, ROUNDS + 1):
        trial = np.average(loss((total + parts) / size), axis=1, weights=row_weights)
        picks.append(int(trial.argmin()))
        losses.append(trial.min())
        total += parts[picks[-1]]
    kept = picks[: int(np.argmin(losses)) + 1]
    return np.bincount(kept, minlength=len(parts)) / len(kept)


def _fit_weights(
    board: Scoreboard, candidates: Sequence[Candidate], folds: Sequence[int], part: str
) -> Weights:
    targets = board.targets(part)

    def pooled(candidate: Candidate) -> np.ndarray:
        each = ((targets[f], getattr(board.predictions(candidate, f), part)) for f in folds)
        return np.concatenate([linear_part(board.metric, *pair) for pair in each])

    parts = np.stack([pooled(candidate) for candidate in candidates])
    rows = np.concatenate([board.rows(part)[fold] for fold in folds])
    weights = greedy_weights(parts, blending_loss(board.metric), board.task.table.weights_at(rows))
    return {each: float(w) for each, w in zip(candidates, weights, strict=True) if w}


def shortlist(board: Scoreboard, models: Sequence[str], fold: int | None = None) -> list[Candidate]:
    return [each for model in models for each in board.ranked([model], fold)[:PER_MODEL]]


def ensemble_within_folds(board: Scoreboard, models: Sequence[str]) -> Ensemble:
    by_fold = [
        _fit_weights(board, shortlist(board, models, fold), [fold], "validation")
        for fold in board.folds
    ]
    return Ensemble.of(board, by_fold)


def final_weights(board: Scoreboard, candidates: Sequence[Candidate]) -> Weights:
    """The weights to hand back, from all folds' held-out rows. No score is quoted from them."""
    return _fit_weights(board, candidates, board.folds, board.held_out)
