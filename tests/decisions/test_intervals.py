"""Conformal intervals, on errors whose law is known."""

import numpy as np
import pandas as pd
import pytest

from tabduel import InputError
from tabduel.decisions.intervals import HeldOut, Intervals
from tabduel.tables.schema import Role


def held_out(rows, noise, seed=0, units=None, forward=False):
    """The prediction is always 0, so only the columns can tell how large an error will be."""
    rng = np.random.default_rng(seed)
    frame = (
        pd.DataFrame(rng.random((rows, 15)))
        .add_prefix("x")
        .assign(
            kind=pd.Categorical(rng.choice(list("abcd"), rows)),
            day=pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 24_000, rows), "h"),
        )
    )
    frame.loc[::7, "x1"] = np.nan
    roles = dict.fromkeys(frame, Role.NUMERIC) | {"kind": Role.CATEGORICAL, "day": Role.DATETIME}
    units = np.arange(rows) if units is None else units
    blocks = np.arange(rows) * 5 // rows if forward else units % 6
    target = np.asarray(noise(frame) * rng.normal(size=rows))
    return HeldOut(frame, roles, target, np.zeros(rows), np.ones(rows), units, blocks, forward)


def hits(intervals, new, level=0.9):
    low, high = intervals.around(new.features, new.predicted, level).T
    return pd.Series((low <= new.target) & (new.target <= high))


@pytest.mark.parametrize(
    "noise",
    [
        lambda frame: 10**frame.x9,
        lambda frame: 1 + 3 * frame.kind.cat.codes,
        lambda frame: 1 + 9 * frame.day.dt.hour / 23,
    ],
    ids=["number", "level", "hour"],
)
def test_they_cover_every_quarter_when_the_noise_grows_tenfold(noise):
    intervals, new = Intervals.fit(held_out(3000, noise)), held_out(6000, noise, seed=1)
    assert hits(intervals, new).mean() == pytest.approx(0.9, abs=0.02)
    assert hits(intervals, new, 0.5).mean() == pytest.approx(0.5, abs=0.03)
    quarters = pd.qcut(noise(new.features).rank(method="first"), 4, labels=False)
    assert hits(intervals, new).groupby(quarters).mean().min() > 0.83


def test_a_groups_own_noise_is_not_taken_for_knowledge_of_new_groups():
    def grouped(seed):
        rng, units = np.random.default_rng(seed), np.arange(6000) // 40
        held = held_out(6000, lambda _: rng.lognormal(0, 1, 150)[units], seed, units)
        held.features[["x0", "x2"]] = rng.random((150, 2))[units]
        return held

    intervals = Intervals.fit(grouped(0))
    assert np.mean([hits(intervals, grouped(seed)).mean() for seed in (1, 2, 3)]) > 0.87


def test_in_time_order_they_allow_for_errors_that_have_grown():
    held = held_out(2000, lambda frame: 1 + frame.index / 1000, forward=True)
    assert hits(Intervals.fit(held), held_out(2000, lambda _: 3, seed=1)).mean() > 0.88


def test_few_rows_give_the_textbook_quantile_and_refuse_what_they_cannot_vouch_for():
    held = held_out(29, lambda _: 1)
    intervals = Intervals.fit(held)
    high = intervals.around(held.features, held.predicted, 0.9)[:, 1]
    np.testing.assert_allclose(high, np.sort(held.errors)[27 - 1])  # the ⌈0.9 × 30⌉th smallest
    with pytest.raises(InputError, match=r"0\.96 at most"):
        intervals.check(0.99)
    with pytest.raises(InputError, match=r"as 0\.9"):
        intervals.check(90)
