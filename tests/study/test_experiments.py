"""The audit's quick fits find planted traps, and quote what the planted noise implies."""

import json

import numpy as np
import pandas as pd
import pytest

from tabduel.metrics import choose_metric
from tabduel.store import snapshot
from tabduel.study.audit.findings import with_experiments
from tabduel.tables.options import TableOptions
from tabduel.tables.prepare import prepare_task

ROWS = 1000
POSITION = np.arange(ROWS) / ROWS


def plain(seed=0, rows=ROWS):
    """Four columns of equal worth, and noise of 1."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    return frame.assign(y=0.5 * frame.sum(axis=1) + rng.normal(size=rows))


def moved(by, **columns):
    frame = plain()
    return frame.assign(y=frame["y"] + by, **columns)


def audit(frame, metric=None, seconds=None, **given):
    options = TableOptions(**given)
    task = prepare_task(frame, "y", options, seed=0, max_rows=lambda _: None)
    scoring = choose_metric(metric, bool(task.table.schema.classes))
    measured = with_experiments(task, options, scoring, seconds)
    assert snapshot.task_digest(measured) == snapshot.task_digest(task)
    return measured


def found(frame, **given):
    return {each.kind: each for each in audit(frame, **given).table.findings}


def scores(finding):
    return pytest.approx((finding.consequence.as_run, finding.consequence.otherwise), rel=0.25)


def sites(spell=float):
    rng = np.random.default_rng(1)
    site = rng.integers(80, size=ROWS)
    codes = rng.permutation(80) * 1.5
    return moved(3 * rng.normal(size=80)[site], q=[*map(spell, codes[site])])


def test_a_plain_table_has_no_finding():
    assert found(plain()) == {}


@pytest.mark.parametrize("spell", [float, "place {}".format])
def test_an_entity_of_any_name_or_type(spell):
    ((kind, finding),) = found(sites(spell)).items()
    assert (kind, finding.option, finding.undermines) == ("group", "--group q", True)
    assert finding.consequence.beside_headline
    assert finding.consequence.as_run < finding.consequence.otherwise / 2
    assert 3 < finding.consequence.otherwise < 4.5  # the sites' spread, up to √2 times over
    assert "group" not in found(sites(spell), group="q")


def test_a_quantity_with_repeated_values_is_no_entity():
    age = np.random.default_rng(1).integers(18, 80, ROWS)
    assert set(found(moved(3 * np.sin(age / 5), q=age))) == {"dominant"}


def test_suspects_that_cost_nothing_are_only_notes():
    frame = moved(0, patient=np.arange(ROWS) % 100, seen=pd.date_range("2020", periods=ROWS))
    findings = found(frame)
    assert {kind: each.undermines for kind, each in findings.items()} == {
        "group": False,
        "time": False,
    }
    assert scores(findings["time"]) == (1.1, 1.1)


def test_drift_in_the_order_of_the_file():
    frame = moved(3 * (POSITION >= 0.8))
    finding = found(frame)["drift"]
    assert (finding.option, finding.consequence.label) == ("--order-by file-order", "on later rows")
    assert scores(finding) == (np.hypot(1, 1.2), np.hypot(1, 3))
    assert "drift" not in found(frame, order_by="file-order")


def test_drift_is_put_down_to_the_time_column_that_shows_it():
    dates = pd.date_range("2020", periods=ROWS)
    frame = moved(
        3 * (POSITION >= 0.8), other=np.random.default_rng(1).permutation(dates), at=dates
    )
    finding = found(frame.sample(frac=1, random_state=0), metric="mae")["drift"]
    assert (finding.option, finding.consequence.metric) == ("--order-by at", "mae")
    assert scores(finding) == (0.9, 3)


@pytest.mark.parametrize("by", ["y", "a", "class"])
def test_a_sorted_file_is_no_drift(by):
    frame = moved(3 * plain()["a"])
    if by == "class":
        frame, by = frame.assign(y=frame["y"] > 0), "y"
    assert "drift" not in found(frame.sort_values(by, kind="stable"))


def test_a_dominant_column_comes_with_the_score_without_it():
    finding = found(moved(2 * plain()["a"]))["dominant"]
    assert (finding.option, finding.undermines) == ("--drop a", False)
    assert scores(finding) == (1.1, np.hypot(1, 2.5))


def test_a_leak_comes_with_the_score_without_it():
    findings = found(moved(0, gross=1.2 * plain()["y"]))
    assert set(findings) == {"leak"}
    assert findings["leak"].consequence.otherwise == pytest.approx(1.1, rel=0.15)


def test_an_outlier_counts_in_full_and_hides_nothing_else():
    frame = sites()
    frame.loc[7, "y"] = 1e6
    findings = found(frame)
    assert findings["outlier"].consequence.as_run == pytest.approx(1e6 / ROWS**0.5, rel=0.1)
    assert findings["outlier"].consequence.otherwise < 2.5
    assert findings["group"].undermines


def test_near_duplicates_show_what_splitting_them_would_promise():
    frame = pd.concat([plain(rows=250)] * 4, ignore_index=True)
    frame[list("abcd")] += 1e-3 * plain(1)[list("abcd")]
    consequence = found(frame)["near-duplicates"].consequence
    assert consequence.otherwise < 0.6 < 1 < consequence.as_run


def test_a_short_budget_keeps_the_suspicions_and_says_what_was_not_measured():
    findings = found(moved(0, seen=pd.date_range("2020", periods=ROWS)), seconds=1)
    assert (findings["time"].undermines, findings["time"].consequence) == (True, None)
    assert "later rows" in findings["unchecked"].message


def test_findings_are_reproducible_and_survive_storage():
    task = audit(sites()[:400])
    description, arrays = snapshot.pack_task(task)
    stored = snapshot.unpack_task("", json.loads(description), arrays, task.table.features)
    assert stored.table.findings == audit(sites()[:400]).table.findings
    assert stored.table.findings[0].consequence.label == "on new values of 'q'"


@pytest.mark.parametrize("metric", ["auc", "accuracy"])
@pytest.mark.parametrize("split", [{}, {"group": "user"}, {"order_by": "seen"}, {"test": True}])
def test_an_awkward_table_is_measured_under_any_split(split, metric):
    rng, frame = np.random.default_rng(0), plain(rows=240)
    frame["y"] = np.where(frame.index == 239, "rare", np.where(frame["y"] > 0, "up", "down"))
    frame = frame.assign(
        user=[f"u{row % 40}" if row % 7 else None for row in frame.index],
        seen=pd.Series(pd.date_range("2020", periods=240)).mask(frame.index % 9 == 0),
        note=[f"a note of some {word} words" for word in rng.integers(999, size=240)],
        outcome=frame["y"].str.upper(),
    )
    given = {"test": frame[:60].assign(a=0.0)} if "test" in split else split
    leak = found(frame, metric=metric, **given)["leak"].consequence
    assert leak.otherwise < leak.as_run
