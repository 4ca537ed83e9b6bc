"""Planted faults are found, and clean tables raise no alarm, before any model is fitted."""

import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabduel.tables.loading import load_table
from tabduel.tables.options import TableOptions
from tabduel.tables.prepare import audited, prepare_task

ROWS = 600


def clean(seed=0, rows=ROWS, classify=True):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    y = 2 * x + rng.normal(size=rows)
    return pd.DataFrame(
        {
            "x": x,
            "gappy": np.where(rng.random(rows) < 0.9, np.nan, rng.random(rows)),
            "town": [f"town {each}" for each in rng.integers(60, size=rows)],
            "product_id": rng.integers(4, size=rows),
            "response_time": rng.random(rows),
            "birth_date": np.datetime64("1960-01-01") + rng.integers(9000, size=rows),
            "y": y > 0 if classify else y,
        }
    )


def findings(frame, **given):
    options = TableOptions(**given)
    return audited(load_table(frame, "y", options).table, options)[0].findings


def alarms(frame, **options):
    found = findings(frame, **options)
    return [(each.kind, *shlex.split(each.option)) for each in found if each.undermines]


@given(st.integers(0, 999), st.sampled_from([100, ROWS]), st.booleans())
def test_clean_tables_raise_no_alarm(seed, rows, classify):
    assert alarms(clean(seed, rows, classify)) == []


