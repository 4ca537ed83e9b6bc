"""Values keep their identity: spellings stay apart unless the table shows a slip."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabduel import InputError
from tabduel.tables.loading import load_table, with_test_rows
from tabduel.tables.new_rows import read_new_rows
from tabduel.tables.options import ReadOptions, TableOptions
from tabduel.tables.parsing.cells import MISSING, tidy
from tabduel.tables.parsing.levels import infer_levels
from tabduel.tables.prepare import prepare_task


def load(cells, **options):
    """The cells as a feature and as the target."""
    return load_table(pd.DataFrame({"x": cells, "y": cells}), "y", TableOptions(**options)).table


def merges(table):
    return [each.column for each in table.findings if "merged" in each.message]


@pytest.mark.parametrize(
    "levels",
    [
        ["a", "A", "b", "B"],
        ["AA", "Aa", "aa"],
        [" a", " A"],
        ["0389", "389", "4019", "V5861"],
        ["0389", "389", "4019"],
        ["3.1", "3.10", "beta"],
        ["250", "250.0", "V58"],
        ["NA", "EMEA", "APAC"],
        ["Na", "K", "Cl"],
        [f"{code:02d}01" for code in range(1, 13)],
        [str(10**18 + code) for code in range(12)],
        [str(10**30 + code) for code in range(12)],
        [2**60 + code for code in range(12)],
    ],
    ids=lambda levels: str(levels[0]),
)
def test_distinct_values_stay_distinct_in_features_and_target(levels):
    table = load(levels * 10)
    expected = [str(level).strip() for level in levels]
    assert table.features.x[: len(levels)].tolist() == expected
    assert [str(table.schema.classes[at]) for at in table.target[: len(levels)]] == expected
    assert not merges(table)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["Yes", "yes ", "NO"] * 10, {"Yes", "NO"}),
        (["Yes", "Yes", "yes", "no"] * 10, {"Yes", "no"}),
        (["red", "red ", "blue"] * 10, {"red", "blue"}),
        (["Paris", "Rome"] * 20 + ["PARIS", "rome."], {"Paris", "Rome"}),
    ],
)
def test_slips_are_merged_and_reported(cells, levels):
    table = load(cells)
    assert set(table.features.x) == set(table.schema.classes) == levels
    assert merges(table) == ["y", "x"]


def test_whole_numbers_are_one_class_however_they_were_saved():
    assert load(["1", "1", "1.0", "0", "0", "0.0"] * 9).schema.classes == (0, 1)


def test_a_rare_spelling_stays_where_case_is_seen_to_matter():
    assert load(["AA"] * 81 + ["Aa"] * 18 + ["aa"]).schema.classes == ("AA", "Aa", "aa")


def test_declared_levels_are_never_merged():
    cells = ["Yes", "no"] * 30 + ["yes", "no ", "NA", "?", "3.1", "3.10"]
    for table in (load(pd.Categorical(cells)), load(cells, categorical="x,y")):
        assert set(table.features.x) == set(table.schema.classes) == set(cells)


@given(st.lists(st.text("aAbB01. ", max_size=4), min_size=2, unique_by=tidy))
def test_equally_common_spellings_stay_distinct(spellings):
    spellings = [tidy(each) for each in spellings if tidy(each)] + ["other"]
    levels = infer_levels(pd.Series(spellings * 6))
    assert levels.values.tolist() == spellings * 6


@given(st.lists(st.text(max_size=4).filter(tidy), min_size=1))
def test_any_declared_levels_stay_distinct_and_are_found_again(cells):
    levels = infer_levels(pd.Series(cells, dtype="category"))
    assert levels.values.nunique() == len(set(cells))
    assert levels.format.parse_cells(cells).tolist() == levels.values.tolist()


@pytest.mark.parametrize("marker", sorted(MISSING))
def test_missing_values_beside_words_stay_missing(marker):
    assert infer_levels(pd.Series(["red", "blue", marker.upper()])).values.count() == 2


def test_namibia_does_not_join_the_blanks():
    frame = pd.DataFrame({"country": ["NA", "ZA", "BW", None, ""] * 4, "x": 1.5})
    assert load_table(frame, None, TableOptions()).table.features.country.isna().sum() == 8


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("area", ["94110", "10001"] * 200 + ["02134"] * 2 + ["10001"] * 900, "categorical"),
        ("month", [f"{month:02d}" for month in range(1, 13)] * 5, "numeric"),
        ("size", [str(size) for size in range(1, 30)] * 5 + ["05"], "numeric"),
        ("paid", [f"{cents * 731:09d}" for cents in range(60)], "numeric"),
        ("share", ["0.5", "0.25", "0"] * 20, "numeric"),
    ],
)
def test_zeros_in_front_make_codes_but_not_of_padded_quantities(name, cells, role):
    table = load_table(pd.DataFrame({name: cells}), None, TableOptions()).table
    assert table.schema.roles == {name: role}


def test_numbers_that_would_run_together_are_refused_as_quantities():
    with pytest.raises(InputError, match="too many digits"):
        load([2**60, 2**60 + 1] * 20, numeric="x")


@pytest.mark.parametrize(
    ("training", "new", "levels"),
    [
        ([1, 2], [1.0, "1", "1.0", " 2 ", True], ["1", "1", "1", "2", "1"]),
        ([True, False], ["True", "FALSE", 1], ["True", "False", "True"]),
        (["1", "1.0", "True"], [1, "1.0", True, "1.00"], ["1", "1.0", "True", "1.00"]),
        (["ab", "AB", "Cd"], ["AB", " ab", "Ab", "CD "], ["AB", "ab", "Ab", "Cd"]),
        (["02134", "94110"], [2134, "002134"], ["02134", "002134"]),
        (["0389", "42", "3.1"], ["389", "042", "3.10"], ["389", "042", "3.10"]),
        (np.float32([0.1, 0.7]), [0.1, "0.7"], ["0.1", "0.7"]),
    ],
)
def test_a_new_cell_finds_its_level_only_where_that_is_unambiguous(training, new, levels):
    schema = load(pd.Categorical(np.tile(training, 10))).schema
    found = read_new_rows(pd.DataFrame({"x": new}), schema, ReadOptions()).features.x
    assert found.tolist() == levels


def test_test_labels_may_end_in_a_dot():
    test = pd.DataFrame({"x": ["a", "b"], "y": [" >50K.", " <=50K."]})
    table = with_test_rows(load([" <=50K", " >50K"] * 10), test, TableOptions())
    assert table.target[-2:].tolist() == [1, 0]


def test_groups_keep_their_identity_and_merges_are_reported():
    sites = ["a", "A", "07", "7", "NA", "EU"] * 10 + ["EU "]
    frame = pd.DataFrame({"site": sites, "x": np.sin(range(61)), "y": np.cos(range(61))})
    task = prepare_task(frame, "y", TableOptions(group="site"), seed=0, max_rows=lambda _: None)
    assert sorted(np.bincount(task.split.units)) == [10] * 5 + [11]
    assert merges(task.table) == ["site"]
