"""The configurations that compete for one family, and those that it would try next."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tabduel.store.records import SCORED, Key, Status, TrialKey
from tabduel.study.arm import Arm
from tabduel.study.history import History
from tabduel.study.time_plan import MOST_SETBACKS, family_weight, most_trials


def folds_without(
    history: History, trial: TrialKey, statuses: Sequence[Status], folds: int
) -> list[int]:
    """Those of the first `folds` on which a trial has none of these statuses."""
    fits = (history.past.get(Key(*trial, fold)) for fold in range(folds))
    return [fold for fold, past in enumerate(fits) if not past or past.status not in statuses]


class LineUp:
    def __init__(self, arms: Sequence[Arm], history: History, folds: int) -> None:
        self.arms, self.history = arms, history
        self.is_baseline = arms[0].model.family == "baseline"
        self.weight = family_weight(arms[0].model.family)
        self.planned = sum(len(arm.planned) for arm in arms)
        # The trials that are fitted or under way on every fold, with the seconds of one fit.
        self.trials: dict[TrialKey, float] = {}
        self.wasted = 0.0  # the seconds of pilots that led to nothing
        self.tried: set[TrialKey] = set()
        self.failures: Counter[Arm] = Counter()  # in a row
        self._next_draw = {arm: len(arm.planned) for arm in arms}
        own = {arm.key for arm in arms}
        for trial in sorted({key.trial for key in history.past if key.arm in own}):
            if not folds_without(history, trial, SCORED, folds):
                self.measure(trial, folds)
            if not folds_without(history, trial, [Status.OK], folds):
                self.tried.add(trial)

    def measure(self, trial: TrialKey, folds: int) -> None:
        fits = (self.history.past.get(Key(*trial, fold)) for fold in range(folds))
        seconds = [past.seconds for past in fits if past and past.status in SCORED]
        self.trials[trial] = sum(seconds) / (len(seconds) or 1)

    def seconds(self, folds: int) -> float:
        """Its compute, once every trial has so many folds."""
        return folds * sum(self.trials.values()) + self.wasted

    def untried(self) -> list[Arm]:
        defaults = {TrialKey(*arm.key, 0): arm for arm in self.arms}
        return [
            arm for each, arm in defaults.items() if not (each in self.tried or each in self.trials)
        ]

    def options(self) -> Iterator[tuple[Arm, int]]:
        """Every model's default, the rest of the portfolio in its order, then each next draw."""
        arms = [arm for arm in self.arms if self.failures[arm] < MOST_SETBACKS]

        def place(option: tuple[Arm, int]) -> tuple[bool, bool, int]:
            arm, config = option
            return config > 0, not arm.urgent, arm.portfolio.turn(arm.model.name, config)

        def used(arm: Arm) -> float:
            return self.history.seconds[arm] / arm.portfolio.share(arm.model.name)

        planned = [(arm, config) for arm in arms for config in range(len(arm.planned))]
        for arm, config in sorted(planned, key=place):
            if TrialKey(*arm.key, config) not in self.tried:
                yield arm, config
        for arm in sorted(arms, key=used):
            while TrialKey(*arm.key, self._next_draw[arm]) in self.tried:
                self._next_draw[arm] += 1
            if self._next_draw[arm] < most_trials(arm):
                yield arm, self._next_draw[arm]
