"""Which fitted models a comparison keeps: any that might be handed back, then those that are."""

import math
import time
from collections.abc import Collection, Sequence
from dataclasses import replace

from tabduel.analysis.ensemble import shortlist
from tabduel.analysis.recipe import choose_recipe, recipe_from_saved_models, to_refit
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.store.records import ALL_ROWS, Candidate, Fit, Key
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.study.clock import Clock
from tabduel.study.history import History
from tabduel.study.plans import ListPlan
from tabduel.study.refitting import refit
from tabduel.study.session import Session

PRUNE_AFTER_BYTES = 2**30
RESTORING_SHARE = 0.1  # of an extension's time


class ModelKeeper:
    def __init__(self, store: Store, arms: Sequence[Arm]) -> None:
        self.store, self.arms = store, {arm.model.name: arm for arm in arms}
        self.new_bytes = 0

    def _board(self) -> Scoreboard:
        return Scoreboard(self.store.results())

    def repair(self, session: Session) -> None:
        """Fit again, whatever is left of the budget, each model whose file is damaged."""
        damaged = self.store.damaged_models()
        if not damaged:
            return
        recipe = self.store.state.recipe
        self.store.update(recipe=None)  # so that a kill leaves no recipe that lacks a member
        self.store.drop_models(damaged)
        if recipe:
            ours = [key for key in damaged if key.model in self.arms]
            self._restore(session, [key for key in ours if key.view != ALL_ROWS], math.inf)
            refits = [key.candidate for key in ours if key.view == ALL_ROWS]
            refit(session, self._board(), self.arms, refits, math.inf)
            if self._board().keys(recipe.candidates) <= self.store.with_models():
                self.store.update(recipe=recipe)

    def reserve(self, clock: Clock) -> float:
        """Seconds to set aside for restoring models that an earlier command pruned."""
        board = self._board()
        pruned = board.keys(shortlist(board, board.models)) - board.results.saved
        return RESTORING_SHARE * (clock.end - time.time()) if pruned else 0

    def observe(self, fits: Sequence[Fit]) -> None:
        if fits and self.store.state.recipe:
            self.store.update(recipe=None)
        self.new_bytes += sum(len(fit.saved_model or b"") for fit in fits)
        if self.new_bytes > PRUNE_AFTER_BYTES:  # a long search must not fill the disk
            self.new_bytes, board = 0, self._board()
            beaten = set(board.ranked(board.models)) - set(shortlist(board, board.models))
            self.store.drop_models(board.keys(beaten))

    def finish(self, session: Session, end: float) -> None:
        """Settle the recipe unless it still holds, and prune the models that are not in it."""
        if not self.store.state.recipe:
            self._settle_recipe(session, end)
        board, recipe = self._board(), self.store.state.recipe
        assert recipe
        wanted = board.keys(recipe.candidates) | set(map(board.refit_key, recipe.candidates))
        self.store.drop_models(board.results.saved - wanted)

    def _settle_recipe(self, session: Session, end: float) -> None:
        board = self._board()

        def obtainable(candidate: Candidate) -> bool:
            repeatable = candidate.model in self.arms.keys() - board.unsaveable
            repeatable = repeatable and candidate not in board.cut_short
            return repeatable or board.keys([candidate]) <= board.results.saved

        recipe = choose_recipe(board, obtainable)
        if missing := board.keys(recipe.candidates) - board.results.saved:
            self._restore(session, missing, end)
            board = self._board()
            recipe = recipe_from_saved_models(board)
        refit(session, board, self.arms, to_refit(board, recipe), end)
        self.store.update(recipe=recipe)

    def _restore(self, session: Session, keys: Collection[Key], end: float) -> None:
        """Fit them again from their seeds."""
        arms = list(self.arms.values())
        history = History(arms, self.store.fits())
        jobs = (history.job(self.arms[key.model], key.config, key.fold) for key in sorted(keys))
        plan = ListPlan((replace(job, end=end) for job in jobs), end)
        session.run(plan, arms, lambda stored: stored / (len(keys) or 1))
