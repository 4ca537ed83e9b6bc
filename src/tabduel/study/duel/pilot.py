"""A configuration's first fit. It measures the speed before the other folds are spent."""

from dataclasses import dataclass, replace
from typing import Self

from tabduel.store.records import SHORTENED, Fit, Status
from tabduel.study.arm import Arm, Job

HEADROOM = 1.25  # times its estimate, that a pilot is given at the least
GRACE = 1.3  # times its limit, that it may run: truncating it would waste more than that
LEAST_LENGTH = 0.15  # of a configuration's full length
NEARLY_WHOLE = 0.9  # above this, it is not shortened
RETRY_LENGTH = 0.4  # of the length that was truncated
FAR_QUICKER = 0.4  # of its limit: a shortened pilot that took less is done again, longer


@dataclass
class Pilot:
    arm: Arm
    full: Job  # at its full length
    limit: float  # seconds
    seconds: float  # the estimate for each fold
    others: list[int]  # the folds that wait for it
    resizable: bool  # only while no fold has finished
    length: float = 1.0
    retried: bool = False

    @property
    def is_affordable(self) -> bool:
        return HEADROOM * self.seconds <= self.limit

    @property
    def job(self) -> Job:
        job = self.full
        if self.length < 1:
            params = job.params | self.arm.shortened(job.params, self.length)
            job = self.arm.job(job.key.config, job.key.fold, params)
            job = replace(job, note=f"{SHORTENED} {self.length:.0%} of its length")
        return replace(job, limit=GRACE * self.limit)

    def at_length(self, length: float) -> Self | None:
        """None if it cannot be resized, or would be too short to be worth its time."""
        length = 1.0 if length > NEARLY_WHOLE else length
        if (
            length < LEAST_LENGTH
            or not self.resizable
            or not self.arm.shortened(self.full.params, length)
        ):
            return None
        seconds = min(self.seconds * length / self.length, self.limit)
        return replace(self, length=length, seconds=seconds)

    def sized_to_its_limit(self) -> Self | None:
        return self.at_length(self.length * self.limit / (HEADROOM * self.seconds))

    def retry(self, fit: Fit) -> Self | None:
        """At a better length, if its `fit` shows that the estimate was far off."""
        if fit.status == Status.TRUNCATED:
            overran = replace(self, seconds=fit.seconds / (HEADROOM * RETRY_LENGTH), retried=True)
            return overran.at_length(RETRY_LENGTH * self.length)
        quick = fit.status == Status.OK and 0 < fit.seconds < FAR_QUICKER * self.limit
        if quick and self.length < 1 and not self.retried:
            # The time that it took is no longer there for the other folds.
            limit = self.limit - fit.seconds / (1 + len(self.others))
            return replace(
                self, seconds=fit.seconds, limit=limit, retried=True
            ).sized_to_its_limit()
        return None
