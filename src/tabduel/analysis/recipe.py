"""What a run hands back: the ensemble's weights, and each model's best configuration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from tabduel.analysis.ensemble import PER_MODEL, Weights, final_weights
from tabduel.analysis.scoreboard import Candidate, Scoreboard
from tabduel.store.records import Key

NOTE = "recipe"
REFIT_SHARE = 0.5  # of a member's weight; the folds' fits share the rest
SLACK_NOTE = "refit-slack"  # a run keeps the one that it began with, and so its predictions
REFIT_SLACK = 0.05  # a share of the loss: the fold's fit stopped early on the rows that judge both


@dataclass(frozen=True)
class Recipe:
    weights: Weights
    best: dict[str, Candidate]

    @property
    def members(self) -> set[Candidate]:
        return {*self.weights, *self.best.values()}

    @classmethod
    def choose(cls, board: Scoreboard, usable: Callable[[Candidate], bool]) -> Self:
        ranked = (
            [each for each in board.ranked([model]) if usable(each)] for model in board.models
        )
        shortlists = [each[:PER_MODEL] for each in ranked if each]
        candidates = [candidate for each in shortlists for candidate in each]
        weights = final_weights(board, candidates) if candidates else {}
        return cls(weights, {each[0].model: each[0] for each in shortlists})

    @classmethod
    def from_saved_models(cls, board: Scoreboard) -> Self:
        saved = board.store.with_models()
        return cls.choose(board, lambda candidate: board.keys([candidate]) <= saved)

    @classmethod
    def of(cls, board: Scoreboard) -> Self:
        """The recipe that the run ended with or, if it was interrupted, one from what it saved."""
        saved = board.store.note(NOTE)
        if saved is None:
            return cls.from_saved_models(board)
        weights = {Candidate(model, config): weight for model, config, weight in saved["weights"]}
        return cls(weights, {model: Candidate(model, c) for model, c in saved["best"].items()})

    def to_json(self) -> dict[str, Any]:
        return {
            "weights": [[*candidate, weight] for candidate, weight in self.weights.items()],
            "best": {model: candidate.config for model, candidate in self.best.items()},
        }


def sound_refits(board: Scoreboard) -> set[Candidate]:
    """Nothing validates a refit. But on rows that it saw, it must match a fit that saw none."""
    loss, held_out = board.metric.loss, board.validation[board.folds[-1]]
    most = 1 + board.store.note(SLACK_NOTE, 0)
    return {
        member
        for member, score in board.refit_scores().items()
        if loss(score) <= most * loss(held_out[tuple(member)])
    }


def fits_to_blend(board: Scoreboard, weights: Weights) -> list[dict[Key, float]]:
    """The weight of each saved fit, in groups that were trained on the same rows."""
    refitted = sound_refits(board)
    refits = {member: REFIT_SHARE * w for member, w in weights.items() if member in refitted}
    each = {member: (w - refits.get(member, 0)) / len(board.folds) for member, w in weights.items()}
    groups = [{board.key(member, fold): w for member, w in each.items()} for fold in board.folds]
    return [*groups, {board.refit_key(member): w for member, w in refits.items()}]
