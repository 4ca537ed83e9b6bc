"""The stored fits of one table, and what any set of them would have scored together."""

import json
from functools import cache

import numpy as np
from candidates import CANDIDATES

from tabduel.analysis.ensemble import greedy_weights
from tabduel.metrics import FLOOR, true_class_probability
from tabduel.models.registry import get_model
from tabduel.store.records import AS_IS, SCORED, Candidate, Key

EVERY = [Candidate(model, n) for model, each in CANDIDATES.items() for n in range(len(each))]
FAMILY = {model: get_model(model).family for model in CANDIDATES}


class Trials:
    def __init__(self, store, name, fits):
        task, self.dataset = store.task(name, features=False), name.split("/")[0]
        fold, self.classify = task.split.folds[0], bool(task.table.schema.classes)
        self.rows, self.seconds, self.validation, self.test = len(fold.train), {}, {}, {}
        for fit in fits.itertuples():
            candidate = Candidate(fit.model, fit.config)
            changes = CANDIDATES[fit.model][fit.config]
            assert changes.items() <= json.loads(fit.params).items(), f"{candidate} has changed"
            self.seconds[candidate] = fit.fit_seconds + fit.predict_seconds
            predicted = store.predictions(Key(name, AS_IS, *candidate, 0))
            for part in ("validation", "test"):
                truth, values = task.table.target[getattr(fold, part)], getattr(predicted, part)
                each = true_class_probability(truth, values) if self.classify else values - truth
                getattr(self, part)[candidate] = each
        self.champion, self.ensemble = cache(self._champion), cache(self._ensemble)
        self.reference = self.ensemble(frozenset(EVERY))

    def _row_losses(self, parts):
        return -np.log(parts.clip(FLOOR)) if self.classify else np.square(parts)

    def _loss(self, parts):
        return self._row_losses(parts).mean() ** (1 if self.classify else 0.5)

    def _champion(self, candidates):
        """The test loss of the best of them on validation rows."""
        best = min(sorted(candidates), key=lambda each: self._loss(self.validation[each]))
        return self._loss(self.test[best])

    def _ensemble(self, candidates):
        members = sorted(candidates)
        weights = greedy_weights(np.stack([self.validation[m] for m in members]), self._row_losses)
        return self._loss(sum(w * self.test[m] for m, w in zip(members, weights, strict=True) if w))


def complete_tables(store):
    """Those on which every candidate has a score."""
    fits = store.fits()
    scored = fits[fits.status.isin(SCORED)].groupby("task")
    return [Trials(store, name, each) for name, each in scored if len(each) == len(EVERY)]
