"""A column with a unit in each cell reads as the clean column does, or says why not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabduel import InputError
from tabduel.tables.loading import load_table
from tabduel.tables.new_rows import read_new_rows
from tabduel.tables.options import ReadOptions, TableOptions

VALUES = np.random.default_rng(0).uniform(1, 900, 60).round(1)


def written(*patterns):
    return [patterns[row % len(patterns)].format(value) for row, value in enumerate(VALUES)]


def load(cells, y=VALUES, **options):
    return load_table(pd.DataFrame({"x": cells, "y": y}), "y", TableOptions(**options)).table


def read_new(table, *cells):
    return read_new_rows(pd.DataFrame({"x": cells}), table.schema, ReadOptions())


@pytest.mark.parametrize(
    "patterns",
    [
        ["{} kg", "{}kg", "{} KG", "{} kgs.", "{}"],
        ["{}°C", "{} °C"],
        ["{} km/h"],
        ["{} m2", "{} m²"],
        ["{} sq ft", "{} sqft", "{} Sq.Ft."],
        ["{} year", "{} Years"],
        ["${}/mo"],
        ["{}k", "{}K"],
    ],
)
def test_features_and_target_equal_the_clean_ones(patterns):
    table = load(written(*patterns), written(*patterns))
    assert table.features.x.tolist() == table.target.tolist() == VALUES.tolist()
    assert not table.findings


@given(st.lists(st.floats(-1e30, 1e30), min_size=2, max_size=9, unique=True))
def test_any_number_survives_its_unit_and_an_exponent_is_none(values):
    for pattern in ("{!r} eV", "{:.17e}"):
        table = load([pattern.format(value) for value in values], range(len(values)), numeric="x")
        assert table.features.x.tolist() == values


@pytest.mark.parametrize(
    "patterns", [["{} kg", "{} lb"], ["{} mW", "{} MW"], ["{} m", "{} ms"], ["{}k", "{}k", "{}"]]
)
def test_mixed_units_are_named_and_never_pooled(patterns):
    table = load(written(*patterns))
    assert table.schema.roles.get("x") != "numeric"
    assert not table.schema.units
    assert [finding.kind for finding in table.findings] == ["mixed"]


def test_new_rows_may_leave_the_unit_out_but_not_change_it():
    table = load(written("{} kg"))
    new = read_new(table, "5 kg", "6", "7 lb")
    assert new.features.x.tolist() == pytest.approx([5, 6, np.nan], nan_ok=True)
    assert [finding.kind for finding in new.findings] == ["unreadable"]
    with pytest.raises(InputError, match="7 lb"):
        read_new(table, "7 lb", "8 lb", "9 lb")
    with pytest.raises(InputError, match="800"):
        read_new(load(written("{}k")), 800, 900, 950)


def test_a_doubtful_mark_before_a_unit_is_refused():
    with pytest.raises(InputError, match="--decimal"):
        load([f"1,{each} kg" for each in range(200, 260)])


def test_labels_keep_their_unit():
    assert load(VALUES, ["2WD", "4WD"] * 30).schema.classes == ("2WD", "4WD")
