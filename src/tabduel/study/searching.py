"""Spend a budget on arms, with progress shown. Every command that fits models goes through here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import time as now
from typing import Any

from rich.console import Console

from tabduel.errors import InputError, unknown_name
from tabduel.models.base import Model
from tabduel.models.plugin import source_digest
from tabduel.models.registry import is_plugin
from tabduel.reporting.format import duration, listed
from tabduel.reporting.progress import Leaders, Progress
from tabduel.store.records import ALL_ROWS, SCORED, Fit
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.study.budget import Budget
from tabduel.study.clock import Clock
from tabduel.study.compute import open_workers
from tabduel.study.history import History
from tabduel.study.plans import Plan, TrialPlan
from tabduel.study.runner import Observer, run_plan
from tabduel.study.time_plan import Interlude, TimePlan
from tabduel.study.workers import Workers

SPACES = ("compact", "paper")
SEARCHES = ("random", "tpe")


@dataclass(frozen=True)
class Session:
    """One command's workers and clock."""

    store: Store
    budget: Budget
    clock: Clock
    workers: Workers
    console: Console | None

    def search(
        self,
        arms: Sequence[Arm],
        reserve: float,
        leaders: Leaders | None = None,
        observer: Observer | None = None,
        interlude: Interlude | None = None,
    ) -> None:
        """Run what is left of the search, ending `reserve` seconds before a time budget does."""
        history, seconds = History(arms, self.store.fits()), self.budget.seconds or 0
        if self.budget.trials:
            trials = TrialPlan(arms, history, self.budget.trials)
            self.run(trials, arms, trials.done, leaders, observer)
        elif not self.clock.was_spent:
            plan = TimePlan(arms, history, self.clock.end - reserve, self.workers, interlude)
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


@dataclass(frozen=True)
class Means:
    """What a command may spend, before it has a run to spend it on."""

    budget: Budget
    workers: Workers
    console: Console | None
    started: float

    @contextmanager
    def session(self, store: Store, account: str) -> Iterator[Session]:
        """`account` names the budget that this command's time is charged to."""
        clock = Clock(store, account, self.budget, self.started)
        yield Session(store, self.budget, clock, self.workers, self.console)
        clock.finish()


@contextmanager
def means(
    time: str | float | None,
    trials: int | None,
    jobs: int | None,
    device: str,
    cluster: Any,
    fit_limit: str | float,
    progress: bool,
    started: float | None,
) -> Iterator[Means]:
    """The keywords of every call that fits models.

    `cluster` is a Dask client or a scheduler's address. `started` is the `time.time()` from which
    `time` counts, by default now.
    """
    started, console = started or now(), Console(stderr=True) if progress else None
    budget = Budget.parse(time, trials, device, fit_limit)
    asked, say = now(), console.print if console else lambda _: None
    with open_workers(jobs, cluster, budget, say) as workers:
        queued = now() - asked  # waiting for a cluster's first worker costs no budget
        yield Means(replace(budget, workers=workers.size), workers, console, started + queued)


def check_options(space: str, seed: int = 0, search: str = "random") -> None:
    for kind, name, known in (("space", space, SPACES), ("search", search, SEARCHES)):
        if name not in known:
            raise unknown_name(kind, name, known)
    if not 0 <= seed < 2**31:
        raise InputError(
            f"--seed {seed} is out of range; give a whole number from 0 to 2147483647."
        )


def check_plugins(store: Store, models: Sequence[Model]) -> None:
    """Refuse to mix the results of a plug-in's old code with those of its new code."""
    known = store.note("plugins", {})
    fits = store.fits()
    scored = set(fits.model[fits.status.isin(SCORED)])
    current = {model.name: source_digest(model.name) for model in models if is_plugin(model.name)}
    for name, digest in current.items():
        if name in scored and known.get(name) != digest:
            raise InputError(
                f"The code of {name} has changed since {store.folder} used it, so that run was "
                "left untouched; choose another --out."
            )
    store.set_note("plugins", known | current)
