"""Folds keep apart what must be kept apart."""

import os
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabduel import InputError
from tabduel.tables.options import TableOptions
from tabduel.tables.prepare import prepare_task


def table(counts=(100, 100), seed=0, **columns):
    y = np.repeat(range(len(counts)), counts)
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"x": rng.random(len(y)), "y": rng.permutation(y), **columns})


def prepare(frame, limit=None, seed=0, **options):
    return prepare_task(frame, "y", TableOptions(**options), seed=seed, max_rows=lambda _: limit)


def parts(fold):
    return fold.train, fold.validation, fold.test


def assert_apart(task, keys):
    for fold in task.split.folds:
        for one, other in combinations(parts(fold), 2):
            assert set(np.asarray(keys)[one]).isdisjoint(np.asarray(keys)[other])


@given(st.lists(st.integers(1, 60), max_size=3), st.integers(0, 99))
def test_random_folds_are_stratified_partitions(rare, seed):
    counts = [40, 10, *rare]
    task, rows = prepare(table(counts), seed=seed), list(range(sum(counts)))
    folds, y = task.split.folds, task.table.target
    assert len(folds) == 5 * task.split.repeats == 15
    assert sorted(np.concatenate([fold.test for fold in folds[5:10]])) == rows
    for fold in folds:
        assert sorted(np.concatenate(parts(fold))) == rows
        assert abs(len(fold.validation) - 0.16 * len(rows)) < 1
        tested = np.bincount(y[fold.test], minlength=len(counts))
        assert (abs(tested - np.divide(counts, 5)) < 1).all()
        assert set(y[fold.validation]) <= set(y[fold.train])


