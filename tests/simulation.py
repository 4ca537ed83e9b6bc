"""A time plan against a simulated clock and workers."""

import heapq
import time
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd
from fakes import task_for

from tabduel.metrics import METRICS
from tabduel.models.base import Model
from tabduel.models.encoding import Encoding
from tabduel.models.linear import Linear
from tabduel.models.space import Space, Uniform
from tabduel.store.records import Status
from tabduel.study.arm import Arm, Job
from tabduel.study.history import History
from tabduel.study.portfolio import Portfolio
from tabduel.study.time_plan import TimePlan

TASK = task_for(np.arange(100.0))
SPACE = Space(Encoding(), {"effort": 1.0}, {"effort": Uniform(0.5, 2)})


class Scalable(Linear):
    def shortened(self, share, rows):
        return {"effort": share * self.params["effort"]}


def model(name, family, seconds):
    return Model(name, family, "", Scalable, {"compact": SPACE}, lambda p, _: seconds * p["effort"])


def simulate(
    models,
    budget,
    workers=2,
    slowdown=1.0,
    failing=(),
    entries=(),
    planner=TimePlan,
    folds=5,
    earlier=(),
):
    """The fits, the time at their end, and the plan. `slowdown` may be given by model."""
    clock, random = SimpleNamespace(now=0.0), np.random.default_rng(0)
    shared = {"seed": 0, "portfolio": Portfolio(entries)}
    arms = [
        Arm(TASK.with_folds(folds), "", each, SPACE, METRICS["rmse"], **shared) for each in models
    ]

    def outcome(job):
        factor = slowdown.get(job.key.model, 1) if isinstance(slowdown, dict) else slowdown
        needed = factor * job.model.cost(job.params, None) * random.uniform(0.9, 1.1)
        seconds = min(needed, job.limit, job.turn, job.end - clock.now)
        status = Status.OK if seconds == needed else Status.TRUNCATED
        fails = {job.key.model, job.key.candidate} & set(failing)
        return job.result(Status.FAILED if fails else status, fit_seconds=seconds)

    with patch.object(time, "time", lambda: clock.now):
        history = History(arms, pd.DataFrame())
        for fit in earlier:
            history.record(fit)
        plan = planner(arms, history, budget, SimpleNamespace(size=workers))
        running, fits = [], []
        while True:
            while len(running) < workers and (step := plan.next()):
                fit = outcome(step) if isinstance(step, Job) else step
                heapq.heappush(running, (clock.now + fit.fit_seconds, fit.key, fit))
            if not running:
                return fits, clock.now, plan
            clock.now, _, fit = heapq.heappop(running)
            plan.finished(fit)
            fits.append(fit)
