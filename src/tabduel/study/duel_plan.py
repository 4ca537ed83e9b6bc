"""Which fit comes next in a comparison under a time budget.

Time buys evidence in this order: a line-up of unlike configurations for each family, then more
folds for that line-up, then further configurations. Families get equal compute throughout, and no
score steers the search, as one fold's validation rows are another's test rows.
"""

import heapq
import math
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tabduel.store.records import SCORED, SHORTENED, Fit, Key, Status, TrialKey
from tabduel.study.arm import Arm, Job
from tabduel.study.history import History
from tabduel.study.time_plan import MOST_SETBACKS, family_weight, most_trials
from tabduel.study.workers import Workers

LINE_UP = 5  # configurations that a family wants before further folds
CORE = 3  # until it has this many, each leaves time for others, and is shortened at need
FIRST_SHARE, CORE_SHARE = 0.75, 0.6  # of the family's time left, that one of those may take
BALANCE = 0.85  # a family with less than this share of another's compute catches up first
HEADROOM = 1.25  # times its estimate, that a first fit is given at the least
LEAST_LENGTH, RETRY_LENGTH = 0.15, 0.4  # shares of a configuration's full length
REFITS, MOST_FOR_REFITS = 5, 0.22  # the refits that time is kept for, and the cap on that share


class Refits(NamedTuple):
    growth: float  # a refit's seconds over a fold's
    jobs: Callable[[], Sequence[tuple[Job, float]]]  # those wanted now, with their seconds


@dataclass
class _Pilot:
    """A configuration's first fit. It measures the speed before the other folds are spent."""

    job: Job
    length: float  # below 1 if it is shortened
    others: list[int]  # folds
    seconds: float  # the estimate for each


@dataclass
class _Family:
    arms: list[Arm] = field(default_factory=list)
    # The configurations that are fitted or under way on every fold, with the seconds of one fit.
    line_up: dict[TrialKey, float] = field(default_factory=dict)
    wasted: float = 0.0  # the seconds of pilots that led to nothing


