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
        ["{} kg", "{}kg", "{} KG", "{} kgs."],
        ["{}°C", "{} °C"],
        ["{} km/h"],
        ["{} m2", "{} m²"],
        ["{} sq ft", "{} sqft", "{} Sq.Ft."],
        ["{} year", "{} Years"],
        ["${}/mo"],
        ["{}k", "{}K"],
        ["{} lb", "{} LBS"],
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
    "patterns",
    [
        ["{} kg", "{} lb"],
        ["{} mWh", "{} MWh"],
        ["{} Gb", "{} GB"],
        ["{} m", "{} ms"],
        ["{} Lac", "{} Lac", "{}"],
        ["{} months", "{} months", "1 year"],
    ],
)
def test_mixed_units_are_named_and_never_pooled(patterns):
    table = load(written(*patterns))
    assert table.schema.roles.get("x") != "numeric"
    assert [finding.kind for finding in table.findings] == ["mixed"]


def test_new_rows_must_keep_the_unit():
    table = load(written("{} kg"))
    new = read_new(table, "5 KG", "0", "7 lb")
    assert new.features.x.tolist() == pytest.approx([5, 0, np.nan], nan_ok=True)
    assert "not numbers in kg" in new.findings[0].message
    for cell in ("7 lb", "7", 57.125):
        with pytest.raises(InputError, match="held numbers in kg"):
            read_new(table, cell)


def test_a_doubtful_mark_before_a_unit_is_refused():
    with pytest.raises(InputError, match="decimal mark or a thousands"):
        load([f"1,{each} kg" for each in range(200, 260)])


def test_labels_and_codes_keep_their_suffix():
    doses = ["10 mg", "2.5 mg", "5 mg", "none"]
    table = load(["2A", "3A", "2A", "2"] * 15, doses * 15)
    assert table.schema.classes == tuple(doses)
    assert set(table.features.x) == {"2", "2A", "3A"}
