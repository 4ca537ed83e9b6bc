"""What a run hands back: the ensemble's weights, and each model's best configuration."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from tabduel.analysis.ensemble import PER_MODEL, Weights, final_weights
from tabduel.analysis.scoreboard import Candidate, Scoreboard
from tabduel.store.records import Key
from tabduel.store.store import Store

NOTE = "recipe"
REFITTING_NOTE = "refitting"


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

    def to_refit(self, store: Store) -> list[Candidate]:
        """The heaviest members first. In time order, then each model's best too."""
        members = sorted(self.weights, key=self.weights.__getitem__, reverse=True)
        return list(dict.fromkeys([*members, *(self.best.values() if is_forward(store) else ())]))

    def to_json(self) -> dict[str, Any]:
        return {
            "weights": [[*candidate, weight] for candidate, weight in self.weights.items()],
            "best": {model: candidate.config for model, candidate in self.best.items()},
        }


@dataclass(frozen=True)
class Refitting:
    """How refits count. A run keeps the terms that it began with, and so its predictions."""

    share: float = 0.5  # of a member's weight; the folds' fits share the rest
    slack: float = 0.0  # the share by which a refit's loss may exceed its fold's
    judged_on: str = "validation"  # or "test": which of the last fold's rows give those losses

    @classmethod
    def for_new_run(cls, forward: bool) -> Self:
        """In time order, the folds are out of date, and only the latest rows are a fair judge."""
        return cls(0.75, 0.05, "test") if forward else cls(0.5, 0.05)

    @classmethod
    def of(cls, store: Store) -> Self:
        return cls(**store.note(REFITTING_NOTE, {}))


def is_forward(store: Store) -> bool:
    """Are the run's folds in time order, so that only refits learn from the latest rows?"""
    _, order_by, _ = store.study["split"]
    return order_by is not None


def sound_refits(board: Scoreboard) -> set[Candidate]:
    """Nothing validates a refit. But on rows that it saw, it must match a fit that saw none."""
    loss, terms = board.metric.loss, Refitting.of(board.store)
    held_out = getattr(board, terms.judged_on)[board.folds[-1]]
    return {
        member
        for member, refit in board.refits().items()
        if loss(getattr(refit, terms.judged_on)) <= (1 + terms.slack) * loss(held_out[*member])
    }


def fits_to_blend(board: Scoreboard, weights: Weights) -> list[dict[Key, float]]:
    """The weight of each saved fit, in groups that were trained on the same rows."""
    refitted, share = sound_refits(board), Refitting.of(board.store).share
    refits = {member: share * w for member, w in weights.items() if member in refitted}
    each = {member: (w - refits.get(member, 0)) / len(board.folds) for member, w in weights.items()}
    groups = [{board.key(member, fold): w for member, w in each.items()} for fold in board.folds]
    return [*groups, {board.refit_key(member): w for member, w in refits.items()}]