class DuelPlan:
    def __init__(
        self,
        arms: Sequence[Arm],
        history: History,
        end: float,
        workers: Workers,
        most_folds: int,
        use_folds: Callable[[int], None],
        refits: Refits | None = None,
    ) -> None:
        """`use_folds` is told each time that the whole line-up has one more fold."""
        self.history, self.end, self.workers, self.refits = history, end, workers, refits
        self.most_folds, self.use_folds = most_folds, use_folds
        self.folds = self.whole_folds = len(arms[0].folds)  # under way, and finished
        self.begun, self.ran_out = time.time(), False
        self.queue: deque[Job | Fit] = deque()
        self.promised: dict[Key, float] = {}  # the estimated seconds of queued and running fits
        self.started: dict[Key, float] = {}
        self.pilots: dict[Key, _Pilot] = {}
        self.tried: set[TrialKey] = set()
        self.considered: set[TrialKey] | None = None  # for refits, once those have begun
        self.failures: Counter[Arm] = Counter()  # in a row
        self.draws = {arm: len(arm.planned) for arm in arms}  # each one's next
        self.families: dict[str, _Family] = {}
        for arm in arms:
            self.families.setdefault(arm.model.family, _Family()).arms.append(arm)
        for trial in sorted({key.trial for key in history.past}):
            if not self._folds_without(trial, SCORED, self.folds):
                self._family(trial).line_up[trial] = self._mean_seconds(trial)
            if not self._folds_without(trial, [Status.OK], self.folds):
                self.tried.add(trial)

    def next(self) -> Job | Fit | None:
        if not self.queue:
            self._plan()
        if not self.queue:
            return None
        job = self.queue.popleft()
        if isinstance(job, Fit):
            return job
        if (left := self.end - time.time()) <= 0:
            self.ran_out = True
            return job.result(Status.SKIPPED, "the time budget ran out before it could start")
        self.started[job.key] = time.time()
        if job.key not in self.pilots and self._is_of_first_trial(job.key):
            # A family must have a result, so each fold of its first trial gets a turn.
            waiting = sum(self._is_of_first_trial(each.key) for each in self.queue)
            job = replace(job, turn=0.95 * left / (1 + waiting // self.workers.size))
        return replace(job, end=self.end)

    def _is_of_first_trial(self, key: Key) -> bool:
        in_search = key.arm in self.history.arms and key.fold < self.whole_folds
        return in_search and next(iter(self._family(key.trial).line_up), None) == key.trial

    def finished(self, fit: Fit) -> None:
        self.promised.pop(fit.key, None)
        self.started.pop(fit.key, None)
        if fit.key.arm not in self.history.arms:  # a refit
            return
        self.history.record(fit)
        arm, line_up = self.history.arms[fit.key.arm], self._family(fit.key.trial).line_up
        if pilot := self.pilots.pop(fit.key, None):
            self._after_pilot(arm, pilot, fit)
        elif fit.key.fold >= self.whole_folds and fit.status != Status.OK:
            self.most_folds = self.folds = min(self.folds, fit.key.fold)  # that fold stays unused
        elif fit.status not in SCORED:
            line_up.pop(fit.key.trial, None)
        if fit.key.trial in line_up and fit.key not in self.pilots:
            line_up[fit.key.trial] = self._mean_seconds(fit.key.trial)
        while self.whole_folds < self.folds and self._is_whole(self.whole_folds + 1):
            self.whole_folds += 1
            self.use_folds(self.whole_folds)

    # What comes next

    def _plan(self) -> None:
        for key in self.pilots.keys() & self.started.keys():  # a pilot may outlast its estimate
            pilot = self.pilots[key]
            pilot.seconds = max(pilot.seconds, time.time() - self.started[key])
            self._family(key.trial).line_up[key.trial] = pilot.seconds
        neediest_first = sorted(self.families, key=self._compute)
        if any(self._add_trial(name) for name in neediest_first if self._lacks_trials(name)):
            return
        if self.folds < self.most_folds and (self.pilots or self._add_fold()):
            return  # a fold's cost is known once the pilots have ended
        if any(self._add_trial(name) for name in neediest_first):
            return
        if self.refits and self.considered is None:  # nothing else fits beside the time kept back
            self._queue_refits(self.refits)
            self._plan()
        elif not self.promised:
            self._close()

    def _lacks_trials(self, name: str) -> bool:
        family = self.families[name]
        if any(TrialKey(*arm.key, 0) not in self.tried for arm in family.arms):
            return True
        wanted = min(LINE_UP, sum(len(arm.planned) for arm in family.arms))
        return name != "baseline" and (len(family.line_up) < wanted or self._is_behind(name))

    def _is_behind(self, name: str) -> bool:
        rivals = (self._compute(each) for each in self.families if each != "baseline")
        return self._compute(name) < BALANCE * max(rivals, default=0)

    def _options(self, family: _Family) -> Iterator[tuple[Arm, int]]:
        """Every model's default, the rest of the portfolio in its order, then each next draw."""
        arms = [arm for arm in family.arms if self.failures[arm] < MOST_SETBACKS]

        def place(option: tuple[Arm, int]) -> tuple:
            arm, config = option
            return config > 0, not arm.urgent, arm.portfolio.turn(arm.model.name, config)

        planned = [(arm, config) for arm in arms for config in range(len(arm.planned))]
        for arm, config in sorted(planned, key=place):
            if TrialKey(*arm.key, config) not in self.tried:
                yield arm, config
        for arm in sorted(
            arms, key=lambda a: self.history.seconds[a] / a.portfolio.share(a.model.name)
        ):
            while TrialKey(*arm.key, self.draws[arm]) in self.tried:
                self.draws[arm] += 1
            if self.draws[arm] < most_trials(arm):
                yield arm, self.draws[arm]

    def _add_trial(self, name: str) -> bool:
        """Start the family's first option that fits or, if it needs one, a shortened one."""
        family, too_long = self.families[name], []
        few, allowance = len(family.line_up) < CORE, self._allowance(name)
        if few and sum(len(arm.planned) for arm in family.arms) > len(family.line_up) + 1:
            allowance *= CORE_SHARE if family.line_up else FIRST_SHARE
        wall = self._wall_seconds()
        for arm, config in self._options(family):
            folds = self._folds_without(TrialKey(*arm.key, config), [Status.OK], self.folds)
            job = self.history.job(arm, config, folds[0])
            waves = 1 + math.ceil((len(folds) - 1) / self.workers.size)
            limit = min(allowance / len(folds), wall / waves)
            seconds = self.history.estimate(job)
            pilot = _Pilot(replace(job, limit=limit), 1.0, folds[1:], seconds)
            if HEADROOM * seconds <= limit:
                self._start_pilot(pilot)
                return True
            too_long.append((pilot, arm))
        self.ran_out = self.ran_out or bool(too_long)
        if few or (name != "baseline" and self._is_behind(name)):
            for pilot, arm in too_long:
                share = pilot.job.limit / (HEADROOM * pilot.seconds)
                if shorter := self._shortened(arm, pilot, share):
                    self._start_pilot(shorter)
                    return True
        if (
            too_long
            and not family.line_up
            and self._wall_seconds() > 0
            and not self._has_tried(family)
        ):
            pilot, arm = min(too_long, key=lambda each: each[0].seconds)  # each family gets one try
            pilot = self._shortened(arm, pilot, LEAST_LENGTH) or pilot
            limit = max(pilot.job.limit, self._wall_seconds() / (4 * self.folds))
            self._start_pilot(replace(pilot, job=replace(pilot.job, limit=limit), seconds=limit))
            return True
        return False

    def _has_tried(self, family: _Family) -> bool:
        return any(self._family(trial) is family for trial in self.tried)

    def _shortened(self, arm: Arm, pilot: _Pilot, share: float) -> _Pilot | None:
        """Only a configuration that no fold has finished can change."""
        key, length = pilot.job.key, pilot.length * share
        if length < LEAST_LENGTH or len(pilot.others) + 1 < self.folds:
            return None
        if not (changes := arm.shortened(pilot.job.params, share)):
            return None
        job = arm.job(key.config, key.fold, pilot.job.params | changes)
        job = replace(job, limit=pilot.job.limit, note=f"{SHORTENED} {length:.0%} of its length")
        return _Pilot(job, length, pilot.others, min(pilot.seconds * share, job.limit))

    def _start_pilot(self, pilot: _Pilot) -> None:
        trial, line_up = pilot.job.key.trial, self._family(pilot.job.key.trial).line_up
        self.tried.add(trial)
        line_up[trial] = pilot.seconds
        self.pilots[pilot.job.key] = pilot
        self._enqueue(pilot.job, pilot.seconds)

    def _after_pilot(self, arm: Arm, pilot: _Pilot, fit: Fit) -> None:
        trial, line_up = fit.key.trial, self._family(fit.key.trial).line_up
        self.failures[arm] = self.failures[arm] + 1 if fit.status == Status.FAILED else 0
        if fit.status == Status.TRUNCATED:
            self.ran_out = True
            overran = replace(pilot, seconds=fit.seconds / (HEADROOM * RETRY_LENGTH))
            affordable = self._allowance(arm.model.family) / self.folds + line_up[trial]
            if affordable > fit.seconds / 2 and (
                shorter := self._shortened(arm, overran, RETRY_LENGTH)
            ):
                return self._start_pilot(shorter)
        in_time = fit.status == Status.OK and fit.seconds < self.end - time.time()
        if in_time or (fit.status in SCORED and len(line_up) == 1):
            limit = math.inf if fit.status == Status.OK else pilot.job.limit
            for fold in pilot.others:
                job = self.history.job(arm, trial.config, fold)
                self._enqueue(replace(job, limit=limit), fit.seconds)
        elif self._folds_without(trial, SCORED, self.whole_folds):
            del line_up[trial]
            self._family(trial).wasted += fit.seconds

    def _add_fold(self) -> bool:
        costs = self._line_up()
        if not costs:
            return False
        longest = max(costs.values())
        if sum(costs.values()) > self._free_seconds() or HEADROOM * longest > self._wall_seconds():
            self.ran_out = True
            return False
        for trial in sorted(costs, key=costs.__getitem__, reverse=True):
            arm = self.history.arms[trial.arm]
            self._enqueue(self.history.job(arm, trial.config, self.folds), costs[trial])
        self.folds += 1
        return True

    def _queue_refits(self, refits: Refits) -> None:
        """Those of the ensemble so far. The search then has the time that they leave."""
        under_way = {key.trial for key in self.promised if key.fold < self.whole_folds}
        self.considered = self._line_up().keys() - under_way
        for job, seconds in refits.jobs():
            self._enqueue(job, seconds)

    def _close(self) -> None:
        """Say why a model never ran."""
        for arm in self.draws:
            if (trial := TrialKey(*arm.key, 0)) not in self.tried:
                self.tried.add(trial)
                job = self.history.job(arm, 0, 0)
                need = self.folds * self.history.estimate(job)
                note = f"its folds need about {need:.1f} s of worker time, more than its family had"
                self.queue.append(job.result(Status.SKIPPED, note))

    def _enqueue(self, job: Job, seconds: float) -> None:
        self.promised[job.key] = max(seconds, 1e-3)
        self.queue.append(job)

    # Where things stand

    def _family(self, trial: TrialKey) -> _Family:
        return self.families[self.history.arms[trial.arm].model.family]

    def _line_up(self) -> dict[TrialKey, float]:
        return {trial: s for each in self.families.values() for trial, s in each.line_up.items()}

    def _folds_without(self, trial: TrialKey, statuses: Sequence[Status], folds: int) -> list[int]:
        fits = (self.history.past.get(Key(*trial, fold)) for fold in range(folds))
        return [fold for fold, past in enumerate(fits) if not past or past.status not in statuses]

    def _is_whole(self, folds: int) -> bool:
        return not any(self._folds_without(trial, SCORED, folds) for trial in self._line_up())

    def _mean_seconds(self, trial: TrialKey) -> float:
        fits = (self.history.past.get(Key(*trial, fold)) for fold in range(self.folds))
        measured = [past.seconds for past in fits if past and past.status in SCORED]
        return sum(measured) / (len(measured) or 1)

    def _compute(self, name: str) -> float:
        """The seconds that a family's line-up takes on all folds, per unit of its weight."""
        family = self.families[name]
        return (self.folds * sum(family.line_up.values()) + family.wasted) / family_weight(name)

    def _pending_seconds(self) -> float:
        now = time.time()
        fits = (
            max(seconds - (now - self.started.get(key, now)), 0.1 * seconds)
            for key, seconds in self.promised.items()
        )
        return sum(fits) + sum(each.seconds * len(each.others) for each in self.pilots.values())

    def _refit_seconds(self) -> float:
        """The worker seconds to keep for refits, from the line-up's measured fits."""
        if not self.refits:
            return 0
        later = (s for trial, s in self._line_up().items() if trial not in (self.considered or ()))
        costliest = heapq.nlargest(REFITS if self.considered is None else 1, later)
        most = MOST_FOR_REFITS * (self.end - self.begun) * self.workers.size
        needed = max(sum(costliest), self.workers.size * max(costliest, default=0))
        return min(self.refits.growth * needed, most)

    def _wall_seconds(self) -> float:
        return self.end - time.time() - self._refit_seconds() / self.workers.size

    def _free_seconds(self) -> float:
        return self._wall_seconds() * self.workers.size - self._pending_seconds()

    def _allowance(self, name: str) -> float:
        """The worker seconds that a family may still use. Another's idle time is not its gain."""
        sharing = [
            each
            for each, family in self.families.items()
            if each == name or (each != "baseline" and next(self._options(family), None))
        ]
        free, weight = self._free_seconds(), family_weight(name)
        pool = free + sum(self._compute(each) * family_weight(each) for each in sharing)
        share = pool * weight / sum(map(family_weight, sharing))
        return min(free, share - self._compute(name) * weight)
