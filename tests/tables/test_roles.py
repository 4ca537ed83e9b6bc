"""What columns and targets are taken for."""

import io
import json
import uuid

import numpy as np
import pandas as pd
import pytest
from pandas.util import hash_pandas_object

from tabduel import InputError
from tabduel.tables.loading import load_table
from tabduel.tables.options import TableOptions
from tabduel.tables.prepare import prepare_task
from tabduel.tables.schema import Schema

ROWS = 120
RNG = np.random.default_rng(0)
COUNT = np.arange(ROWS)
DECIMALS = RNG.normal(50, 9, ROWS).round(3)
UNIQUE = RNG.choice(900_000, ROWS, replace=False) + 100_000


def cycle(*cells):
    return [cells[row % len(cells)] for row in range(ROWS)]


def load(columns, **options):
    frame = pd.DataFrame({**columns, "other": DECIMALS[::-1], "y": columns.get("y", cycle(0, 1))})
    return load_table(frame, "y", TableOptions(**options)).table


COLUMNS = [
    ("charge", [" ", *map(str, DECIMALS[1:])], "numeric"),
    ("charge", ["about 5", *map(str, DECIMALS[1:])], "numeric"),
    ("rating", cycle("1", "2", "-", "3"), "numeric"),
    ("price", UNIQUE, "numeric"),
    ("price", np.sort(UNIQUE), "numeric"),
    ("price_index", UNIQUE, "numeric"),
    ("amount_paid", UNIQUE, "numeric"),
    ("reynolds_number", UNIQUE, "numeric"),
    ("northing", 4_500_000 + UNIQUE // 100, "numeric"),
    ("sales_to_date", 20_000 + UNIQUE // 100, "numeric"),
    ("year", 1900 + COUNT, "numeric"),
    ("rank", COUNT + 1, "numeric"),
    ("flag", cycle(1, None), "numeric"),
    ("weight", [f"{each} kg" for each in DECIMALS], "numeric"),
    ("seat", cycle("12A", "12B", "14A", "14C"), "categorical"),
    ("class", cycle("1st", "2nd", "3rd"), "categorical"),
    ("children", cycle("0", "1", "2", "3+"), "categorical"),
    ("member", cycle(True, False), "categorical"),
    ("store_id", cycle(11, 12, 13), "categorical"),
    ("grade", pd.Categorical(cycle(1, 2, 3)), "categorical"),
    ("street", [f"street {row // 2}" for row in COUNT], "categorical"),
    ("seen", [f"{13 + row % 9}/01/2024" for row in COUNT], "datetime"),
    ("order_date", 45_000 + UNIQUE % 300, "datetime"),
    ("review", [f"bought {each} of these, all fine" for each in UNIQUE], "text"),
    ("gene", ["".join(RNG.choice(list("ACGT"), 12)) for _ in COUNT], "text"),
    ("n", COUNT, "dropped"),
    ("n", RNG.permutation(COUNT), "dropped"),
    ("n", 1001 + np.sort(RNG.choice(200, ROWS, replace=False)), "dropped"),
    ("Unnamed: 0", COUNT % 60, "dropped"),
    ("CustomerId", UNIQUE, "dropped"),
    ("order no", UNIQUE, "dropped"),
    ("tweet_id", [str(10**18 + row) for row in COUNT], "dropped"),
    ("who", [f"C-{row}" for row in COUNT], "dropped"),
    ("who", [str(uuid.UUID(bytes=RNG.bytes(16))) for _ in COUNT], "dropped"),
    ("same", cycle("a", "A "), "dropped"),
    ("empty", cycle(None), "dropped"),
]


@pytest.mark.parametrize(("name", "cells", "role"), COLUMNS, ids=[each[0] for each in COLUMNS])
def test_roles(name, cells, role):
    table = load({name: cells})
    assert table.schema.columns[0].role == role
    if role == "dropped":
        assert [finding.column for finding in table.findings] == [name]


def test_a_counter_is_found_anywhere_and_after_rows_are_left_out():
    table = load({"a": DECIMALS, "n": COUNT + 1, "y": cycle(None, 0, 1, 0, 1)})
    assert list(table.schema.roles) == ["a", "other"]


def test_options_overrule_the_judgement():
    columns = {"n": COUNT, "a,b": DECIMALS, "zip": cycle(10, 20), "c": DECIMALS, "d": DECIMALS}
    table = load(columns, numeric="n", categorical=["ZIP"], drop=["a,b", "c, d"])
    assert table.schema.roles == {"n": "numeric", "zip": "categorical", "other": "numeric"}


def test_a_saved_schema_types_the_table_again_and_parquet_keeps_it():
    columns = {f"{name} {at}": cells for at, (name, cells, _) in enumerate(COLUMNS)}
    table = load(columns)
    schema = Schema.from_json(json.loads(json.dumps(table.schema.to_json())))
    assert schema == table.schema
    again = schema.features(pd.DataFrame({**columns, "other": DECIMALS[::-1]}))
    pd.testing.assert_frame_equal(again, table.features)
    stored = pd.read_parquet(io.BytesIO(again.to_parquet()))
    assert hash_pandas_object(stored).equals(hash_pandas_object(again))


@pytest.mark.parametrize(
    ("cells", "classes", "first_codes"),
    [
        ((1, 0), (0, 1), [1, 0]),
        ((1.0, 0.0), (0.0, 1.0), [1, 0]),
        ((True, False), (False, True), [1, 0]),
        (("True", "False"), (False, True), [1, 0]),
        (("10", "9", "-1"), (-1, 9, 10), [2, 1]),
        (("02", "01"), ("01", "02"), [1, 0]),
        (("Yes", "no", "Yes", " YES"), ("no", "Yes"), [1, 0]),
        (("None", "mild", "-"), ("-", "mild", "None"), [2, 1]),
        (pd.to_datetime(["2024-02", "2024-01"]), ("2024-01-01", "2024-02-01"), [1, 0]),
        (("NA", "EU"), ("EU", "NA"), [1, 0]),
        (("NA", "YES", "NO"), ("NO", "YES"), [1, 0]),
    ],
)
def test_labels_come_back_as_given(cells, classes, first_codes):
    table = load({"y": cycle(*cells)})
    assert repr(table.schema.classes) == repr(classes)
    assert table.target[:2].tolist() == first_codes


def test_rows_with_no_target_are_left_out_and_counted():
    table = load({"y": ["?", "", "inf", *map(str, DECIMALS[3:])]})
    assert table.target.tolist() == DECIMALS[3:].tolist()
    assert table.features["other"].tolist() == DECIMALS[::-1][3:].tolist()
    assert [finding.message[-2:] for finding in table.findings] == ["3."]


def test_a_few_whole_numbers_are_classes_unless_told():
    assert load({"y": cycle(1, 2, 3)}).findings[0].option == "--problem regression"
    assert load({"y": cycle(1, 2, 3)}, problem="regression").target[:3].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        ({"y": cycle("a", "a ")}, {}, "same value"),
        ({"y": cycle(None)}, {}, "is empty"),
        ({"y": [f"name {row}" for row in COUNT]}, {}, "120 classes"),
        ({"y": [*"abcde", *map(str, COUNT[5:] % 20)]}, {}, "'a', which is not a number"),
        ({"y": cycle("a", "b")}, {"problem": "regression"}, "not a number"),
        ({"y": [0, 1] * 5 + [None] * 110}, {}, "10 usable rows"),
        ({"y": [1] + [0] * 119}, {}, "single value"),
        ({"x": COUNT}, {}, "No column is left"),
        ({"x": cycle("a", "b")}, {"numeric": ["x"]}, "holds no numbers"),
        ({}, {"drop": ["xx"]}, "did you mean 'x'"),
        ({}, {"drop": ["y"]}, "is the target"),
        ({}, {"order_by": "y"}, "is the target"),
        ({}, {"problem": "ranking"}, "can't be 'ranking'"),
        ({}, {"group": "x", "order_by": "x"}, "only one"),
        ({"g": cycle("a", "b")}, {"group": "g"}, "2 different values"),
        ({"t": cycle(1, 2, 3)}, {"order_by": "t"}, "3 different values"),
        ({"t": cycle("a", "b")}, {"order_by": "t"}, "neither dates nor numbers"),
        ({"t": COUNT, "y": COUNT > 100}, {"order_by": "t"}, "earlier rows"),
    ],
)
def test_refusals(columns, options, cause):
    frame = pd.DataFrame({"x": DECIMALS, "y": cycle(0, 1), **columns})
    with pytest.raises(InputError, match=cause):
        prepare_task(frame, "y", TableOptions(**options), seed=0, max_rows=lambda _: None)
