"""New rows are read by the saved schema alone, by every route."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabduel import InputError
from tabduel.tables.loading import load_table, type_features
from tabduel.tables.new_rows import FEW_ROWS, Novelties, read_new_rows, typed_columns
from tabduel.tables.options import ReadOptions, TableOptions
from tabduel.tables.schema import Schema

ROWS = 60
DAYS = pd.date_range("2023-01-01", periods=ROWS, freq="5D")
TRAINING = pd.DataFrame(
    {
        "id": [f"secret-{row}" for row in range(ROWS)],
        "amount": [f"1.{row:03d},5" for row in range(ROWS)],
        "size": np.sin(range(ROWS)),
        "wait": pd.to_timedelta(np.arange(ROWS) * 7, "h"),
        "day": DAYS.strftime("%d/%m/%Y"),
        "at": DAYS.tz_localize("Europe/Berlin"),
        "kind": ["a", "A", "1"] * 20,
        "note": [f"a secret of {'very ' * row}some length" for row in range(ROWS)],
    }
)
TABLE = load_table(TRAINING, None, TableOptions()).table
SCHEMA = TABLE.schema
BLANKS = [None, np.nan, "", "NA"]
CELLS = {
    "amount": ["1.234", "12,5", "1.234,5", "7-", "12.5", 1.234, 3, "soon"],
    "size": ["1.234", "1,234", "0,5", "$2", "1e3", "inf", 0.5, 2, np.float32(0.25)],
    "wait": ["3 days", "1 days 02:00:00", "36:00:00", pd.Timedelta(hours=2), 90.0],
    "day": ["01/02/2023", "25/01/2023", "01/25/2023", "2023-02-01", "1/2/23", 45000, DAYS[3]],
    "at": ["2023-07-01 10:00", "2023-07-01T10:00Z", DAYS[9], DAYS[9].tz_localize("Asia/Tokyo")],
    "kind": ["a", " A", "b", 1, 1.0, "1.0", True],
    "note": [" some words ", 12, 2.0],
}
ROW = st.fixed_dictionaries({name: st.sampled_from(each + BLANKS) for name, each in CELLS.items()})


def as_rows(columns):
    listed = [pd.Series(each).astype(object).tolist() for each in columns.values()]
    return [[None if pd.isna(cell) else cell for cell in row] for row in zip(*listed, strict=True)]


def by_table(rows):
    return dict(read_new_rows(rows, SCHEMA, ReadOptions()).features.items())


def by_cell(rows):
    return typed_columns(rows, SCHEMA)


def values(read, rows):
    try:
        return as_rows(read(rows))
    except InputError:
        return None


@given(st.lists(ROW, min_size=1, max_size=3))
def test_a_row_is_the_same_alone_and_in_any_batch_by_any_route(rows):
    alone = [values(by_cell, row) for row in rows]
    assert alone == [values(by_table, [row]) for row in rows]
    assert alone == [values(by_cell, pd.Series(row)) for row in rows]
    together = values(by_cell, rows)
    for read, batch in (
        (by_table, rows),
        (by_table, pd.DataFrame(rows)),
        (by_cell, pd.DataFrame(rows)),
    ):
        assert values(read, batch) == together
    assert together is None or together == [each[0] for each in alone]


def test_the_training_table_and_its_csv_are_typed_as_in_training(tmp_path):
    schema = Schema.from_json(json.loads(json.dumps(SCHEMA.to_json())))
    TRAINING.to_csv(tmp_path / "t.csv", index=False)
    for source in (TRAINING, tmp_path / "t.csv"):
        new = read_new_rows(source, schema, ReadOptions())
        pd.testing.assert_frame_equal(new.features, TABLE.features)
        assert not new.findings
    assert TABLE.features.wait[4] == 28 * 3600


def test_many_rows_and_inexact_names_give_the_same_arrays():
    expected, copies = as_rows(dict(TABLE.features.items())), FEW_ROWS // ROWS + 1
    assert as_rows(by_cell(TRAINING)) == expected
    assert as_rows(by_cell(TRAINING.rename(columns=str.upper))) == expected
    assert as_rows(by_cell(TRAINING.to_dict("list"))) == expected
    assert as_rows(by_cell(pd.concat([TRAINING] * copies))) == expected * copies


@pytest.mark.parametrize("read", [by_cell, by_table])
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (TRAINING.drop(columns="kind"), "lacks the column 'kind'"),
        (TRAINING.assign(size="big"), "'size' held numbers"),
        (TRAINING.assign(amount=["1.234"] * 59 + ["12.5"]), "'amount', 12.5 has the decimal mark"),
    ],
    ids=["absent", "unreadable", "contradicting"],
)
def test_refusals(read, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(rows)


def test_neither_schema_nor_summary_holds_text_or_identifiers():
    summary = json.dumps(Novelties.summarize(TABLE.features))
    assert "secret" not in summary + json.dumps(SCHEMA.to_json())
    new = read_new_rows(TRAINING[:2].assign(kind=["z", None]), SCHEMA, ReadOptions())
    findings = Novelties(json.loads(summary)).count(new.features).findings()
    assert [(each.kind, each.column) for each in findings] == [
        ("unseen-level", "kind"),
        ("new-blank", "kind"),
    ]


def test_an_estimators_features_keep_every_row_and_column():
    frame = TRAINING.assign(count=range(ROWS), same=1.5, empty=None)
    schema, features = type_features(frame)
    assert list(schema.roles) == list(frame)
    pd.testing.assert_frame_equal(features[list(SCHEMA.roles)], TABLE.features)
    assert features["count"].tolist() == list(range(ROWS))
    schema, features = type_features(pd.DataFrame([[2.5, "a"], [None, None]]))
    assert (schema.roles, len(features)) == ({"0": "numeric", "1": "categorical"}, 2)
    assert type_features(frame[3:4])[1].shape == (1, frame.shape[1])


@pytest.mark.parametrize(
    "cell", ["{days} days {hours}:30:00", "{total}:30:00", "P{days}DT{hours}H30M"]
)
def test_durations_in_a_file_are_seconds(cell):
    hours = [*range(1, 23)] * 20
    hours[77] = 40  # the one that can't be a time of day
    cells = [cell.format(days=each // 24, hours=each % 24, total=each) for each in hours]
    table = load_table(pd.DataFrame({"wait": cells}), None, TableOptions()).table
    assert table.features.wait.tolist() == [3600 * each + 1800 for each in hours]


def test_durations_in_a_parquet_file_match_those_in_its_csv(tmp_path):
    TRAINING[["wait"]].to_parquet(tmp_path / "t.parquet")
    TRAINING[["wait"]].assign(other=1).to_csv(tmp_path / "t.csv", index=False)
    schema = load_table(tmp_path / "t.parquet", None, TableOptions()).table.schema
    for source in tmp_path.iterdir():
        seconds = read_new_rows(source, schema, ReadOptions()).features["wait"]
        assert seconds.tolist() == [7 * 3600 * row for row in range(ROWS)]
