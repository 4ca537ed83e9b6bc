"""The time plan against a simulated clock and workers."""

import heapq
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from fakes import task_for

from tabduel import InputError
from tabduel.metrics import METRICS
from tabduel.models.base import Model
from tabduel.models.encoding import Encoding
from tabduel.models.linear import Linear
from tabduel.models.space import Space, Uniform
from tabduel.probes.view import AllRows
from tabduel.store.records import Status
from tabduel.study import portfolio, time_plan
from tabduel.study.arm import Arm, Job
from tabduel.study.budget import Budget, parse_duration
from tabduel.study.history import History
from tabduel.study.portfolio import Portfolio
from tabduel.study.sample_size import affordable_rows
from tabduel.study.workers.local import Processes

TASK = task_for(np.arange(100.0))
SPACE = Space(Encoding(), {"effort": 1.0}, {"effort": Uniform(0.5, 2)})


def model(name, family, seconds):
    return Model(name, family, "", Linear, {"compact": SPACE}, lambda p, _: seconds * p["effort"])


@pytest.fixture
def simulate(monkeypatch):
    def run(models, budget, workers=2, slowdown=1.0, failing=(), entries=(), interlude=None):
        clock = SimpleNamespace(now=0.0)
        monkeypatch.setattr(time_plan, "time", SimpleNamespace(time=lambda: clock.now))
        shared = {"seed": 0, "portfolio": Portfolio(entries)}
        arms = [Arm(TASK, "", each, SPACE, METRICS["rmse"], **shared) for each in models]
        plan = time_plan.TimePlan(
            arms, History(arms, pd.DataFrame()), budget, Processes(workers), interlude
        )
        running, fits = [], []
        while True:
            while len(running) < workers and (step := plan.next()):
                fit = step
                if isinstance(step, Job):
                    needed = slowdown * step.model.cost(step.params, None)
                    needed *= 100 if step.key.model == "endless" else 1
                    seconds = min(needed, step.limit, step.turn, step.end - clock.now)
                    status = Status.OK if seconds == needed else Status.TRUNCATED
                    status = (
                        Status.FAILED
                        if {step.key.model, step.key.candidate} & set(failing)
                        else status
                    )
                    fit = step.result(status, fit_seconds=seconds)
                heapq.heappush(running, (clock.now + fit.fit_seconds, fit.key, fit))
            if not running:
                return fits, clock.now
            clock.now, _, fit = heapq.heappop(running)
            plan.finished(fit)
            fits.append(fit)

    return run


LINE_UP = [model("a", "trees", 0.2), model("b", "trees", 1), model("n", "networks", 2)]


@pytest.mark.parametrize("workers", [1, 2, 16])
@pytest.mark.parametrize("slowdown", [0.5, 1, 3])
def test_families_get_equal_compute_and_the_budget_is_used(simulate, workers, slowdown):
    budget = 1000 / workers
    fits, ended = simulate(LINE_UP, budget, workers, slowdown)
    used = Counter()
    for fit in fits:
        used[fit.family] += fit.fit_seconds
    assert 0.85 * budget < ended <= budget
    assert used["trees"] == pytest.approx(used["networks"], rel=0.15)
    assert {fit.key.model for fit in fits if fit.key.config == 0 and fit.status == "ok"} == set(
        "abn"
    )


def test_defaults_then_the_portfolio_in_order_then_draws_by_each_models_share(simulate):
    efforts = [("b", 3), ("b", 0.1), ("a", 0.3), ("b", 0.2)]
    entries = [(name, {"effort": effort}) for name, effort in efforts]
    models = [model(name, "trees", 1) for name in "abc"]
    fits, _ = simulate(models, 3000, workers=1, entries=entries)
    ran = [(fit.key.model, fit.params["effort"]) for fit in fits if fit.key.fold == 0]
    assert ran[:5] == [("b", 3), ("a", 0.3), ("c", 1), ("b", 0.1), ("b", 0.2)]
    used = [sum(fit.fit_seconds for fit in fits if fit.key.model == name) for name in "abc"]
    assert used == pytest.approx([500, 1500, 1000], rel=0.05)