LEAKS = {
    "a copy": lambda y, rng: np.where(y, "gone", "here"),
    "a noisy copy": lambda y, rng: y ^ (rng.random(ROWS) < 0.02),
    "a threshold": lambda y, rng: y + rng.random(ROWS),
    "a band": lambda y, rng: np.where(y, 0, rng.choice([-2, 2], ROWS)) + rng.random(ROWS),
    "gaps": lambda y, rng: np.where(y, np.nan, rng.random(ROWS)),
    "gaps in text": lambda y, rng: [f"left as {rng.random()} was due" if e else None for e in y],
    "a copy that is often blank": lambda y, rng: np.where(rng.random(ROWS) < 0.5, y * 1.2, np.nan),
    "filled for some of one class": lambda y, rng: np.where(y & (rng.random(ROWS) < 0.3), 1, None),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_leaks_come_with_the_option_that_removes_them(kind):
    frame, name = clean(), "it's $(odd), isn't it"
    frame[name] = LEAKS[kind](frame["y"].to_numpy(), np.random.default_rng(1))
    assert alarms(frame) == [("leak", "--drop", name)]
    assert alarms(frame, drop=[name]) == []


def test_a_leak_of_a_skewed_quantity():
    frame = clean(classify=False)
    assert alarms(frame.assign(log=frame["y"], y=np.exp(3 * frame["y"]))) == [
        ("leak", "--drop", "log")
    ]


def test_a_leak_of_a_rare_class_in_a_long_table():
    rng = np.random.default_rng(0)
    y = np.arange(60_000) % 5000 == 0
    frame = pd.DataFrame({"x": rng.random(len(y)), "refund": y + rng.random(len(y)), "y": y})
    assert alarms(frame) == [("leak", "--drop", "refund")]


@pytest.mark.parametrize(
    ("name", "cells"),
    [("seen", pd.date_range("2020", periods=ROWS)), ("year", 2015 + np.arange(ROWS) % 6)],
)
def test_time_is_flagged_until_the_split_follows_it(name, cells):
    frame = clean().assign(**{name: cells})
    assert alarms(frame) == [("time", "--order-by", name)]
    assert alarms(frame, order_by=name) == []


def test_an_entity_is_known_by_its_name():
    frame = clean().assign(patient=np.arange(ROWS) % 100)
    assert alarms(frame) == [("group", "--group", "patient")]
    assert alarms(frame, group="patient") == []


def test_an_entity_is_known_by_its_hold_on_the_target():
    frame, farm = clean(classify=False), np.arange(ROWS) % 100
    effect = np.random.default_rng(1).normal(0, 6, 100)[farm]
    frame = frame.assign(farm=[f"f{each}" for each in farm], y=frame["y"] + effect)
    assert alarms(frame) == [("group", "--group", "farm")]


def test_copies_are_not_taken_for_a_leak_or_an_entity():
    assert alarms(pd.concat([clean(rows=100)] * 20)) == []


def test_a_leak_of_a_quantity_is_judged_on_its_filled_cells():
    frame = clean(classify=False)
    frame["gross"] = (1.2 * frame["y"]).mask(frame.index % 20 == 0)
    assert alarms(frame) == [("leak", "--drop", "gross")]


PAIRS = {
    "a difference": lambda y, noise: (100 * noise, 100 * noise + y),
    "a ratio": lambda y, noise: (np.exp(3 * noise), np.exp(3 * noise) * (y + 20)),
    "two dates": lambda y, noise: tuple(
        pd.Timestamp("2020") + pd.to_timedelta(300 * noise + days, "D") for days in (0, y)
    ),
}


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("kind", PAIRS)
def test_a_leak_that_two_columns_make(kind, classify):
    frame = clean(classify=False)
    frame["a"], frame["b"] = PAIRS[kind](frame["y"], np.random.default_rng(1).normal(size=ROWS))
    frame["y"] = frame["y"] > 0 if classify else frame["y"]
    assert alarms(frame)[0] == ("leak", "--drop", "a", "--drop", "b")


def test_a_leak_that_two_categories_make():
    frame, said = clean(), np.random.default_rng(1).random(ROWS) < 0.5
    frame = frame.assign(said=said, was_right=said == frame["y"])
    assert alarms(frame) == [("leak", "--drop", "said", "--drop", "was_right")]


@pytest.mark.parametrize(
    ("far", "kind", "rules"),
    [
        ([-9999] * 30, "sentinel", ["y=-9999"]),
        ([99] * 200, "sentinel", ["y=99"]),
        ([-9999, -8888] * 4, "sentinel", ["y=-8888", "y=-9999"]),
        ([-273.15] * 9, "sentinel", ["y=-273.15"]),
        ([123_456], "outlier", ["y>20"]),
        ([-5000, -7000], "outlier", ["y<-20"]),
    ],
)
def test_far_off_targets_come_with_the_option_that_removes_just_them(far, kind, rules):
    frame = clean(classify=False)
    frame.loc[: len(far) - 1, "y"] = far
    assert alarms(frame) == [(kind, "--missing", rule) for rule in rules]
    assert len(load_table(frame, "y", TableOptions(missing=rules)).cells) == ROWS - len(far)
    assert alarms(frame, missing=rules) == []


def test_a_code_among_a_few_ratings():
    frame = clean().assign(stars=np.resize([1, 2, 3, 4, 5, 99], ROWS))
    assert [each.option for each in findings(frame)] == ["--missing stars=99"]


@given(
    st.lists(
        st.sampled_from([0, 1, -9, 999, -9999, 1e-9, 3e15, np.nan]) | st.floats(-9, 9),
        min_size=2,
        max_size=80,
    )
)
def test_the_option_for_far_off_cells_blanks_some_but_never_all(cells):
    frame = pd.DataFrame({"x": cells, "y": np.arange(len(cells)) % 2})
    before = frame["x"].count()
    for finding in findings(frame):
        if finding.kind in ("sentinel", "outlier"):
            options = TableOptions(missing=shlex.split(finding.option)[1::2])
            assert 0 < load_table(frame, "y", options).table.features["x"].count() < before


def test_far_off_cells_are_notes_that_quote_no_row():
    frame = clean()
    frame.loc[:9, ["x", "response_time"]] = -999
    frame.loc[10, "x"] = 54_321
    found = {each.kind: each for each in findings(frame)}
    assert found["sentinel"].option == "--missing x=-999 --missing response_time=-999"
    assert found["outlier"].option == "--missing 'x>9'"
    assert "54" not in found["outlier"].message
    assert alarms(frame) == []


@given(st.integers(0, 999))
def test_a_long_tail_or_a_mass_of_zeros_is_not_far_off(seed):
    rng = np.random.default_rng(seed)
    fee = np.where(rng.random(ROWS) < 0.5, 0, rng.normal(1000, 10, ROWS))
    frame = pd.DataFrame({"size": rng.lognormal(size=ROWS), "fee": fee, "y": rng.permutation(fee)})
    assert findings(frame) == ()


def cases(rows, classify, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    y = frame["a"] + 2 * rng.normal(size=rows)
    return frame.assign(kind=rng.choice(list("pq"), rows), y=y > 0 if classify else y)


@pytest.mark.parametrize(("rows", "classify"), [(200, False), (200, True), (7000, False)])
def test_near_duplicates_stay_on_one_side(rows, classify):
    frame = pd.concat([cases(rows, classify)] * 3, ignore_index=True)
    frame[list("abcd")] += 1e-3 * np.random.default_rng(1).normal(size=(3 * rows, 4))
    task = prepare_task(frame, "y", TableOptions(), seed=0, max_rows=lambda _: None)
    assert [each.kind for each in task.table.findings] == ["near-duplicates"]
    assert np.mean(task.split.units == np.arange(3 * rows) % rows) > 0.99


@given(st.integers(0, 999), st.integers(1, 4), st.booleans())
def test_rows_that_are_close_by_chance_are_no_near_duplicates(seed, width, classify):
    frame = cases(ROWS, classify, seed).drop(columns=list("abcd")[width:])
    assert findings(frame) == ()


def test_close_rows_with_targets_of_their_own_are_no_near_duplicates():
    frame = pd.concat([cases(200, False)] * 3, ignore_index=True)
    frame[list("abcd")] += 1e-3 * np.random.default_rng(1).normal(size=(ROWS, 4))
    assert findings(frame.assign(y=cases(ROWS, False, seed=2)["y"])) == ()
