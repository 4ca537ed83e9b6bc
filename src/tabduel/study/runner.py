"""The one loop that runs a plan: keep the workers busy, and store each fit as it ends."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from tabduel.store.records import Fit
from tabduel.store.store import Store
from tabduel.study.arm import Arm, Job
from tabduel.study.budget import Budget
from tabduel.study.plans import Plan
from tabduel.study.workers import Workers

GRACE = 1.0  # seconds past a plan's end for truncated fits to hand in their results
TICK = 0.5

Observer = Callable[[Sequence[Fit]], None]  # called with the newly stored fits, every tick or so


def run_plan(
    plan: Plan,
    arms: Sequence[Arm],
    store: Store,
    workers: Workers,
    budget: Budget,
    observer: Observer,
) -> None:
    tasks = {arm.task.name: arm.task for arm in arms}
    ended: list[Fit] = []
    while True:
        for fit in ended:
            plan.finished(fit)
        # If they can, new jobs go out before results are written, so that none waits for the disk.
        stored: list[Fit] = []
        if plan.reads_store():
            stored, ended = store.add_fits(ended), []
        try:
            while workers.running < workers.size and (step := plan.next()):
                if isinstance(step, Job):
                    limit = min(step.limit, budget.fit_limit)
                    job = replace(step, device=budget.device, limit=limit)
                    workers.submit(job, tasks[job.key.task])
                else:
                    plan.finished(step)
                    ended.append(step)
        finally:
            stored += store.add_fits(ended)
        observer(stored)
        if not workers.running:
            return
        ended = workers.collect(TICK)
        if time.time() > plan.end + GRACE:
            ended += workers.abandon()
