"""Which fit comes next in a comparison under a time budget.

Time buys evidence in this order: a line-up of unlike configurations for each family, then more
folds for those line-ups, then further configurations. Families get equal compute throughout, and
no score steers the search, as one fold's validation rows are another's test rows.
"""

import heapq
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tabduel.models.base import Family
from tabduel.reporting.format import duration
from tabduel.store.records import DECLINED, SCORED, Fit, Key, Status, TrialKey
from tabduel.study.arm import Arm, Job
from tabduel.study.duel.line_up import LineUp, folds_without
from tabduel.study.duel.pilot import HEADROOM, LEAST_LENGTH, Pilot
from tabduel.study.history import History
from tabduel.study.workers import Workers

LINE_UP = 7  # configurations that a family wants before further folds
CORE = 3  # until it has this many, each leaves time for others, and is shortened at need
FIRST_SHARE, CORE_SHARE = 0.75, 0.6  # of the family's time left, that one of those may take
FIRST_LENGTH = 0.4  # down to this, a family's first choice is shortened and not passed over
BALANCE = 0.85  # a family with less than this share of another's compute catches up first
REFITS, MOST_FOR_REFITS = 5, 0.22  # the refits that time is kept for, and the cap on that share


class Refits(NamedTuple):
    growth: float  # a refit's seconds over a fold's
    jobs: Callable[[], Sequence[tuple[Job, float]]]  # those wanted now, with their seconds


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
        """`use_folds` is told each time that every line-up has one more fold."""
        self.history, self.end, self.workers, self.refits = history, end, workers, refits
        self.most_folds, self.use_folds = most_folds, use_folds
        self.folds = self.whole_folds = len(arms[0].folds)  # under way, and finished
        self.begun, self.ran_out = time.time(), False
        self.line_ups = {
            family: LineUp([arm for arm in arms if arm.model.family == family], history, self.folds)
            for family in dict.fromkeys(arm.model.family for arm in arms)
        }
        self.queue: deque[Job | Fit] = deque()
        self.promised: dict[Key, float] = {}  # the estimated seconds of queued and running fits
        self.started: dict[Key, float] = {}
        self.pilots: dict[Key, Pilot] = {}
        self.considered: set[TrialKey] | None = None  # for refits, once those have begun
        if "foundation" in self.line_ups and len(self.line_ups) > 1:
            self._decline_if_too_slow("foundation")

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

    def finished(self, fit: Fit) -> None:
        self.promised.pop(fit.key, None)
        self.started.pop(fit.key, None)
        if fit.key.arm not in self.history.arms or fit.note.startswith(DECLINED):  # or a refit
            return
        self.history.record(fit)
        line_up, trial = self._line_up_of(fit.key), fit.key.trial
        if pilot := self.pilots.pop(fit.key, None):
            self._after_pilot(pilot, fit)
        elif fit.key.fold >= self.whole_folds and fit.status != Status.OK:
            self.most_folds = self.folds = min(self.folds, fit.key.fold)  # that fold stays unused
        elif self.history.past[fit.key].status not in SCORED:
            line_up.trials.pop(trial, None)
        if trial in line_up.trials and fit.key not in self.pilots:
            line_up.measure(trial, self.folds)
        while self.whole_folds < self.folds and self._all_have(self.whole_folds + 1):
            self.whole_folds += 1
            self.use_folds(self.whole_folds)

    def reads_store(self) -> bool:
        """Refits are chosen from stored results, when the queue runs dry."""
        return self.refits is not None and len(self.queue) < self.workers.size

    # What comes next

    def _plan(self) -> None:
        for key in self.pilots.keys() & self.started.keys():  # a pilot may outlast its estimate
            pilot = self.pilots[key]
            pilot.seconds = max(pilot.seconds, time.time() - self.started[key])
            self._line_up_of(key).trials[key.trial] = pilot.seconds
        if self.refits and self._a_refit_cannot_wait(self.refits):
            self._add_refits(self.refits)
            if self.queue:
                return
        neediest = sorted(self.line_ups.values(), key=lambda e: e.seconds(self.folds) / e.weight)
        if any(self._add_trial(each) for each in neediest if self._lacks_trials(each)):
            return
        if self.folds < self.most_folds and (self.pilots or self._add_fold()):
            return  # a fold's cost is known once the pilots have ended
        if any(self._add_trial(each) for each in neediest):
            return
        if self.refits and self._refits_are_due():
            self._add_refits(self.refits)
            self._plan()
        elif not self.promised:
            self._skip_untried()

    def _lacks_trials(self, line_up: LineUp) -> bool:
        few = not line_up.is_baseline and len(line_up.trials) < min(LINE_UP, line_up.planned)
        return few or bool(line_up.untried()) or self._is_behind(line_up)

    def _is_behind(self, line_up: LineUp) -> bool:
        rivals = [
            each.seconds(self.folds) for each in self.line_ups.values() if not each.is_baseline
        ]
        return not line_up.is_baseline and line_up.seconds(self.folds) < BALANCE * max(rivals)

    def _add_trial(self, line_up: LineUp) -> bool:
        """Start the family's first option that fits or, if it needs one, a shortened one."""
        count, allowance, wall = len(line_up.trials), self._allowance(line_up), self._wall_seconds()
        if count < min(CORE, line_up.planned - 1):
            allowance *= CORE_SHARE if count else FIRST_SHARE
        too_long: list[Pilot] = []
        for arm, config in line_up.options():
            pilot = self._pilot(arm, config, allowance, wall)
            if pilot.is_affordable:
                return self._start(pilot)
            self.ran_out = True
            shorter = None if count or too_long else pilot.sized_to_its_limit()
            if shorter and shorter.length >= FIRST_LENGTH:
                return self._start(shorter)
            too_long.append(pilot)
        if count < CORE or self._is_behind(line_up):
            for shorter in filter(None, map(Pilot.sized_to_its_limit, too_long)):
                return self._start(shorter)
        if too_long and wall > 0 and not (line_up.trials or line_up.tried):  # each gets one try
            pilot = min(too_long, key=lambda each: each.seconds)
            limit = max(pilot.limit, wall / (4 * self.folds))
            return self._start(
                replace(pilot.at_length(LEAST_LENGTH) or pilot, limit=limit, seconds=limit)
            )
        return False

    def _pilot(self, arm: Arm, config: int, allowance: float, wall: float) -> Pilot:
        trial = TrialKey(*arm.key, config)
        first, *others = folds_without(self.history, trial, [Status.OK], self.folds)
        job = self.history.job(arm, config, first)
        limit = min(allowance / (1 + len(others)), wall / self._waves(others))
        # With TPE, each fold has parameters of its own, which the pilot's could not shorten.
        resizable = len(others) + 1 == self.folds and not (job.note or arm.learns(config))
        return Pilot(arm, job, limit, self.history.estimate(job), others, resizable)

    def _waves(self, others: Sequence[int]) -> int:
        """How many fits in a row a pilot and its other folds take."""
        return 1 + math.ceil(len(others) / self.workers.size)

    def _start(self, pilot: Pilot) -> bool:
        key, line_up = pilot.full.key, self._line_up_of(pilot.full.key)
        line_up.tried.add(key.trial)
        line_up.trials[key.trial], self.pilots[key] = pilot.seconds, pilot
        self._enqueue(pilot.job, pilot.seconds)
        return True

    def _after_pilot(self, pilot: Pilot, fit: Fit) -> None:
        arm, trial, line_up = pilot.arm, fit.key.trial, self._line_up_of(fit.key)
        line_up.failures[arm] = line_up.failures[arm] + 1 if fit.status == Status.FAILED else 0
        self.ran_out = self.ran_out or fit.status == Status.TRUNCATED
        per_fold = self._allowance(line_up) / self.folds + line_up.trials[trial]
        in_time = fit.status == Status.OK and HEADROOM * fit.seconds < self.end - time.time()
        turn = (self.end - time.time()) / self._waves(pilot.others)
        if (again := pilot.retry(fit)) and again.seconds < min(HEADROOM * per_fold, turn):
            self._start(replace(again, limit=min(again.limit, turn)))
        elif in_time or (fit.status in SCORED and len(line_up.trials) == 1):
            limit = math.inf if fit.status == Status.OK else pilot.job.limit
            for fold in pilot.others:
                job = self.history.job(arm, trial.config, fold)
                self._enqueue(replace(job, limit=limit), fit.seconds)
        elif folds_without(self.history, trial, SCORED, self.whole_folds):
            del line_up.trials[trial]
            line_up.wasted += fit.seconds

    def _add_fold(self) -> bool:
        if not (costs := self._trials()):
            return False
        longest = HEADROOM * max(costs.values())
        if sum(costs.values()) > self._free_seconds() or longest > self._wall_seconds():
            self.ran_out = True
            return False
        for trial in sorted(costs, key=costs.__getitem__, reverse=True):
            arm = self.history.arms[trial.arm]
            self._enqueue(self.history.job(arm, trial.config, self.folds), costs[trial])
        self.folds += 1
        return True

    def _refits_are_due(self) -> bool:
        """When nothing else fits: at once the first time, and later for any trials since."""
        if self.considered is None:
            return True
        return not self.promised and bool(self._trials().keys() - self.considered)

    def _a_refit_cannot_wait(self, refits: Refits) -> bool:
        """It would take longer than the most that is kept for refits at the end."""
        waiting = self._finished().difference(self.considered or ())
        longest = max(map(self._trials().__getitem__, waiting), default=0)
        return HEADROOM * refits.growth * longest > MOST_FOR_REFITS * (self.end - self.begun)

    def _add_refits(self, refits: Refits) -> None:
        """Those of the ensemble so far. The search then has the time that they leave."""
        self.considered = self._finished()
        for job, seconds in refits.jobs():
            if job.key not in self.promised:
                self._enqueue(job, seconds)

    def _decline_if_too_slow(self, family: Family) -> None:
        """A fit that can be neither shortened nor stopped would only cost the others their time."""
        line_up = self.line_ups[family]
        allowance, wall = self._allowance(line_up), self._wall_seconds()
        pilots = [self._pilot(arm, 0, allowance, wall) for arm in line_up.untried()]
        if line_up.trials or any(pilot.is_affordable for pilot in pilots):
            return
        del self.line_ups[family]
        for pilot in pilots:
            need = duration(HEADROOM * self.folds * pilot.seconds)
            reason = f"its folds need about {need} of worker time, more than its share of --time"
            self.queue.append(pilot.full.result(Status.SKIPPED, DECLINED + reason))

    def _skip_untried(self) -> None:
        """So that the report can say why a model never ran."""
        for line_up in self.line_ups.values():
            for arm in line_up.untried():
                job = self.history.job(arm, 0, 0)
                line_up.tried.add(job.key.trial)
                need = self.folds * self.history.estimate(job)
                note = f"its folds need about {need:.1f} s of worker time, more than its family had"
                self.queue.append(job.result(Status.SKIPPED, note))

    def _enqueue(self, job: Job, seconds: float) -> None:
        self.promised[job.key] = seconds
        self.queue.append(job)

    # Where things stand

    def _line_up_of(self, key: Key) -> LineUp:
        return self.line_ups[self.history.arms[key.arm].model.family]

    def _trials(self) -> dict[TrialKey, float]:
        return {trial: s for each in self.line_ups.values() for trial, s in each.trials.items()}

    def _finished(self) -> set[TrialKey]:
        under_way = {key.trial for key in self.promised if key.fold < self.whole_folds}
        return self._trials().keys() - under_way

    def _is_of_first_trial(self, key: Key) -> bool:
        in_search = key.arm in self.history.arms and key.fold < self.whole_folds
        return in_search and next(iter(self._line_up_of(key).trials), None) == key.trial

    def _all_have(self, folds: int) -> bool:
        return not any(folds_without(self.history, each, SCORED, folds) for each in self._trials())

    def _refit_seconds(self) -> float:
        """The worker seconds to keep for refits, from the line-ups' measured fits."""
        if not self.refits:
            return 0
        later = (s for trial, s in self._trials().items() if trial not in (self.considered or ()))
        costliest = heapq.nlargest(REFITS if self.considered is None else 1, later)
        needed = max(sum(costliest), self.workers.size * max(costliest, default=0))
        most = MOST_FOR_REFITS * (self.end - self.begun) * self.workers.size
        return min(self.refits.growth * needed, most)

    def _wall_seconds(self) -> float:
        return self.end - time.time() - self._refit_seconds() / self.workers.size

    def _free_seconds(self) -> float:
        """The worker seconds that nothing has been promised."""
        now = time.time()
        pending = sum(each.seconds * len(each.others) for each in self.pilots.values())
        for key, seconds in self.promised.items():
            pending += max(seconds - (now - self.started.get(key, now)), 0.1 * seconds)
        return self._wall_seconds() * self.workers.size - pending

    def _allowance(self, line_up: LineUp) -> float:
        """The worker seconds that a family may still use. Another's idle time is not its gain."""
        sharing = [
            each
            for each in self.line_ups.values()
            if each is line_up or (not each.is_baseline and next(each.options(), None))
        ]
        free = self._free_seconds()
        pool = free + sum(each.seconds(self.folds) for each in sharing)
        share = pool * line_up.weight / sum(each.weight for each in sharing)
        return min(free, share - line_up.seconds(self.folds))
