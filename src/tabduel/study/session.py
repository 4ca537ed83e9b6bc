"""One command's work on a run: its workers, its clock and its progress display."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rich.console import Console

from tabduel.errors import InputError
from tabduel.models.base import Problem
from tabduel.reporting.format import duration, listed
from tabduel.reporting.progress import Leaders, Progress
from tabduel.store.records import ALL_ROWS, DECLINED, Fit, Status
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.study.budget import Budget
from tabduel.study.checks import require_willing
from tabduel.study.clock import Account, Clock
from tabduel.study.history import History
from tabduel.study.plans import Plan, TimedPlan, TrialPlan
from tabduel.study.resources import Resources
from tabduel.study.runner import Observer, run_plan
from tabduel.study.time_plan import TimePlan
from tabduel.study.workers import Workers

Planner = Callable[[Sequence[Arm], History, float, Workers], TimedPlan]  # the float is its end


@dataclass(frozen=True)
class Session:
    store: Store
    budget: Budget
    clock: Clock
    workers: Workers
    console: Console | None

    def admit(self, arms: Sequence[Arm]) -> list[Arm]:
        """The arms whose model takes its table. Each other one gets a skipped fit that says why."""
        named = {arm.model.name: arm.model.display_name for arm in arms if arm.model.display_name}
        if named:
            self.store.update(display_names=self.store.state.display_names | named)
        reasons = {arm: arm.model.declines(Problem.of(arm.task.table)) for arm in arms}
        self.store.add_fits(
            arm.job(0, 0, arm.params(0, 0)).result(Status.SKIPPED, DECLINED + reason)
            for arm, reason in reasons.items()
            if reason
        )
        if arms and all(reasons.values()):
            require_willing([arms[0].model], arms[0].task.table)
        return [arm for arm in arms if not reasons[arm]]

    def search(
        self,
        arms: Sequence[Arm],
        reserve: float,
        leaders: Leaders | None = None,
        observer: Observer | None = None,
        planner: Planner = TimePlan,
    ) -> None:
        """Run what is left of the search, ending `reserve` seconds before a time budget does."""
        arms = self.admit(arms)
        history, seconds = History(arms, self.store.fits()), self.budget.seconds or 0
        if self.budget.trials:
            trials = TrialPlan(arms, history, self.budget.trials)
            self.run(trials, arms, trials.done, leaders, observer)
        elif not self.clock.was_spent:
            plan = planner(arms, history, self.clock.end - reserve, self.workers)
            self.run(plan, arms, lambda _: self.clock.spent / seconds, leaders, observer)
            self.clock.ran_out = plan.ran_out
        elif untried := {a.model.name for a in arms} - {key.model for key in history.past}:
            raise InputError(
                f"This run has used its {duration(seconds)}, which leaves none for "
                f"{listed(sorted(untried))}; give a larger --time."
            )
        elif self.console:
            self.console.print(
                f"This run has used its {duration(seconds)}; a larger --time extends it."
            )

    def run(
        self,
        plan: Plan,
        arms: Sequence[Arm],
        done: Callable[[int], float],
        leaders: Leaders | None = None,
        observer: Observer | None = None,
    ) -> None:
        with Progress(self.console, done, leaders) as progress:

            def observe(fits: Sequence[Fit]) -> None:
                self.clock.tick()
                progress([fit for fit in fits if fit.key.view != ALL_ROWS])
                if observer:
                    observer(fits)

            run_plan(plan, arms, self.store, self.workers, self.budget, observe)


@contextmanager
def open_session(store: Store, resources: Resources, account: Account) -> Iterator[Session]:
    """`account` names the budget that this command's time is charged to."""
    clock = Clock(store, account, resources.budget, resources.started)
    yield Session(store, resources.budget, clock, resources.workers, resources.console)
    clock.finish()
