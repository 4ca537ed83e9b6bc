"""New rows are read like the training table, and the output is safe to open."""

import csv

import numpy as np
import pandas as pd
import pytest

import tabduel
from tabduel.cli.app import run

ROW = pd.DataFrame({"size": [1.234], "kind": ["a"], "seen": [pd.Timestamp("2024-02-01")]})


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """Trained on a file with decimal commas and the day first. Large sizes are '=big'."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("predict")
    size = rng.uniform(0, 4, 2000).round(2)
    frame = pd.DataFrame({"id": range(2000), "size": size})
    frame["label"] = np.where(size + rng.normal(0, 0.7, 2000) > 2, "=big", "small")
    frame["kind"] = rng.choice(["a", "b"], 2000)
    frame["seen"] = np.datetime64("2024-01-01") + rng.integers(365, size=2000)
    frame.to_csv(folder / "t.csv", sep=";", decimal=",", date_format="%d/%m/%Y", index=False)
    settings = {"models": "linear", "trials": 1, "jobs": 1, "progress": False}
    return tabduel.compare(folder / "t.csv", "label", out=folder / "run", **settings)


def predict(fitted, folder, text, *options, out="out.csv"):
    (folder / "new.csv").write_text(text)
    paths = [str(fitted.path), str(folder / "new.csv"), "--out", str(folder / out)]
    return run(["predict", *paths, *options])


def test_rows_keep_their_order_and_index(fitted):
    frame = pd.concat([ROW.assign(size=3.9), ROW.assign(size=0.1)]).set_axis([9, 4])
    predicted = fitted.predict(frame)
    assert list(predicted.columns) == ["label", "p_=big", "p_small"]
    assert predicted["label"].to_dict() == {9: "=big", 4: "small"}


@pytest.mark.parametrize(
    "text",
    [
        "size;kind;seen\n1,234;a;01/02/2024\n",
        "Seen,extra,KIND,size\n2024-02-01,7, A ,1.234\n",
        "New rows\nsize,kind,seen\n1.234,a,45323\n",
        "7;1,234;a;01/02/2024\n",
        "7;1,234;small;a;01/02/2024\n",
    ],
)
def test_one_row_is_read_like_the_training_file(fitted, tmp_path, text):
    assert predict(fitted, tmp_path, text, out="out.parquet") == 0
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), fitted.predict(ROW))


def test_what_is_new_is_counted_per_column(fitted, tmp_path, capsys):
    text = "size,kind,seen\n,z,2024-01-01\n,,\n1,z,2024-01-01\n2,z,2024-01-01\n"
    assert predict(fitted, tmp_path, text) == 0
    said = capsys.readouterr().err
    assert "'size' is blank in 2 of 4 rows" in said
    assert "'kind' has a level unseen in training in 3 of 4 rows" in said
    assert pd.read_csv(tmp_path / "out.csv")["p_small"].between(0, 1).tolist() == [True] * 4


def test_kept_columns_are_unchanged_but_never_formulas(fitted, tmp_path):
    ids = ["007", "12345678901234567890", "-5", "=1+1", "@x", "-2+3"]
    text = "@id,label,size,kind,seen\n" + "".join(
        f"{each},small,3.9,a,2024-01-01\n" for each in ids
    )
    assert predict(fitted, tmp_path, text, "--keep", "@id,label") == 0
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert header == ["'@id", "given_label", "label", "p_=big", "p_small"]
    assert [row[0] for row in rows] == [*ids[:3], "'=1+1", "'@x", "'-2+3"]
    assert rows[0][1:3] == ["small", "'=big"]
    assert predict(fitted, tmp_path, text, "--keep", "@id", out="out.parquet") == 0
    assert pd.read_parquet(tmp_path / "out.parquet")["@id"].tolist() == ids


@pytest.mark.parametrize(
    ("text", "options", "out", "cause"),
    [
        ("size,seen\n1,2024-01-01\n", [], "out.csv", "lacks the column 'kind'"),
        ("size,kind,seen\n" + "big,a,2024-01-01\n" * 3, [], "out.csv", "held numbers"),
        ("1.5,a\n2.5,a\n", [], "out.csv", "5 columns in order"),
        ("size,kind,seen\n1,a,2024-01-01\n", ["--keep", "id"], "out.csv", "no column 'id'"),
        ("size,kind,seen\n1,a,2024-01-01\n", [], "new.csv", "would be lost"),
        ("size,kind,seen\n1,a,2024-01-01\n", [], "out.xlsx", ".csv or .parquet"),
    ],
)
def test_refusals_write_nothing(fitted, tmp_path, capsys, text, options, out, cause):
    assert predict(fitted, tmp_path, text, *options, out=out) == 2
    assert cause in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]
