"""How a comparison spends its time, against a simulated clock and workers."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from fakes import task_for
from simulation import SPACE, TASK, model, simulate

from tabduel.metrics import METRICS
from tabduel.probes.view import AllRows
from tabduel.store.records import DECLINED, SHORTENED
from tabduel.study import portfolio
from tabduel.study.arm import Arm
from tabduel.study.budget import Budget
from tabduel.study.duel.plan import DuelPlan, Refits
from tabduel.study.sample_size import affordable_folds, affordable_rows

FAMILIES = {"a": "trees", "b": "trees", "c": "trees", "m": "networks", "n": "networks"}
ENTRIES = [(name, {"effort": effort}) for effort in (1, 0.7, 1.5) for name in FAMILIES]


def line_up(seconds):
    return [model(name, family, seconds) for name, family in FAMILIES.items()]


def duel(models, budget, refits=None, most_folds=25, entries=ENTRIES, **options):
    """Also the competing configurations' fits, on the folds in use."""
    planner = partial(DuelPlan, most_folds=most_folds, use_folds=lambda _: None, refits=refits)
    fits, ended, plan = simulate(models, budget, entries=entries, planner=planner, **options)
    by_trial = defaultdict(dict)
    for fit in fits:
        if fit.status in ("ok", "truncated") and fit.key.fold < plan.whole_folds:
            by_trial[fit.key.trial][fit.key.fold] = fit
    whole = [each for each in by_trial.values() if len(each) == plan.whole_folds]
    return fits, ended, [fit for each in whole for fit in each.values()]


@pytest.mark.parametrize("workers", [1, 2, 16])
@pytest.mark.parametrize("seed", range(9))
def test_compute_is_equal_the_budget_is_used_and_no_line_up_is_truncated(seed, workers):
    """Each model's true cost is up to four times its estimate, or a third of it."""
    rng = np.random.default_rng(seed)
    slowdown = dict(zip(FAMILIES, np.exp(rng.uniform(-1.1, 1.4, 5)), strict=True))
    seconds, folds = [(0.2, 5), (1.5, 5), (5, 3)][seed % 3]
    budget = min(110, 1000 * seconds / workers + 20)
    options = {"workers": workers, "slowdown": slowdown, "folds": folds}
    fits, ended, competing = duel(line_up(seconds), budget, **options)
    used = Counter()
    for fit in {fit.key: fit for fit in fits}.values():  # a retry replaces its fit
        used[fit.family] += fit.fit_seconds
    assert 0.7 * budget < ended <= budget
    assert min(used["trees"], used["networks"]) > 0.7 * max(used.values())
    # The end of the budget can cut the last configuration, which no contestant then uses.
    truncated = {fit.key.candidate for fit in competing if fit.status == "truncated"}
    assert len(truncated) <= (workers > 2)


def test_a_line_up_comes_first_then_folds_then_draws():
    fits, *_ = duel(line_up(1), 1500, most_folds=20, workers=1)
    first_repeat = next(n for n, fit in enumerate(fits) if fit.key.fold == 5)
    first_draw = next(n for n, fit in enumerate(fits) if fit.key.config == 3)
    before = Counter(fit.family for fit in fits[:first_repeat] if fit.key.fold == 0)
    assert before == {"trees": 7, "networks": 6}  # all that networks have
    assert {fit.key.model for fit in fits[:25]} == set(FAMILIES)
    assert max(fit.key.fold for fit in fits[:first_draw]) == 19


@pytest.mark.parametrize(("estimate", "slowdown"), [(20, 1), (1, 20)])
def test_a_model_too_slow_for_its_time_is_shortened_and_not_truncated(estimate, slowdown):
    models = [model("a", "trees", 1), model("n", "networks", estimate)]
    _, _, competing = duel(models, 60, slowdown={"n": slowdown}, entries=())
    networks = [fit for fit in competing if fit.key.candidate == ("n", 0)]
    assert [fit.status for fit in networks] == ["ok"] * len(networks)
    assert all(fit.note.startswith(SHORTENED) for fit in networks)
    assert len({fit.params["effort"] for fit in networks}) == 1


def test_a_shortened_pilot_that_proves_quick_is_done_again_at_full_length():
    models = [model("a", "trees", 1), model("n", "networks", 20)]
    _, _, competing = duel(models, 60, slowdown={"n": 0.1}, entries=())
    first = [fit for fit in competing if fit.key.candidate == ("n", 0)]
    assert {(fit.params["effort"], fit.note) for fit in first} == {(1.0, "")}


def test_a_family_always_gets_one_try_on_every_fold():
    models = [model("a", "trees", 0.2), model("n", "networks", 1000)]
    _, _, competing = duel(models, 60, entries=())
    assert [fit.status for fit in competing if fit.key.model == "n"] == ["truncated"] * 5


@pytest.mark.parametrize("workers", [2, 8])
@pytest.mark.parametrize("slowdown", [4, 10, 40])
def test_a_family_far_slower_than_its_estimate_still_has_a_result(workers, slowdown):
    models = [model("a", "trees", 1), model("n", "networks", 8)]
    _, _, competing = duel(models, 60, slowdown={"n": slowdown}, entries=(), workers=workers)
    assert {fit.family for fit in competing} == {"trees", "networks"}


