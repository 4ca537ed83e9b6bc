"""Each format and each kind of Python object gives its cells as they are, under plain names."""

import datetime
import json
import zipfile
from decimal import Decimal
from pathlib import Path

import arff
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tabduel import InputError
from tabduel.tables import names
from tabduel.tables.io.reading import read_table
from tabduel.tables.io.writing import check_destination, write_table
from tabduel.tables.loading import load_table
from tabduel.tables.options import ReadOptions, TableOptions
from tabduel.tables.text import as_text

FILES = Path(__file__).with_name("files")
LONG = 1582218195625938945


def read(source, expected=(), **options):
    return read_table(source, ReadOptions(**options), expected).frame


def cells(frame):
    """Lists by column, with None for a missing value."""
    return {
        name: [None if pd.isna(cell) else cell for cell in column.astype(object)]
        for name, column in frame.items()
    }


def records(frame):
    return [dict(zip(frame, row, strict=True)) for row in zip(*cells(frame).values(), strict=True)]


def as_json(orient):
    return lambda frame, path: frame.astype(object).to_json(path, orient=orient)


def as_arff(frame, path):
    attributes = [("id", "INTEGER"), ("code", "STRING"), ("row", "NUMERIC")]
    data = [list(row.values()) for row in records(frame)]
    path.write_text(arff.dumps({"relation": "r", "attributes": attributes, "data": data}))


def without_pandas_metadata(frame):
    return pa.Table.from_pandas(frame).replace_schema_metadata()


def as_folder(frame, path):
    path.mkdir(exist_ok=True)
    for number, rows in ((2, frame[:1]), (10, frame[1:])):
        pyarrow.parquet.write_table(without_pandas_metadata(rows), path / f"part.{number}.parquet")


WRITERS = {
    "t.csv": lambda frame, path: frame.to_csv(path, index=False),
    "spaces.txt": lambda frame, path: frame.astype({"id": object}).to_csv(
        path, index=False, sep=" ", na_rep="?"
    ),
    "t.parquet": lambda f, path: pyarrow.parquet.write_table(without_pandas_metadata(f), path),
    "parts": as_folder,
    "t.feather": lambda frame, path: frame.to_feather(path),
    "t.jsonl": lambda frame, path: path.write_text("\n".join(map(json.dumps, records(frame)))),
    **{f"{o}.json": as_json(o) for o in ("columns", "index", "records", "split", "table")},
    "t.arff": as_arff,
    # These two formats have no long integers, so people store them as text.
    "t.xlsx": lambda frame, path: frame.assign(id=as_text(frame.id)).to_excel(path, index=False),
    "t.dta": lambda frame, path: (
        frame.assign(id=as_text(frame.id).fillna("?"))
        .astype({"id": object, "code": object})
        .to_stata(path, write_index=False, version=118)
    ),
}
CONVERTERS = {
    "objects": lambda frame: frame.astype(object),
    "arrow dtypes": lambda frame: without_pandas_metadata(frame).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "categories": lambda frame: frame.astype("category"),
    "polars": lambda frame: pl.DataFrame(cells(frame)),
    "columns": cells,
    "records": records,
}
LOOKALIKES = ["NA", "na", "null", "0389", "389", "3.1", "3.10", "1e3", "a b", "a  b", 'a", "b']


@pytest.mark.parametrize("form", [*WRITERS, *CONVERTERS])
@settings(max_examples=8, deadline=None, derandomize=True)
@example(codes=LOOKALIKES, first=LONG)
@given(
    codes=st.lists(st.text('aA01. ,"', min_size=1).filter(str.strip), min_size=3, unique=True),
    first=st.integers(2**53, 2**63 - 1000),
)
def test_distinct_values_stay_distinct(tmp_path_factory, form, codes, first):
    ids = [first + row for row in range(len(codes) - 1)]
    frame = pd.DataFrame(
        {"id": pd.array([*ids, None], "Int64"), "code": codes, "row": range(len(codes))}
    )
    if form in WRITERS:
        WRITERS[form](frame, source := tmp_path_factory.mktemp("form") / form)
    else:
        source = CONVERTERS[form](frame)
    found = read(source, ["id", "code", "row"], separator="space" if form == "spaces.txt" else None)
    assert list(found) == ["id", "code", "row"]
    assert found.code.tolist() == codes
    assert as_text(found.id).fillna("?").tolist() == [*map(str, ids), "?"]


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "out.tsv.zst", "out.csv.zip"])
def test_kept_cells_are_written_unchanged(tmp_path, name):
    kept = {"id": [LONG, None, LONG + 1], "note": ['said "a", "b"', "two\r\nlines", None]}
    pyarrow.parquet.write_table(pa.table(kept), tmp_path / "new.parquet")
    write_table(read(tmp_path / "new.parquet"), tmp_path / name)
    found = read(tmp_path / name, ["id", "note"]).apply(as_text)
    assert cells(found) == {**kept, "id": [str(LONG), None, str(LONG + 1)]}


