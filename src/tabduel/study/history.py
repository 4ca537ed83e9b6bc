"""What a planner must know of the fits so far: which are done, and what they cost."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from tabduel.models.space import Params
from tabduel.store.records import SCORED, SHORTENED, Fit, Key, Status, replaces
from tabduel.study.arm import Arm, Job


class Past(NamedTuple):
    status: Status
    params: str
    seconds: float
    validation: float | None
    note: str


def _scopes(arm: Arm) -> tuple[object, ...]:
    """Whose fits say most about this arm's pace, the closest first."""
    own = arm, arm.model.name, arm.model.family
    return own if arm.model.family == "baseline" else (*own, None)  # its fits are too short to tell


class History:
    def __init__(self, arms: Sequence[Arm], fits: pd.DataFrame) -> None:
        self.arms = {arm.key: arm for arm in arms}
        self.past: dict[Key, Past] = {}
        self.seconds: dict[Arm, float] = defaultdict(float)
        # Measured and estimated seconds, summed per scope.
        self._pace: dict[object, list[float]] = defaultdict(lambda: [0.0, 0.0])
        for row in fits.itertuples():
            key = Key(row.task, row.view, row.model, row.config, row.fold)
            if key.arm in self.arms:
                self._add(
                    key,
                    Past(
                        row.status,
                        row.params,
                        row.fit_seconds + row.predict_seconds,
                        row.validation,
                        row.note,
                    ),
                )

    def record(self, fit: Fit) -> None:
        earlier = self.past.get(fit.key)
        if replaces(fit.status, earlier.status if earlier else None):
            params = json.dumps(fit.params)
            self._add(fit.key, Past(fit.status, params, fit.seconds, fit.validation, fit.note))

    def _add(self, key: Key, past: Past) -> None:
        arm = self.arms[key.arm]
        self.past[key] = past
        self.seconds[arm] += past.seconds
        if past.status in SCORED:
            estimate = arm.cost(json.loads(past.params))
            measured = past.seconds if past.status == Status.OK else max(past.seconds, estimate)
            for scope in _scopes(arm):
                self._pace[scope][0] += measured
                self._pace[scope][1] += estimate

    def estimate(self, job: Job) -> float:
        """A fit's likely seconds: its model's estimate, rescaled by the most similar fits."""
        arm = self.arms[job.key.arm]
        paces = (self._pace[scope] for scope in _scopes(arm))
        pace = next((measured / estimated for measured, estimated in paces if estimated), 1.0)
        past = self.past.get(job.key)
        cut_at = past.seconds if past and past.status != Status.OK else 0
        return max(pace * arm.cost(job.params), 1.5 * cut_at)

    def job(self, arm: Arm, config: int, fold: int) -> Job:
        """A stored configuration keeps its parameters, even if the model's space has changed."""
        own = arm.learns(config) or (arm.first and config == 0)  # folds then may differ
        folds = arm.learns_with(fold) if own else arm.folds
        past = next(
            filter(None, (self.past.get(arm.fit_key(config, each)) for each in folds)), None
        )
        if past:
            shortened = past.note.partition(";")[0] if past.note.startswith(SHORTENED) else ""
            return replace(arm.job(config, fold, json.loads(past.params)), note=shortened)
        lessons = self._lessons(arm, config, fold) if arm.learns(config) else []
        return arm.job(config, fold, arm.params(config, fold, lessons))

    def _lessons(self, arm: Arm, before: int, fold: int) -> list[tuple[Params, float]]:
        lessons = []
        for config in range(before):
            fits = [self.past.get(arm.fit_key(config, each)) for each in arm.learns_with(fold)]
            scored = [fit for fit in fits if fit and fit.status in SCORED]
            if len(scored) == len(fits):
                loss = sum(arm.metric.loss(fit.validation) for fit in scored) / len(scored)
                lessons.append((json.loads(scored[0].params), loss))
        return lessons

    def unfinished(self, arm: Arm, config: int) -> list[int]:
        """The folds of a configuration that are not ok."""
        fits = (self.past.get(arm.fit_key(config, fold)) for fold in arm.folds)
        return [fold for fold, past in enumerate(fits) if not past or past.status != Status.OK]