def test_a_portfolio_goes_on_past_entries_that_cannot_fit(simulate):
    entries = [("a", {"effort": effort}) for effort in (100, 200, 300, 400, 1)]
    models = [model("a", "trees", 1), model("b", "trees", 1)]
    fits, _ = simulate(models, 30, entries=[("b", {}), *entries])
    statuses = [fit.status for fit in fits if (fit.key.model, fit.key.fold) == ("a", 0)]
    assert statuses[:5] == ["skipped"] * 4 + ["ok"]


def test_an_interlude_runs_late_and_whole_and_the_search_uses_what_it_leaves(simulate):
    arm = Arm(TASK, "", model("a", "trees", 15), SPACE, METRICS["rmse"], 0, AllRows())
    interlude = time_plan.Interlude(30, lambda: [(arm.job(0, 4, SPACE.default), 15)])
    fits, ended = simulate(LINE_UP, 300, interlude=interlude)
    (position,) = (n for n, fit in enumerate(fits) if fit.key.view == "all-rows")
    assert fits[position].status == "ok"
    assert 2 * 240 < sum(fit.fit_seconds for fit in fits[:position]) < 2 * 275
    assert sum(fit.fit_seconds for fit in fits) > 0.96 * 2 * 300
    assert ended <= 300


def test_a_default_that_overruns_leaves_time_for_the_other_models(simulate):
    models = [model("endless", "trees", 1), model("a", "trees", 0.2)]
    fits, _ = simulate(models, 50, entries=[("endless", {}), ("a", {})])
    defaults = Counter((fit.key.model, fit.status) for fit in fits if fit.key.config == 0)
    assert defaults == {("endless", "truncated"): 5, ("a", "ok"): 5}


def test_a_default_that_cannot_fit_is_skipped_with_the_time_that_it_needs(simulate):
    fits, _ = simulate([*LINE_UP, model("huge", "networks", 100)], 60)
    skipped = [fit for fit in fits if fit.key.model == "huge"]
    assert [fit.status for fit in skipped] == ["skipped"] * 5
    assert "500.0 s" in skipped[0].note


def test_a_family_always_gets_one_try_on_every_fold(simulate):
    fits, _ = simulate([model("a", "trees", 0.2), model("huge", "networks", 100)], 60)
    tried = [fit for fit in fits if fit.key.candidate == ("huge", 0)]
    assert [fit.status for fit in tried] == ["truncated"] * 5
    assert min(fit.fit_seconds for fit in tried) > 8


def test_a_model_that_keeps_failing_is_left_alone(simulate):
    fits, _ = simulate(LINE_UP, 200, failing={"a"})
    assert len({fit.key.config for fit in fits if fit.status == "failed"}) in (3, 4)


def test_one_failed_configuration_does_not_end_a_search_on_many_workers(simulate):
    fits, ended = simulate([model("a", "trees", 1)], 60, workers=8, failing={("a", 2)})
    assert ended > 50
    assert sum(fit.status == "failed" for fit in fits) == 5


def test_a_sample_suits_the_configuration_that_runs_first(monkeypatch):
    monkeypatch.setattr(portfolio, "_learnt", lambda: {"huge": [("n", {"effort": 4})]})
    slow = replace(model("n", "networks", 1), cost=lambda p, size: p["effort"] * size.rows / 1000)
    models, table = [model("quick", "networks", 0.1), slow], task_for(np.zeros(100_000)).table
    rows = affordable_rows(table, models, "compact", Budget(100, None, 2))
    assert 0.9 * 12_500 <= rows <= 12_500  # 5 folds × 64% of the rows × 4 ms, in 160 s


def test_a_table_is_sampled_only_as_far_as_the_slower_family_needs():
    table = task_for(np.zeros(100_000)).table
    slow = replace(model("n", "networks", 1), cost=lambda _, size: size.rows / 1000)
    models = [model("a", "trees", 0.1), slow]
    rows = affordable_rows(table, models, "compact", Budget(100, None, 2))
    assert 0.9 * 25_000 <= rows <= 25_000  # 5 folds × 64% of the rows, in 80 s
    assert affordable_rows(table, models, "compact", Budget(1000, None, 2)) is None
    assert affordable_rows(table, models, "compact", Budget(None, 1, 2)) is None


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("5m", 300), ("1h30m", 5400), ("1.5 min", 90), (45, 45)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "soon", "-5m", "0s", "5ms", "1h30", "1,5m", "nan"])
def test_what_is_no_duration(text):
    with pytest.raises(InputError, match="90s, 5m"):
        parse_duration(text)
