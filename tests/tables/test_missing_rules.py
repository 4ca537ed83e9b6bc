"""`--missing` blanks the numbers that it names, in training rows, test rows and new rows."""

import json

import numpy as np
import pandas as pd
import pytest

from tabduel.errors import InputError
from tabduel.tables.loading import load_table, with_test_rows
from tabduel.tables.new_rows import read_new_rows, typed_columns
from tabduel.tables.options import ReadOptions, TableOptions
from tabduel.tables.schema import Schema

FRAME = pd.DataFrame(
    {
        "a=b": [-9999, 2.5, 3.5, 900, 5.5, 6.5] * 4,
        "age": [20, -9999, 40, 50, -3, 70] * 4,
        "town": list("abcabc") * 4,
        "y": [0, 1, 0, 1, 0, -9999] * 4,
    }
)


def load(missing, frame=FRAME):
    return load_table(frame, "y", TableOptions(missing=missing)).table


@pytest.mark.parametrize(
    ("missing", "blanks", "rows"),
    [
        (-9999, [4, 4, 0], 20),
        ("age=-9999", [0, 4, 0], 24),
        (["age<0", "a=b > 1e2"], [4, 8, 0], 24),
        (["y=-9999.0"], [0, 0, 0], 20),
    ],
)
def test_rules_apply_to_the_columns_that_they_name(missing, blanks, rows):
    table = load(missing)
    assert (table.features.isna().sum().tolist(), len(table.target)) == (blanks, rows)


@pytest.mark.parametrize("dtype", ["int64", "str", "category"])
def test_a_code_in_the_target_is_no_class(dtype):
    classes = load(-9999, FRAME.astype({"y": dtype})).schema.classes
    assert [repr(each) for each in classes] == ["0", "1"]


def test_new_rows_follow_the_stored_rules_with_no_complaint():
    saved = json.dumps(load(["age<0", "a=b=-9999"]).schema.to_json())
    schema = Schema.from_json(json.loads(saved))
    rows = pd.DataFrame({"a=b": ["-9999"] * 30, "age": [-7] * 29 + [33], "town": "a"})
    new = read_new_rows(rows, schema, ReadOptions())
    assert new.features.count().tolist() == [0, 1, 30]
    assert new.findings == ()
    one = typed_columns({"a=b": -9998, "age": -7, "town": "a"}, schema)
    np.testing.assert_equal([one["a=b"], one["age"]], [[-9998], [np.nan]])


@pytest.mark.parametrize("y", [FRAME["y"], FRAME["y"].where(FRAME["y"] < 0, np.arange(24) / 7)])
def test_test_rows_with_the_code_as_their_target_are_left_out(y):
    frame = FRAME.assign(y=y)
    table = with_test_rows(load("y<0", frame), frame, TableOptions(missing="y<0"))
    assert (len(table.target), table.target.min()) == (40, 0)


@pytest.mark.parametrize(
    ("missing", "cause"),
    [
        ("age", "one rule at a time"),
        ("age>=3", "one rule at a time"),
        ({"age": 3}, "one rule at a time"),
        ("agee=1", "did you mean 'age'"),
        ("town=1", "not read as numbers"),
    ],
)
def test_bad_rules_are_refused(missing, cause):
    with pytest.raises(InputError, match=cause):
        load(missing)
