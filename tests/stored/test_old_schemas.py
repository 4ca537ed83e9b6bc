"""A stored run keeps the reading that it was trained with."""

import pandas as pd

from tabduel.store.migrations import _as_read_before, _lift_schema
from tabduel.tables.loading import load_table
from tabduel.tables.new_rows import read_new_rows
from tabduel.tables.options import ReadOptions, TableOptions
from tabduel.tables.schema import Schema

ROLES = {"kind": "categorical", "born": "datetime", "at": "datetime", "weight": "numeric"}
SAVED = {
    "columns": [{"name": name, "role": role, "note": ""} for name, role in ROLES.items()],
    "target": "y",
    "classes": ["no", "Yes"],
    "target_position": 4,
    "decimal": ",",
    "date_order": "dmy",
    "units": {"weight": "kg"},
}
ROWS = pd.DataFrame(
    {
        "kind": ["New York.", "007", "NA", "EU"],
        "born": ["13/02/69", "13/02/70", "01/02/2003", None],
        "at": ["2024-01-01 09:00+09:00", "2024-01-01 10:00+09:00", None, None],
        "weight": ["1,234 kg", "2,5 kg", None, None],
    }
)


def test_a_lifted_schema_folds_levels_and_reads_dates_as_before():
    schema = Schema.from_json(_lift_schema(SAVED))
    features = read_new_rows(ROWS, schema, ReadOptions()).features
    assert features.kind.tolist()[:2] == ["new york", "7"]
    assert features.kind.isna().tolist() == [False, False, True, False]
    assert features.born.dt.year[:3].tolist() == [2069, 1970, 2003]
    assert features["at"].dt.hour[:2].tolist() == [0, 1]
    assert features.weight[:2].tolist() == [1.234, 2.5]
    assert schema.target_format.parse_cells(["YES.", "no"]).tolist() == ["Yes", "no"]


def test_a_table_read_today_can_be_given_as_it_was_read_before():
    rows = ROWS.assign(born=ROWS.born.str.replace("/69", "/71"))
    before = read_new_rows(rows, Schema.from_json(_lift_schema(SAVED)), ReadOptions()).features
    table = load_table(rows, None, TableOptions()).table
    pd.testing.assert_frame_equal(_as_read_before(table).features, before)
