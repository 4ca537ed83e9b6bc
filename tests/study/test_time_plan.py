"""The time plan against a simulated clock and workers."""

from collections import Counter

import pytest
from simulation import model, simulate

from tabduel import InputError
from tabduel.study.budget import parse_duration

LINE_UP = [model("a", "trees", 0.2), model("b", "trees", 1), model("n", "networks", 2)]


@pytest.mark.parametrize("workers", [1, 2, 16])
@pytest.mark.parametrize("slowdown", [0.5, 1, 3])
def test_families_get_equal_compute_and_the_budget_is_used(workers, slowdown):
    budget = 1000 / workers
    fits, ended, _ = simulate(LINE_UP, budget, workers, slowdown)
    used = Counter()
    for fit in fits:
        used[fit.family] += fit.fit_seconds
    assert 0.85 * budget < ended <= budget
    assert used["trees"] == pytest.approx(used["networks"], rel=0.15)
    assert {fit.key.model for fit in fits if fit.key.config == 0 and fit.status == "ok"} == set(
        "abn"
    )


def test_a_default_that_overruns_leaves_time_for_the_other_models():
    models = [model("endless", "trees", 1), model("z", "trees", 2)]
    fits, *_ = simulate(models, 50, slowdown={"endless": 100})
    endless = [fit for fit in fits if fit.key.candidate == ("endless", 0)]
    assert [fit.status for fit in endless] == ["truncated"] * 5
    assert sum(fit.fit_seconds for fit in endless) == pytest.approx(50)  # half of two workers' time


def test_a_default_that_cannot_fit_is_skipped_with_the_time_that_it_needs():
    fits, *_ = simulate([*LINE_UP, model("huge", "networks", 100)], 60)
    skipped = [fit for fit in fits if fit.key.model == "huge"]
    assert [fit.status for fit in skipped] == ["skipped"] * 5
    assert float(skipped[0].note.split()[4]) == pytest.approx(500, rel=0.1)


def test_a_family_always_gets_one_try_on_every_fold():
    fits, *_ = simulate([model("a", "trees", 0.2), model("huge", "networks", 100)], 60)
    tried = [fit for fit in fits if fit.key.candidate == ("huge", 0)]
    assert [fit.status for fit in tried] == ["truncated"] * 5
    assert min(fit.fit_seconds for fit in tried) > 8


def test_a_model_that_keeps_failing_is_left_alone():
    fits, *_ = simulate(LINE_UP, 200, failing={"a"})
    assert len({fit.key.config for fit in fits if fit.status == "failed"}) in (3, 4)


def test_one_failed_configuration_does_not_end_a_search_on_many_workers():
    fits, ended, _ = simulate([model("a", "trees", 1)], 60, workers=8, failing={("a", 2)})
    assert ended > 50
    assert sum(fit.status == "failed" for fit in fits) == 5


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("5m", 300), ("1h30m", 5400), ("1.5 min", 90), (45, 45)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "soon", "-5m", "0s", "5ms", "1h30", "1,5m", "nan"])
def test_what_is_no_duration(text):
    with pytest.raises(InputError, match="90s, 5m"):
        parse_duration(text)