@pytest.mark.parametrize(
    "name", ["o.feather", "o.dta", "o.xpt", "o.json.gz", "o.parquet.gz", "o.tar.gz", "in/o.parquet"]
)
def test_destinations_that_are_refused(tmp_path, name):
    (tmp_path / "in").mkdir()
    with pytest.raises(InputError, match="`out`"):
        check_destination(tmp_path / name, tmp_path / "in")


def test_sas_transport():
    found = cells(read(FILES / "codes.xpt.gz"))
    assert (found["code"], found["amount"]) == (["0389", "389", "NA"], [0, None, -2.5])


def test_old_excel():
    assert cells(read(FILES / "codes.xls.gz")) == {
        "site": ["north", "north", "south"],
        "code": ["0389", "389", "NA"],
        "amount": ["0", None, "-2.5"],
    }


@pytest.mark.parametrize("name", ["t.parquet", "t.feather", "table.json", "t.dta"])
def test_declared_levels_stay_categories(tmp_path, name):
    code = 3 if name == "table.json" else LONG  # pandas rounds long levels as it writes JSON
    levels = {"word": ["a", "A", "NA", None], "number": [code, code + 1, None, 2]}
    frame = pd.DataFrame(levels, dtype=object).astype("category")
    if name == "table.json":
        frame.to_json(tmp_path / name, orient="table")
    elif name == "t.dta":
        del levels["number"]
        frame[["word"]].to_stata(tmp_path / name, write_index=False)
    else:
        getattr(frame, f"to_{name[2:]}")(tmp_path / name)
    found = read(tmp_path / name)
    assert cells(found) == levels
    assert set(map(str, found.dtypes)) == {"category"}


def test_a_stata_label_for_one_value_declares_no_levels(tmp_path):
    frame = pd.DataFrame({"income": [1200, -9, 3400]})
    frame.to_stata(tmp_path / "t.dta", write_index=False, value_labels={"income": {-9: "refused"}})
    found = read(tmp_path / "t.dta")
    assert (cells(found), found.income.dtype.name == "category") == (
        {"income": ["1200", "refused", "3400"]},
        False,
    )


def test_arff_ranges_nominals_and_sparse_rows(tmp_path):
    (path := tmp_path / "t.arff").write_text(
        "@relation r\n@attribute 'leg count' INTEGER [0,9]\n@attribute kind {NA,a,A}\n"
        "@attribute zip string\n@attribute mass real (0, 1.5]\n@data\n"
        "4,A,0389,.5\n?,?,389,?\n{1 a, 2 7}\n"
    )
    found = read(path)
    assert found.kind.dtype == "category"
    assert cells(found) == {
        "leg count": [4, None, 0],
        "kind": ["A", None, "a"],
        "zip": ["0389", "389", "7"],
        "mass": [0.5, None, 0],
    }