@pytest.mark.parametrize(("rows", "repeats"), [(498, 3), (500, 2), (2000, 1)])
def test_small_tables_are_split_again(rows, repeats):
    folds = prepare(table([rows // 2] * 2)).split.folds
    assert len({tuple(fold.test) for fold in folds}) == 5 * repeats


def test_the_seed_alone_decides_the_folds(tmp_path):
    path = tmp_path / "t.csv"
    table(g=[f"g{row % 40}" for row in range(200)]).to_csv(path, index=False)
    script = (
        "import sys; from tabduel.tables.prepare import TableOptions, prepare_task\n"
        "options = TableOptions(group='g')\n"
        "task = prepare_task(sys.argv[1], 'y', options, seed=1, max_rows=lambda _: 150)\n"
        "print(task.split.folds[0].train.tolist())"
    )
    elsewhere = subprocess.check_output(
        [sys.executable, "-c", script, path], env={**os.environ, "PYTHONHASHSEED": "7"}, text=True
    )
    same, other = (prepare(path, 150, seed, group="g").split.folds[0].train for seed in (1, 2))
    assert elsewhere.strip() == str(same.tolist()) != str(other.tolist())


@given(st.integers(5, 60), st.sampled_from([None, 100]))
def test_groups_stay_whole(count, limit):
    groups = np.arange(200) % count
    spelt = [f"G{each} " if row % 2 else f"g{each}" for row, each in enumerate(groups)]
    task = prepare(table(g=spelt), limit, group="g")
    assert_apart(task, groups)
    used = np.concatenate(parts(task.split.folds[0]))
    assert np.isin(groups, groups[used]).sum() == len(used)
    assert (
        len(set(zip(task.split.units, groups, strict=True))) == len(set(task.split.units)) == count
    )
    assert "g" not in task.table.features


@given(st.integers(4, 200), st.sampled_from([None, 150]))
def test_time_runs_forward_in_outer_and_inner_splits(count, limit):
    days = np.random.default_rng(1).permutation(400) % count
    spelt = (pd.Timestamp("2023-12-13") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y")
    folds = prepare(table((200, 200), day=spelt), limit, order_by="day").split.folds
    assert len(folds) == min(5, count - 2)
    for train, validation, test in map(parts, folds):
        assert days[train].max() < days[validation].min()
        assert days[validation].max() < days[test].min()
    tested = np.concatenate([fold.test for fold in folds])
    assert len(set(tested)) == len(tested)


def test_a_dropped_counter_still_orders_and_undated_rows_are_left_out():
    task = prepare(table(id=[None, *range(199, 0, -1)]), order_by="id")
    last = task.split.folds[-1]
    assert "id" not in task.table.features
    assert (last.test.min(), last.train.max()) == (1, 199)
    assert "rows with no 'id' (1)" in task.split.description


def test_a_sample_keeps_rare_classes():
    task = prepare(table((3000, 1000, 6)), limit=400)
    counts = np.bincount(task.table.target[np.concatenate(parts(task.split.folds[0]))])
    np.testing.assert_allclose(counts, [295.5, 98.5, 6], atol=1)
    assert len(task.table.features) == 4006
    assert "400 of the 4,006" in task.split.description


@pytest.mark.parametrize("option", [{}, {"group": "id"}, {"order_by": "id"}])
def test_copies_never_straddle_a_split(option):
    frame = pd.concat([table(), table()[:80], table()[:5]] + [table()[:1]] * 25)
    assert_apart(prepare(frame.assign(id=range(len(frame))), **option), frame["x"])


def test_copies_are_one_unit_even_beside_a_common_row():
    blanks = table((30, 30)).assign(x=0.0)
    units = prepare(pd.concat([table((400, 400)), table((400, 400))[:20], blanks])).split.units
    assert len(set(units)) == 800 + 60


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("one_hot", [False, True])
def test_natural_repeats_are_split_like_other_rows(noisy, one_hot):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(4, size=(1000, 3)), columns=list("abc"))
    y = frame["a"] + frame["b"] + noisy * rng.normal(size=1000) > 3
    frame = pd.get_dummies(frame.astype("category")) if one_hot else frame
    assert len(set(prepare(frame.assign(y=y)).split.units)) == 1000


def test_given_test_rows():
    train = table(kind=["a", "b"] * 100)
    test = pd.concat([table((20, 20), seed=1, kind="NEW"), train[:3]])[["y", "kind", "x"]]
    task = prepare(train, test=test.assign(y=test["y"].map("{}.0".format)))
    folds = task.split.folds
    assert task.split.fixed_test
    assert task.table.target[200:].tolist() == test["y"].tolist()
    assert task.table.features["kind"][199:201].tolist() == ["b", "NEW"]
    assert sorted(np.concatenate([fold.validation for fold in folds])) == list(range(3, 200))
    assert all(fold.test.tolist() == list(range(200, 243)) for fold in folds)
    assert_apart(task, task.table.features["x"])
    sampled = prepare(train, limit=50, test=test).split.folds[0]
    assert [len(part) for part in parts(sampled)] == [40, 10, 43]


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (table(), "in the test table too"),
        (table(seed=1).drop(columns="y"), "lacks the target"),
        (table(seed=1).drop(columns="x"), "test table.*'x'"),
        (table(seed=1, y="maybe"), "'maybe'"),
    ],
)
def test_unusable_test_rows(test, cause):
    with pytest.raises(InputError, match=cause):
        prepare(table(), test=test)


@pytest.mark.parametrize(
    "times",
    [
        np.linspace(20_000, 90_000, 60).astype(int),
        np.linspace(20_000, 90_000, 60).astype(int).astype(str),
        [f"{number:06d}" for number in range(59_970, 60_030)],
        [str(10**19 + number) for number in range(60)],
        [f"Q{1 + number % 4} {2000 + number // 4}" for number in range(60)],
        pd.date_range("2023-10-29 00:00", periods=60, freq="5min", tz="Europe/London"),
        *[pd.period_range("1990-01-01", periods=60, freq=each) for each in "YQMWDh"],
    ],
    ids=lambda times: str(times[0]),
)
def test_ids_and_periods_of_any_length_order_every_row(times):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"order_no": times, "x": rng.normal(size=60), "y": np.arange(60) + 0.5})
    options = TableOptions(order_by="order_no")
    task = prepare_task(
        frame.sample(60, random_state=0), "y", options, seed=0, max_rows=lambda _: None
    )
    for fold in task.split.folds:
        train, validation, test = (task.table.target[rows] for rows in vars(fold).values())
        assert train.max() < validation.min() <= validation.max() < test.min()
    assert len(task.split.learnable()) == 60


def test_file_order_needs_no_column_but_yields_to_one_of_that_name():
    for fold in prepare(table(), order_by="file-order").split.folds:
        assert np.concatenate(parts(fold)).tolist() == list(range(fold.test.max() + 1))
    backwards = table(**{"file-order": -np.arange(200.0)})
    fold = prepare(backwards, order_by="file-order").split.folds[-1]
    assert fold.test.max() < fold.train.min()
