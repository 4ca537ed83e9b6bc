"""Which fit comes next in a benchmark under a time budget."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tabduel.store.records import SCORED, ArmKey, Fit, Key, Status
from tabduel.study.arm import Arm, Job
from tabduel.study.history import History
from tabduel.study.plans import Plan
from tabduel.study.workers import Workers

BASELINE_SHARE = 0.1  # of a family's compute
MOST_TRIALS = 400  # per model under a time budget, as in Grinsztajn et al.
MOST_BASELINE_TRIALS = 8
OVERRUN = 2  # times its estimate, that a default may always take if its family has the time
MOST_SETBACKS = 3  # skipped or failed configurations in a row, before a model is left alone


@dataclass
class _Search:
    """Where one arm stands."""

    arm: Arm
    config: int = -1
    jobs: Sequence[Job] = ()  # the unfinished folds of `config`; empty once the arm is left alone
    setbacks: set[int] = field(default_factory=set)  # configurations, since the last success
    out_of_time: bool = False

    def record_setback(self, config: int) -> None:
        self.setbacks.add(config)
        if len(self.setbacks) >= MOST_SETBACKS:
            self.jobs = ()


class TimePlan(Plan):
    """Gives each family equal compute: for its defaults, then its draws. No score steers it."""

    def __init__(self, arms: Sequence[Arm], history: History, end: float, workers: Workers) -> None:
        self.history, self.end, self.workers = history, end, workers
        self.searches = {arm.key: _Search(arm) for arm in arms}
        self.queue: deque[Job | Fit] = deque()
        self.promised: dict[Key, float] = {}  # estimated seconds of queued and running fits
        self.started = {
            history.arms[key.arm].model.family
            for key, past in history.past.items()
            if past.status in SCORED
        }
        for search in self.searches.values():
            self._advance(search)

    @property
    def ran_out(self) -> bool:
        return any(search.out_of_time for search in self.searches.values())

    def next(self) -> Job | Fit | None:
        while not self.queue and (search := self._neediest()):
            self._queue_configuration(search)
        if not self.queue:
            return None
        job = self.queue.popleft()
        if isinstance(job, Fit):
            return job
        left = self.end - time.time()
        if left <= 0:
            return job.result(Status.SKIPPED, "the time budget ran out before it could start")
        # Leave time for the folds behind it. A turn starts after the worker's imports.
        waves = 1 + len(self.queue) // self.workers.size
        return replace(job, turn=0.95 * left / waves, end=self.end)

    def finished(self, fit: Fit) -> None:
        self.promised.pop(fit.key, None)
        search = self.searches[fit.key.arm]
        earlier = self.history.past.get(fit.key)
        self.history.record(fit)
        if fit.status == Status.OK:
            search.setbacks &= {fit.key.config}
        elif fit.status == Status.FAILED:
            self._abandon_other_folds(fit)
            if earlier is None:  # an old failure that fails again says nothing of new draws
                search.record_setback(fit.key.config)

    def _time_left(self) -> float:
        return self.end - time.time()

    def _abandon_other_folds(self, failed: Fit) -> None:
        """A configuration that lacks a fold does not compete, so its other folds would be waste."""
        note = "another fold of this configuration failed"
        self.queue = deque(
            job.result(Status.SKIPPED, note)
            if isinstance(job, Job) and job.key.trial == failed.key.trial
            else job
            for job in self.queue
        )

    def _advance(self, search: _Search) -> None:
        trials = most_trials(search.arm)
        search.jobs = ()
        while not search.jobs and search.config + 1 < trials:
            search.config += 1
            folds = self.history.unfinished(search.arm, search.config)
            search.jobs = [self.history.job(search.arm, search.config, fold) for fold in folds]

    def _used(self) -> tuple[dict[ArmKey, float], dict[str, float]]:
        """Seconds spent or promised, per arm and per family."""
        by_arm = {name: self.history.seconds[each.arm] for name, each in self.searches.items()}
        for key, seconds in self.promised.items():
            by_arm[key.arm] += seconds
        by_family: dict[str, float] = defaultdict(float)
        for name, seconds in by_arm.items():
            by_family[self.searches[name].arm.model.family] += seconds
        return by_arm, by_family

    def _neediest(self) -> _Search | None:
        by_arm, by_family = self._used()

        def priority(search: _Search) -> tuple:
            family = search.arm.model.family
            after = by_arm[search.arm.key] + self._need(search.jobs)
            return by_family[family] / family_weight(family), search.config > 0, after

        return min(
            (each for each in self.searches.values() if each.jobs), key=priority, default=None
        )

    def _need(self, jobs: Sequence[Job]) -> float:
        return sum(self.history.estimate(job) for job in jobs)

    def _allowance(self, family: str) -> float:
        """The worker seconds that a family may still use."""
        _, used = self._used()
        # A family that has run out of time keeps its share, so that the other gains nothing by it.
        sharing = {
            each.arm.model.family
            for each in self.searches.values()
            if each.jobs or each.out_of_time
        }
        still_running = sum(self.promised.values()) / 2  # on average they are half done
        free = self._time_left() * self.workers.size - still_running
        pool = free + sum(used[each] for each in sharing)
        return min(
            free, pool * family_weight(family) / sum(map(family_weight, sharing)) - used[family]
        )

    def _queue_configuration(self, search: _Search) -> None:
        jobs, family = search.jobs, search.arm.model.family
        need, allowance = self._need(jobs), self._allowance(family)
        waves = math.ceil(len(jobs) / self.workers.size)
        in_time = need <= allowance and need / len(jobs) * waves <= self._time_left()
        if in_time or (family not in self.started and allowance > 0):  # each family gets one try
            self.started.add(family)
            self.promised |= {job.key: min(need, allowance) / len(jobs) for job in jobs}
            limit = self._limit(search, need, allowance) / len(jobs)
            self.queue += [replace(job, limit=limit) for job in jobs]
            self._advance(search)
            return
        # One pass settles all that cannot fit: a benchmark has thousands of arms.
        for each in self.searches.values():
            own = each.jobs and each.arm.model.family == family
            if each is search or (own and self._need(each.jobs) > allowance):
                self._skip(each)

    def _limit(self, search: _Search, need: float, allowance: float) -> float:
        """A booster can run ten times its estimate, which must not cost other models their turn."""
        family = search.arm.model.family
        others = (each for each in self.searches.values() if each is not search and each.jobs)
        if any(each.config == 0 and each.arm.model.family == family for each in others):
            return min(allowance, max(allowance / 2, OVERRUN * need))
        return allowance

    def _skip(self, search: _Search) -> None:
        config, need = search.config, self._need(search.jobs)
        note = f"its folds need about {need:.1f} s of worker time, more than its family had left"
        self.queue += [job.result(Status.SKIPPED, note) for job in search.jobs]
        search.out_of_time = True
        self._advance(search)
        search.record_setback(config)
        if not self.history.seconds[search.arm] or time.time() > self.end:
            search.jobs = ()


def most_trials(arm: Arm) -> float:
    return min(arm.trials, MOST_BASELINE_TRIALS if arm.model.family == "baseline" else MOST_TRIALS)


def family_weight(family: str) -> float:
    return BASELINE_SHARE if family == "baseline" else 1
