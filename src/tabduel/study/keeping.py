"""Which fitted models a comparison keeps: any that might be handed back, then those that are."""

import time
from collections.abc import Sequence
from dataclasses import replace

from tabduel.analysis.ensemble import shortlist
from tabduel.analysis.recipe import NOTE, Recipe
from tabduel.analysis.scoreboard import Candidate, Scoreboard
from tabduel.store.records import Fit
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.study.clock import Clock
from tabduel.study.history import History
from tabduel.study.plans import ListPlan
from tabduel.study.refitting import refit
from tabduel.study.searching import Session

PRUNE_AFTER_BYTES = 2**30
RESTORING_SHARE = 0.1  # of an extension's time


class ModelKeeper:
    def __init__(self, store: Store, arms: Sequence[Arm]) -> None:
        self.store, self.arms = store, {arm.model.name: arm for arm in arms}
        self.task = arms[0].task
        self.new_bytes = 0
        self.changed = store.note(NOTE) is None

    def reserve(self, clock: Clock) -> float:
        """Seconds to set aside for restoring models that an earlier command pruned."""
        board = Scoreboard(self.store, self.task)
        pruned = board.keys(shortlist(board, board.models)) - self.store.with_models()
        return RESTORING_SHARE * (clock.end - time.time()) if pruned else 0

    def observe(self, fits: Sequence[Fit]) -> None:
        if fits and not self.changed:
            self.changed = True
            self.store.set_note(NOTE, None)
        self.new_bytes += sum(len(fit.saved_model or b"") for fit in fits)
        if self.new_bytes > PRUNE_AFTER_BYTES:  # a long search must not fill the disk
            self.new_bytes = 0
            board = Scoreboard(self.store, self.task)
            beaten = set(board.ranked(board.models)) - set(shortlist(board, board.models))
            self.store.drop_models(board.keys(beaten))

    def finish(self, session: Session, end: float) -> None:
        """Settle the recipe, restore pruned members from their seeds, refit, and prune the rest."""
        if not self.changed:
            return
        board, saved = Scoreboard(self.store, self.task), self.store.with_models()

        def obtainable(candidate: Candidate) -> bool:
            repeatable = not board.truncated.loc[candidate].any() and candidate.model in self.arms
            return repeatable or board.keys([candidate]) <= saved

        recipe, arms = Recipe.choose(board, obtainable), list(self.arms.values())
        if missing := sorted(board.keys(recipe.members) - saved):
            history = History(arms, board.fits)
            jobs = (history.job(self.arms[key.model], key.config, key.fold) for key in missing)
            plan = ListPlan((replace(job, end=end) for job in jobs), end)
            session.run(plan, arms, lambda stored: stored / len(missing))
            board = Scoreboard(self.store, self.task)
            recipe = Recipe.from_saved_models(board)
        refit(session, board, arms, recipe, end)
        self.store.set_note(NOTE, recipe.to_json())
        wanted = board.keys(recipe.members) | set(map(board.refit_key, recipe.members))
        self.store.drop_models(self.store.with_models() - wanted)