@pytest.mark.parametrize("more", [5, 15, 600])
def test_an_extension_keeps_a_familys_only_result_and_that_it_was_shortened(more):
    models = [model("a", "trees", 0.2), model("n", "networks", 1000)]
    first, *_ = duel(models, 60, entries=())
    planner = partial(DuelPlan, most_folds=25, use_folds=lambda _: None)
    second, _, plan = simulate(models, more, planner=planner, earlier=first)
    assert ("n", 0) in {(each.model, each.config) for each in plan.line_ups["networks"].trials}
    assert all(fit.note.startswith(SHORTENED) for fit in second if fit.key.candidate == ("n", 0))


def test_a_default_that_cannot_fit_is_skipped_with_the_time_that_it_needs():
    fits, *_ = duel([*line_up(1), model("huge", "networks", 1000)], 110)
    (skipped,) = [fit for fit in fits if fit.key.model == "huge"]
    assert skipped.status == "skipped"
    assert "s of worker time" in skipped.note


def test_a_model_that_keeps_failing_costs_one_fit_a_configuration_and_is_left_alone():
    fits, _, competing = duel(line_up(1), 200, failing={"a"})
    assert sum(fit.status == "failed" for fit in fits) in (3, 4)
    assert {fit.key.model for fit in competing} == set("bcmn")


def test_refits_run_late_and_whole():
    arm = Arm(TASK, "", model("a", "trees", 6), SPACE, METRICS["rmse"], 0, AllRows())
    wanted = iter([[(arm.job(n, 4, SPACE.default), 6) for n in range(3)]])
    refits = Refits(1.5, lambda: next(wanted, []))
    fits, ended, _ = duel(line_up(4), 200, refits)
    places = [n for n, fit in enumerate(fits) if fit.key.view == "all-rows"]
    assert [fits[n].status for n in places] == ["ok"] * 3
    assert sum(fit.fit_seconds for fit in fits[: places[0]]) > 0.7 * 2 * 200
    assert ended <= 200


def test_a_refit_too_long_for_the_time_kept_back_starts_as_soon_as_it_can():
    arm = Arm(TASK, "", model("a", "trees", 16), SPACE, METRICS["rmse"], 0, AllRows())
    wanted = iter([[(arm.job(0, 4, SPACE.default), 16)]])
    models = [model("a", "trees", 8), *line_up(1)[1:]]
    fits, *_ = duel(models, 60, Refits(2, lambda: next(wanted, [])), folds=3)
    (place,) = [n for n, fit in enumerate(fits) if fit.key.view == "all-rows"]
    assert fits[place].status == "ok"
    assert place < len(fits) - 1


def test_a_familys_first_choice_is_shortened_rather_than_passed_over():
    models = [model("a", "trees", 1), model("m", "networks", 12), model("n", "networks", 1)]
    _, _, competing = duel(models, 60)
    first = [fit for fit in competing if fit.key.candidate == ("m", 0)]
    assert first
    assert all(fit.note.startswith(SHORTENED) and fit.params["effort"] >= 0.4 for fit in first)


def by_rows(name, family, per_thousand):
    return replace(
        model(name, family, 1), cost=lambda p, size: p["effort"] * per_thousand * size.rows / 1000
    )


def test_a_big_table_loses_folds_before_it_loses_rows(monkeypatch):
    monkeypatch.setattr(portfolio, "_learnt", lambda: {"huge": [("n", {"effort": 0.5})]})
    task, models = (
        task_for(np.zeros(100_000)),
        [by_rows("a", "trees", 0.1), by_rows("n", "networks", 2)],
    )

    def afforded(seconds):
        given = models, "compact", Budget(seconds, None, 2)
        return affordable_rows(task.table, *given), affordable_folds(task, *given)

    assert afforded(1000) == (None, 5)
    assert afforded(300) == (None, 3)  # 64 s a fold, in 65% of the time
    assert 0.9 * 33_900 <= afforded(100)[0] <= 33_900
    assert affordable_rows(task.table, models, "compact", Budget(None, 1, 2)) is None


def test_a_foundation_model_too_slow_for_its_share_declines_and_costs_the_duel_nothing():
    slow = model("f", "foundation", 30)
    fits, _, _ = duel([*line_up(1), slow], 120)
    (declined,) = [fit for fit in fits if fit.key.model == "f"]
    assert declined.note.startswith(DECLINED)
    assert len(fits) - 1 == pytest.approx(len(duel(line_up(1), 120)[0]), rel=0.05)
    assert any(fit.key.model == "f" for fit in duel([*line_up(1), slow], 1200)[2])


def test_a_foundation_model_never_shrinks_the_sample():
    table, budget = task_for(np.arange(40_000.0)).table, Budget(60, None, 2)
    slow = model("f", "foundation", 1e6)
    assert affordable_rows(table, [*line_up(1), slow], "compact", budget) is None