def test_a_partitioned_folder(tmp_path):
    parts = {"zip=0389": {"x": [1]}, "zip=389": {"x": [2.5], "late": ["a"]}, "_temp": {"x": [9]}}
    for name, columns in parts.items():
        (tmp_path / name).mkdir()
        pyarrow.parquet.write_table(pa.table(columns), tmp_path / name / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert cells(read(tmp_path)) == {"x": [1, 2.5], "late": [None, "a"], "zip": ["0389", "389"]}


@pytest.mark.parametrize(
    "text",
    [
        '{"x": [1, 2], "y": ["a", "b"]}',
        '{"x": {"p": 1, "q": 2}, "y": {"q": "b", "p": "a"}}',
        '{"p": {"x": 1, "y": "a"}, "q": {"x": 2, "y": "b"}}',
        '{"count": 2, "results": [{"x": 1, "y": "a"}, {"x": 2, "y": "b"}]}',
        '[["x", "y"], [1, "a"], [2, "b"]]',
        '{"x": 1, "y": "a"}\n{"x": 2, "y": "b"}\n',
    ],
)
def test_shapes_of_json(tmp_path, text):
    (path := tmp_path / ("t.jsonl" if text[0] == "[" else "t.json")).write_text(text)
    assert cells(read(path, ["y"]).apply(as_text)) == {"x": ["1", "2"], "y": ["a", "b"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("[1, 2]", "no table"), ('[{"x": 1},\n{"x" 2}]', "line 2"), ('{"x": [1], "y": []}', "0 to 1")],
)
def test_json_that_is_no_table(tmp_path, text, cause):
    (path := tmp_path / "t.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(path)


NESTED = [
    {"size": {"width": 1.5, "box": {"id": LONG}}, "vector": [1, 2], "tags": ["a"]},
    {"size": {"width": 2.5, "box": None}, "vector": [3, 4], "tags": ["b", "c"]},
    {"size": None, "vector": None, "tags": None},
]
FLAT = {
    "size.width": [1.5, 2.5, None],
    "size.box.id": [LONG, None, None],
    "vector[0]": [1, 3, None],
    "vector[1]": [2, 4, None],
    "tags": ["['a']", "['b', 'c']", None],
}


@pytest.mark.parametrize("convert", [list, pd.DataFrame, pa.Table.from_pylist])
def test_nested_cells_become_columns_or_a_finding(convert):
    raw = read_table(convert(NESTED), ReadOptions())
    assert cells(raw.frame) == FLAT
    assert [(finding.kind, finding.column) for finding in raw.findings] == [("nested", "tags")]


@pytest.mark.parametrize("row", range(3))
def test_a_nested_row_has_the_same_columns_alone_and_beside_others(row):
    odd = {"size": {"depth": 1}, "vector": [1, 2, 3], "tags": [7]}
    for source in (NESTED[row], [NESTED[row], odd]):
        found = cells(read(source, FLAT))
        assert {name: found[name][0] for name in FLAT} == {n: FLAT[n][row] for n in FLAT}


def test_an_empty_column_is_not_the_parent_of_its_neighbour():
    assert cells(read({"x": None, "x.1": 3}, ["x.1"])) == {"x.1": [3]}


def test_the_training_names_tell_one_nested_row_from_columns():
    assert cells(read({"v": [1, 2]}, ["v[0]", "v[1]"])) == {"v[0]": [1], "v[1]": [2]}
    assert cells(read({"v": [[1, 2]]}, ["v[0]", "v[1]"])) == {"v[0]": [1], "v[1]": [2]}
    assert cells(read({"v": [1, 2]}, ["v"])) == {"v": [1, 2]}


@pytest.mark.parametrize("convert", [dict, pd.Series, lambda row: [row]])
def test_one_row(convert):
    row = {"id": LONG, "x": 1.5, "code": "NA", "ok": True, "gone": None}
    assert records(read(convert(row))) == [row]


def test_cells_of_python_types():
    found = read(
        {
            "bytes": [b"yes", "né".encode()],
            "levels": pd.Categorical([b"no", None]),
            "key": [Decimal(LONG), None],
            "price": [Decimal("1.50"), None],
            "mixed": [LONG, 0.5],
            "wait": [datetime.timedelta(minutes=2), None],
            "lag": np.array([3, 4], "m8[h]"),
        }
    )
    assert cells(found) == {
        "bytes": ["yes", "né"],
        "levels": ["no", None],
        "key": [LONG, None],
        "price": [1.5, None],
        "mixed": [str(LONG), "0.5"],
        "wait": [pd.Timedelta(seconds=120), None],
        "lag": [pd.Timedelta(hours=3), pd.Timedelta(hours=4)],
    }


def test_time_zones_survive(tmp_path):
    frame = pd.DataFrame({"at": pd.to_datetime(["2024-07-01 09:00", None])})
    frame["at"] = frame["at"].dt.tz_localize("Europe/Paris")
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_json(tmp_path / "t.json", orient="table")
    arrow = frame.convert_dtypes(dtype_backend="pyarrow")
    for source in (*tmp_path.iterdir(), frame.astype(object), arrow, records(frame)):
        found = read(source)["at"]
        assert (str(found.dt.tz), found[0].hour) == ("Europe/Paris", 9)


def test_labels_that_are_not_strings():
    labels = pd.MultiIndex.from_tuples([("a", "mean"), ("a", "max"), ("y", "")])
    columns = list(read(pd.DataFrame([[1, 2, 3]], columns=labels)))
    assert columns == ["a mean", "a max", "y"]
    assert names.find(("y", ""), columns) == "y"
    assert names.find_all(("a", "max"), columns) == ["a max"]
    assert names.find_all([("a", "max"), "y"], columns) == ["a max", "y"]
    assert names.find_all(0, list(read(pd.DataFrame([[1, 2]])))) == ["0"]


def workbook(path, rows, merged):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    book.save(path)
    return path


def test_merged_cells_fill_their_range(tmp_path):
    rows = [["Survey"], ["site", "x", "z"], ["a", 1, 5], [None, 2, 6], [None, 3, None], ["b", 4, 7]]
    rows += [[None, 8, 9], ["A footnote"]]
    path = workbook(tmp_path / "t.xlsx", rows, ["A1:C1", "A3:A5", "B5:C5", "A8:C8"])
    assert cells(read(path)) == {
        "site": ["a", "a", "a", "b", None, "A footnote"],
        "x": ["1", "2", "3", "4", "8", None],
        "z": ["5", "6", "3", "7", "9", None],
    }


def test_a_decimal_comma_leaves_the_true_numbers_of_a_workbook_alone(tmp_path):
    path = workbook(tmp_path / "t.xlsx", [["x", "typed"], [1.761, "1,5"], [2.125, "2.000"]], [])
    features = load_table(path, None, TableOptions(decimal=",")).table.features
    assert cells(features) == {"x": [1.761, 2.125], "typed": [1.5, 2000]}


def test_merged_cells_in_ods_are_reported(tmp_path):
    def row(first, second):
        text = '<table:table-cell office:value-type="string"{}><text:p>{}</text:p>'
        text += "</table:table-cell>"
        span = ' table:number-rows-spanned="2"' if first == "north" else ""
        start = text.format(span, first) if first else "<table:covered-table-cell/>"
        return f"<table:table-row>{start}{text.format('', second)}</table:table-row>"

    rows = row("site", "x") + row("north", 1) + row("", 2)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="s">{rows}</table:table>')
    raw = read_table(tmp_path / "t.ods", ReadOptions())
    assert cells(raw.frame) == {"site": ["north", None], "x": ["1", "2"]}
    assert "merged cells" in raw.findings[0].message


def test_a_group_name_reaches_as_far_as_its_merged_cells(tmp_path):
    rows = [["Clinic"], ["site", "Body", None, None, "y"], [None, "mass", "height", "age", None]]
    rows += [["a", 60 + n, 1.7, 30, "no"] for n in range(4)]
    found = read(workbook(tmp_path / "t.xlsx", rows, ["A1:E1", "A2:A3", "B2:C2", "E2:E3"]), ["y"])
    assert (list(found), len(found)) == (["site", "Body mass", "Body height", "age", "y"], 4)


def test_a_frame_with_two_levels_of_labels_has_the_same_names_in_a_workbook(tmp_path):
    labels = pd.MultiIndex.from_tuples([("a", "mean"), ("a", "max"), ("b", "mean"), ("y", "")])
    pd.DataFrame(np.arange(20).reshape(5, 4) / 4, columns=labels).to_excel(tmp_path / "t.xlsx")
    found = read(tmp_path / "t.xlsx", ["y"])
    assert (list(found)[1:], len(found)) == (["a mean", "a max", "b mean", "y"], 5)
