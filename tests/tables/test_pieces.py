"""A file read in pieces gives what it gives when read whole."""

import numpy as np
import pandas as pd
import pytest

from tabduel import InputError
from tabduel.tables.io import delimited, pieces
from tabduel.tables.io.writing import write_pieces
from tabduel.tables.new_rows import read_new_pieces, read_new_rows
from tabduel.tables.options import ReadOptions
from tabduel.tables.parsing.dates import DateFormat
from tabduel.tables.schema import Column, Role, Schema

ROLES = {"x": Role.NUMERIC, "note": Role.TEXT, "day": Role.DATETIME}
FORMATS = {"day": DateFormat("mdy")}
SCHEMA = Schema(tuple(Column(n, role, "", FORMATS.get(n)) for n, role in ROLES.items()), "y")


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 700)
    monkeypatch.setattr(pieces, "PIECE_CELLS", 200)


def table(rows=300):
    rng = np.random.default_rng(0)
    notes = rng.choice(["plain", "two\nlines", 'a "quote"', "semi;colon, comma", "Zoë"], rows)
    days = pd.date_range("2020-01-13", periods=rows)
    return pd.DataFrame({"x": rng.normal(size=rows).round(2), "note": notes, "day": days})


def features(path):
    parts = [new.features for new in read_new_pieces(path, SCHEMA, ReadOptions())]
    assert len(parts) > 3
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("t.csv", {}),
        ("t.csv.gz", {"lineterminator": "\r\n"}),
        ("t.csv.zip", {"encoding": "utf-8-sig"}),
        ("t.csv", {"sep": ";", "decimal": ",", "encoding": "cp1252"}),
        ("t.tsv", {"sep": "\t", "header": False}),
    ],
)
def test_delimited(tmp_path, name, options):
    table().to_csv(tmp_path / name, index=False, **options)
    found = features(tmp_path / name)
    assert found.equals(read_new_rows(tmp_path / name, SCHEMA, ReadOptions()).features)
    assert found.x.equals(table().x)


def test_a_stray_quote_and_a_title(tmp_path):
    rows = [f"{n},pipe,2020-01-01" for n in range(300)]
    rows[70] = '70,5" pipe,2020-01-01'
    (path := tmp_path / "t.csv").write_text("\n".join(["Stock list", "x,note,day", *rows]))
    assert features(path).x.tolist() == list(range(300))


@pytest.mark.parametrize("stray", ['5" pipe', 'a "pipe', '5" by 3"'])
def test_stray_quotes_beside_cells_of_several_lines(tmp_path, stray):
    notes = np.random.default_rng(0).choice([stray, '"one\n""two""\nthree"', '","'], 300)
    rows = [f"{n},{note},2020-01-01" for n, note in enumerate(notes)]
    (path := tmp_path / "t.csv").write_text("\n".join(["x,note,day", *rows]))
    assert features(path).x.tolist() == list(range(300))
    assert set(features(path).note) == {stray, 'one\n"two"\nthree', ","}


def test_a_ragged_line_is_named_by_its_place_in_the_file(tmp_path):
    rows = ["x,note,day", *(f"{n},a,2020-01-01" for n in range(300))]
    rows[249] = "1,a"
    (path := tmp_path / "t.csv").write_text("\n".join(rows))
    with pytest.raises(InputError, match="Line 250 has 2 cells"):
        features(path)


def test_a_late_sign_of_another_date_order_is_refused_and_nothing_is_written(tmp_path):
    rows = ["x,note,day", *["1,a,01/02/2020"] * 300, "1,a,25/02/2020"]
    (path := tmp_path / "t.csv").write_text("\n".join(rows))
    frames = (new.features for new in read_new_pieces(path, SCHEMA, ReadOptions()))
    with pytest.raises(InputError, match="25/02/2020 is not in the order mdy"):
        write_pieces(frames, tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == [path]


def test_one_column_cannot_change_its_decimal_mark_midway(tmp_path):
    schema = Schema((Column("a", Role.NUMERIC), Column("b", Role.NUMERIC)), "y")
    (path := tmp_path / "t.csv").write_text("a,b\n" + '1.5,"1,250"\n' * 300 + '1.5,"1,25"\n' * 99)
    with pytest.raises(InputError, match="In column 'b', 1,250 could hold"):
        list(read_new_pieces(path, schema, ReadOptions()))


def test_a_later_piece_may_be_the_first_to_show_a_mark_or_be_unreadable(tmp_path):
    cells = ["1"] * 200 + ["pending"] * 100 + ["1,25"] * 200
    (path := tmp_path / "t.csv").write_text("x;note;day\n" + ";a;2020-01-01\n".join([*cells, ""]))
    assert features(path).x.value_counts().to_dict() == {1: 200, 1.25: 200}


@pytest.mark.parametrize("last", ["", "# the end\n"])
def test_a_file_of_many_blocks_keeps_its_order(tmp_path, monkeypatch, last):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 512)
    (path := tmp_path / "t.csv").write_bytes((table().to_csv(index=False) + last).encode())
    assert read_new_rows(path, SCHEMA, ReadOptions()).features.x.equals(table().x)


def test_a_named_range_index_is_a_column(tmp_path):
    table().set_axis(pd.RangeIndex(5, 305, name="id")).to_parquet(tmp_path / "t.pq")
    cells = [new.cells for new in read_new_pieces(tmp_path / "t.pq", SCHEMA, ReadOptions())]
    assert pd.concat(cells).id.tolist() == list(range(5, 305))


@pytest.mark.parametrize("name", ["out.parquet", "out.csv.gz"])
def test_parquet_keeps_long_ids_through_pieces_with_and_without_nulls(tmp_path, name):
    ids = pd.Series(2**60 + np.arange(300), dtype="Int64").mask(np.arange(300) == 200)
    table().assign(id=ids, kind=pd.Categorical(map(str, range(300)))).to_parquet(tmp_path / "t.pq")
    assert features(tmp_path / "t.pq").x.equals(table().x)
    cells = (new.cells for new in read_new_pieces(tmp_path / "t.pq", SCHEMA, ReadOptions()))
    write_pieces(cells, tmp_path / name)
    read = pd.read_parquet if name.endswith("parquet") else pd.read_csv
    assert read(tmp_path / name, dtype_backend="numpy_nullable").id.equals(ids)
