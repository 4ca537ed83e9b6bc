"""Planted faults are found, and clean tables raise no alarm."""

import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tabduel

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


def alarms(frame, **options):
    findings = tabduel.inspect(frame, "y", **options).findings
    return [(each.kind, *shlex.split(each.option)) for each in findings if each.undermines]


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
