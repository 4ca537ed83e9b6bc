import json
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

from tabduel.cli import table_options
from tabduel.cli.app import run
from tabduel.tables.options import ReadOptions, TableOptions

ODD = "[bold]x\x1b[2J"


@pytest.fixture
def data(tmp_path):
    y = np.arange(60) % 2
    columns = {"id": range(60), ODD: np.sin(range(60)), "refund, EUR": 5.5 * y, "y": y}
    pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    return str(tmp_path / "t.csv")


def test_json(data, capsys):
    assert run(["inspect", data, "--target", "y", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["rows"] == 60
    roles = {"id": "dropped", ODD: "numeric", "refund, EUR": "numeric", "y": "categorical"}
    assert printed["columns"] == roles
    found = [(each["kind"], each["column"]) for each in printed["findings"]]
    assert found == [("leak", "refund, EUR"), ("identifier", "id")]


def test_names_stay_text_and_the_option_can_be_pasted(data, capsys):
    assert run(["inspect", data, "--target", "y"]) == 0
    printed = capsys.readouterr().out
    assert "[bold]x\\x1b[2J" in printed
    assert "--drop 'refund, EUR'" in printed
    assert run(["inspect", data, "--target", "y", "--drop", "refund, EUR"]) == 0
    assert "Check first" not in capsys.readouterr().out


def test_without_a_target(data, capsys):
    assert run(["inspect", data, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["columns"]["y"] == "numeric"
    assert [each["kind"] for each in printed["findings"]] == ["identifier"]


def test_bad_input_is_one_line_and_status_2(data, capsys):
    assert run(["inspect", data, "--target", "idd"]) == 2
    assert capsys.readouterr().err == "tabduel: There is no column 'idd'; did you mean 'id'?\n"


def test_every_keyword_is_an_option():
    assert set(table_options.TABLE) == {field.name for field in fields(TableOptions)}
    assert set(table_options.READING) == {field.name for field in fields(ReadOptions)}


def test_with_nothing_to_report_it_says_what_it_checked(data, capsys):
    assert run(["inspect", data, "--target", "y", "--drop", "refund, EUR"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Checked for duplicates, far-off values, near-duplicates, leaks" in printed
    assert "later rows" not in printed  # 60 rows are too few for that


def test_consequences_are_in_the_metric_asked_for(data, capsys):
    assert run(["inspect", data, "--target", "y", "--metric", "auc", "--json"]) == 0
    consequence = json.loads(capsys.readouterr().out)["findings"][0]["consequence"]
    assert (consequence["metric"], consequence["as_run"]) == ("auc", 1)
