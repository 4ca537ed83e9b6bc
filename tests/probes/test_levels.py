from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fakes import churn, five_folds

from tabduel.models.encoding import GAUSSIAN, Encoder
from tabduel.probes.design import design, rank_columns
from tabduel.probes.levels import Rotation, Setup, Smoothing
from tabduel.probes.view import FoldData, Part
from tabduel.tables.loading import load_table
from tabduel.tables.options import TableOptions
from tabduel.tables.schema import Role
from tabduel.tables.table import Task


@pytest.fixture(scope="module")
def task():
    """Three classes, a category and gaps."""
    frame = churn(300)
    frame = frame.assign(churn=frame.churn.mask(frame.age > 52, "gone"))
    return Task("t", load_table(frame, "churn", TableOptions()).table, five_folds(300))


SETUP = Setup([["age", "plan", "spend"]] * 5, seed=0, most_rows=None, likeliest_label=False)


def test_the_ranking_finds_the_strongest_column(task):
    assert rank_columns(task, 0, seed=0, jobs=1)[0] == "age"


def test_no_level_lets_test_rows_shape_the_others_or_changes_held_out_labels(task):
    data = FoldData.of(task, task.split.folds[0])
    spoilt = replace(data, test=Part(data.test.features.assign(age=1e9), data.test.target))
    probes = design(task.table.schema, SETUP)
    assert (
        probes.pop("rotation_after_removal") == "it needs three numeric columns and the table has 2"
    )
    for view in (view for levels in probes.values() for view in levels.values()):
        clean, changed = view.apply(data, 0), view.apply(spoilt, 0)
        assert clean.train.features.equals(changed.train.features)
        assert list(clean.test.features) == list(clean.roles)
        np.testing.assert_array_equal(clean.train.target, changed.train.target)
        np.testing.assert_array_equal(clean.validation.target, data.validation.target)
        np.testing.assert_array_equal(clean.test.target, data.test.target)


def test_rotation_leaves_categories_alone_and_draws_afresh_in_each_fold(task):
    data, (plain, rotated) = (
        FoldData.of(task, task.split.folds[0]),
        design(task.table.schema, SETUP)["rotation"].values(),
    )
    before, one, other = (
        view.apply(data, n).train.features for view, n in ((plain, 0), (rotated, 0), (rotated, 1))
    )
    assert one.plan.equals(data.train.features.plan)
    np.testing.assert_allclose(np.hypot(one.age, one.spend), np.hypot(before.age, before.spend))
    assert not np.allclose(one.age, other.age)


@pytest.mark.parametrize("likeliest", [False, True])
def test_labels_at_no_smoothing_and_at_endless_smoothing(task, likeliest):
    data, setup = FoldData.of(task, task.split.folds[0]), replace(SETUP, likeliest_label=likeliest)
    np.testing.assert_array_equal(
        Smoothing(setup, 0).apply(data, 0).train.target, data.train.target
    )
    shares = np.bincount(data.train.target) / 180
    flat = np.bincount(Smoothing(setup, 1e6).apply(data, 0).train.target, minlength=3) / 180
    np.testing.assert_allclose(flat, shares == shares.max() if likeliest else shares, atol=0.08)


def test_rotation_keeps_a_networks_scaling_of_dates_and_does_not_scale_numbers_again():
    frame = pd.DataFrame({"x": np.linspace(0, 9, 99), "when": pd.date_range("2024", periods=99)})
    roles = {"x": Role.NUMERIC, "when": Role.DATETIME}
    own, rotated = (
        Encoder.fit(frame, roles, encoding).transform(frame).numeric
        for encoding in (GAUSSIAN, Rotation(SETUP, 0, True).encoding(GAUSSIAN))
    )
    np.testing.assert_allclose(rotated[:, 0], frame.x, rtol=1e-6)
    np.testing.assert_array_equal(rotated[:, 1:], own[:, 1:])
