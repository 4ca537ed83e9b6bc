"""A table gives the same result however it was saved, or a message that names the cause."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabduel import InputError
from tabduel.tables import limits
from tabduel.tables.io.reading import read_table
from tabduel.tables.loading import load_table
from tabduel.tables.options import ReadOptions, TableOptions

CLEAN = """price,city,seen,sold
1234.5,Köln,2024-01-31,no
7.25,Paris,2024-02-01,yes
,Köln,2024-03-15,no
0.5,Paris,2023-12-01,yes
"""
HEADER, BODY = CLEAN.split("\n", 1)
FEATURES = pd.DataFrame(
    {
        "price": [1234.5, 7.25, np.nan, 0.5],
        "city": pd.Categorical(["Köln", "Paris", "Köln", "Paris"]),
        "seen": pd.to_datetime(["2024-01-31", "2024-02-01", "2024-03-15", "2023-12-01"]),
    }
).astype({"seen": "datetime64[us]"})
SEMICOLONS = CLEAN.replace(",", ";")
TEXTS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace("\n,", "\nNA,").replace(",", "   "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234.5", '"$1,234.50"'),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "padding": CLEAN.replace(",", " , "),
    "a space before a quote": CLEAN.replace(",Köln", ', "Köln"'),
    "question marks": CLEAN.replace("\n,", "\n?,"),
    "spreadsheet errors": CLEAN.replace("\n,", "\n#DIV/0!,"),
    "other case": CLEAN.replace("7.25,Paris", "7.25,PARIS "),
    "separate accents": CLEAN.replace("Köln", "Ko\u0308ln", 1),
    "a title": f"Sales report\n\n{CLEAN}",
    "a padded title": f"Sales report,,,\n,,,\n{CLEAN}",
    "a full row of codes on top": f"X1,X2,X3,Y\n{CLEAN}",
    "a title with commas": f"Quarterly sales, by region, in euros, final\n\n{CLEAN}",
    "export details": f"Source,shop,,\nDate,2024-05-01,,\n{CLEAN}",
    "a separator line": f"sep=;\n{SEMICOLONS}",
    "a code fence": f"```csv\n{CLEAN}```\n",
    "units": f"{HEADER}\n(EUR),,(day),\n{BODY}",
    "empty rows": CLEAN.replace("yes\n", "yes\n\n,,,\n  \n"),
    "totals": f"{CLEAN}Total,,,2\n",
    "a repeated header": CLEAN.replace("\n,", f"\n{HEADER}\n,"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators under the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
}


def assert_clean(source, **options):
    table = load_table(source, "sold", TableOptions(**options)).table
    pd.testing.assert_frame_equal(table.features, FEATURES, check_categorical=False)
    assert [table.schema.classes[code] for code in table.target] == ["no", "yes", "no", "yes"]


def saved(folder, content, name="table.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("form", TEXTS)
def test_layouts(tmp_path, form):
    assert_clean(saved(tmp_path, TEXTS[form]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    assert_clean(saved(tmp_path, CLEAN.encode(encoding)))


@pytest.mark.parametrize("word", ["São Paulo", "crème", "España", "Tromsø", "£5", "12°C"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_one_word_is_enough_for_the_usual_encodings(tmp_path, word, encoding):
    path = saved(tmp_path, f"n,word\n1,{word}\n".encode(encoding))
    assert read_table(path, ReadOptions()).frame["word"][0] == word


@pytest.mark.parametrize("separator", [",", ", ", ";  ", " "])
def test_a_quoted_cell_is_unchanged(tmp_path, separator):
    note = 'said "a", "b";  "c"  '
    quoted = '"' + note.replace('"', '""') + '"'
    text = f"note|x|again\n{quoted}|1|{quoted}\n".replace("|", separator)
    frame = read_table(saved(tmp_path, text), ReadOptions(separator=separator[0])).frame
    assert frame.iloc[0].tolist()[::2] == [note, note]


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("site,Body,,y\n,mass,height,", ["site", "Body mass", "Body height", "y"]),
        ("site,Body,Body,y\nsite,mass,height,y", ["site", "Body mass", "Body height", "y"]),
        ("Trial,,,\n,Body,Body,y\nsite,mass,height,", ["site", "Body mass", "Body height", "y"]),
        ("site,Sales,,y\n,2023,2024,", ["site", "Sales 2023", "Sales 2024", "y"]),
        (",2023,2024,\nsite,mass,mass,y", ["site", "2023 mass", "2024 mass", "y"]),
        ("site,Arm,,y\n,left,right,\n,cm,cm,", ["site", "Arm left", "Arm right", "y"]),
        (",Body,,\nsite,mass,height,y", ["site", "mass", "height", "y"]),
        ("Source,shop,,\n,mass,height,y", ["Unnamed: 0", "mass", "height", "y"]),
    ],
)
def test_headers_of_several_rows(tmp_path, header, columns):
    body = "".join(f"\n{'ab'[n % 2]},{60 + n},1.{n},no" for n in range(8))
    frame = read_table(saved(tmp_path, header + body), ReadOptions(), ["y"]).frame
    assert (list(frame.columns), len(frame)) == (columns, 8)


def test_a_named_encoding(tmp_path):
    path = saved(tmp_path, "город,n\nОмск,1\nТула,2\n".encode("cp1251"))
    assert read_table(path, ReadOptions(encoding="cp1251")).frame["город"][1] == "Тула"


@given(st.lists(st.text(st.characters(categories="LNPS"), min_size=1), min_size=1, max_size=6))
def test_any_text_survives_utf8_and_quoting(tmp_path_factory, cells):
    cells = ["aĠa", *cells]  # as Windows-1252, its bytes look more like a word
    path = tmp_path_factory.mktemp("text") / "table.csv"
    pd.DataFrame({"size": 1.5, "words": cells, "weight": 2.5}).to_csv(path, index=False)
    assert read_table(path, ReadOptions()).frame["words"].tolist() == cells


def write_zip(frame, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("folder/table.csv", CLEAN)


WRITERS = {
    "t.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "t.tsv.bz2": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "t.csv.xz": lambda frame, path: frame.to_csv(path, index=False),
    "t.zip": write_zip,
    "t.PARQUET": lambda frame, path: frame.to_parquet(path),
    "indexed.parquet": lambda frame, path: frame.set_index("price").to_parquet(path),
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "t.jsonl": lambda frame, path: frame.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
    "t.arff": lambda frame, path: path.write_text(
        "@relation r\n@attribute price real\n@attribute city {Köln,Paris}\n@attribute seen date "
        "'yyyy-MM-dd'\n@attribute sold {no,yes}\n@data\n" + BODY.replace("\n,", "\n?,"),
        encoding="utf-8",
    ),
}


@pytest.fixture
def frame(tmp_path):
    return pd.read_csv(saved(tmp_path, CLEAN), parse_dates=["seen"])


@pytest.mark.parametrize("name", WRITERS)
def test_formats(tmp_path, frame, name):
    WRITERS[name](frame, tmp_path / name)
    assert_clean(tmp_path / name)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.set_axis([7, 7, 3, 1]),
        lambda frame: frame.astype(object),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype({"city": "category", "sold": "category"}),
        lambda frame: pl.from_pandas(frame).cast({"seen": pl.Date, "city": pl.Categorical}),
    ],
)
def test_frames(frame, convert):
    before = frame.copy()
    assert_clean(convert(frame))
    pd.testing.assert_frame_equal(frame, before)


def test_sheets(tmp_path, frame):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"about": ["sales"]}).to_excel(book, sheet_name="Cover", index=False)
        frame.to_excel(book, sheet_name="Data", index=False)
    assert_clean(path)
    assert list(read_table(path, ReadOptions(sheet="Cover")).frame) == ["about"]
    with pytest.raises(InputError, match="did you mean 'Data'"):
        assert_clean(path, sheet="Date")


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("1.5,a\n2.5,b\n3.5,a\n", ["column_1", "column_2"], 3),
        ("1,5;a\n2,5;b\n3,5;a\n", ["column_1", "column_2"], 3),
        ("a,x\nb,y\na,y\nb,x\n", ["column_1", "column_2"], 4),
        ("?,?,a\n1,2,b\n3,5,a\n", ["column_1", "column_2", "column_3"], 3),
        ("1,2,3\n" + "1,1,3\n2,2,1\n" * 6, ["column_1", "column_2", "column_3"], 13),
        ("colour,shape\nred,flat\nred,round\n", ["colour", "shape"], 2),
        ("0,1,2\n" + "0.5,1.5,0\n" * 12, ["0", "1", "2"], 12),
        ("land,2019,2020,2021\n" + "a,7,9,4\n" * 12, ["land", "2019", "2020", "2021"], 12),
        ("size,kind\nunknown,a\n1,a\n2,b\n3,b\n", ["size", "kind"], 4),
        ("size,kind\nsmall,a\n1,a\n2,b\n3,b\n", ["size", "kind"], 4),
        (",x\n0,2.5\n1,3.5\n", ["Unnamed: 0", "x"], 2),
        ("x,y\nr1,2.5,a\nr2,3.5,a\n", ["Unnamed: 0", "x", "y"], 2),
        ("Prices, in euros\n\nx,y\n1,2\n3,5\n", ["x", "y"], 2),
        ("0,1,2,3,4,5\n" * 2 + "1,1,1,1,1,1\n" * 3, list("012345"), 4),
        ("firm,x\nAcme,1\nBolt,2\nTotal,3\n", ["firm", "x"], 2),
        ("firm,x\nAcme,1\nBolt,2\nTotal,7\n", ["firm", "x"], 3),
        ("city\nNew York\nSan Jose\n", ["city"], 2),
        ('x,note\n1,"two\nlines"\n2,5" disk\n', ["x", "note"], 2),
    ],
)
def test_headers(tmp_path, text, columns, rows):
    frame = read_table(saved(tmp_path, text), ReadOptions()).frame
    assert (list(frame.columns), len(frame)) == (columns, rows)


@pytest.mark.parametrize("target", ["column_4", "4", "last"])
def test_naming_the_target_without_a_header(tmp_path, target):
    schema = load_table(saved(tmp_path, BODY), target, TableOptions()).table.schema
    assert (schema.target, schema.classes) == ("column_4", ("no", "yes"))


@pytest.mark.parametrize(
    ("text", "cause", "settled_by", "expected"),
    [
        ("x,y\n01/02/2024,a\n03/04/2024,b\n", "date_order", {"date_order": "mdy"}, "2024-01-02"),
        ("x,y\n01/02/2024,a\n03/04/2024,b\n", "01/02/2024", {"date_order": "dmy"}, "2024-02-01"),
        ("x;y\n1.234;a\n987;b\n", "`decimal", {"decimal": ","}, "1234.0"),
        ("x\ty\n1,234\ta\n2,500\tb\n", "1,234", {"decimal": ","}, "1.234"),
        ("x,y\n1,a\n2,b,3\n4,b\n5,a\n", "Line 3 has 3 cells", {"skip_bad_rows": True}, "1.0"),
        ("x,y\n1,a\n\n2\n4,b\n5,a\n", "Line 4.*skip_bad_rows", {"skip_bad_rows": True}, "1.0"),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(tmp_path, text, cause, settled_by, expected):
    path = saved(tmp_path, text)
    with pytest.raises(InputError, match=cause):
        load_table(path, "y", TableOptions())
    table = load_table(path, "y", TableOptions(**settled_by)).table
    assert str(table.features["x"][0]).startswith(expected)


def test_one_column_settles_the_spelling_of_another(tmp_path):
    text = "a;b;c;d;y\n1.234;0,5;01/02/2024;13/02/2024;n\n2.000;1,5;02/02/2024;14/02/2024;y\n"
    first = load_table(saved(tmp_path, text), "y", TableOptions()).table.features.iloc[0]
    assert (first["a"], first["c"]) == (1234, pd.Timestamp("2024-02-01"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "\n \n", "is empty"),
        ("t.csv", "x,y\n", "no rows"),
        ("t.csv", "x,x ,y\n1,2,3\n", "2 columns are named 'x'"),
        ("t.csv", 'x,y\n1,a\n2,"b\n3,c\n4,d\n', "Line 3 opens a quote"),
        ("t.csv", 'x,y\n1,a\n2,"b\n3,c\n4,"d"\n5,e\n', "Line 3 opens a quote"),
        ("t.csv", bytes(range(256)), "not text"),
        ("t.csv", (CLEAN * 9).replace("ö", "o").encode("utf-16-le"), "`encoding`"),
        ("t.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "can't be read"),
        ("t.parquet", CLEAN, "can't be read"),
        ("t.xlsx", CLEAN, "can't be read"),
        ("t.arff", CLEAN, "can't be read"),
        ("t.jsonl", '{"x": 1}\n[2]\n', "Line 2"),
        ("t.csv", "x," * 20_000 + "y\n", "limit is 20,000"),
        ("t.csv", f"x,y\n1,{'a' * 1_000_001}\n", "1,000,000 characters"),
        ("t.csv", f"x,y\n1,a\n2,{'a' * 9_000_000}\n3,b\n", "longer than the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(tmp_path, content, name), ReadOptions())


def test_a_file_of_empty_rows(tmp_path):
    with pytest.raises(InputError, match="Every row"):
        load_table(saved(tmp_path, "a,b\n,\n,\n"), None, TableOptions())


def test_what_is_not_a_table(tmp_path):
    for source, cause in ((tmp_path, "folder"), (tmp_path / "no.csv", "no file"), ([1], "list")):
        with pytest.raises(InputError, match=cause):
            read_table(source, ReadOptions())


def test_size_is_judged_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "max_bytes", lambda: 10_000)
    path = saved(tmp_path, gzip.compress(b"x,y\n" + b"1,2\n" * 10_000), "t.csv.gz")
    with pytest.raises(InputError, match="free memory"):
        read_table(path, ReadOptions())


def test_libsvm_lines_are_refused_by_name(tmp_path):
    (path := tmp_path / "t.dat").write_text("1;10.0 1:155.1 2:-1.8\n2;20.0 1:264.0 2:2.5e-3\n")
    with pytest.raises(InputError, match="LIBSVM"):
        read_table(path, ReadOptions())
