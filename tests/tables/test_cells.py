"""Numbers, dates and levels, one spelling at a time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabduel import InputError
from tabduel.tables.parsing.cells import canonical, to_levels
from tabduel.tables.parsing.dates import to_dates
from tabduel.tables.parsing.numbers import decimal_mark, to_numbers


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        (" +1.5e3 ", 1500),
        ("1,234,567.5", 1234567.5),
        ("1.234.567,5", 1234567.5),
        ("1\u00a0234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("12,34,567", 1234567),
        ("0,125", 0.125),
        ("−3", -3),
        ("-$3.50", -3.5),
        ("(3)", -3),
        ("3,5 €", 3.5),
        ("12.5%", 0.125),
        ("１２", 12),
        ("'7'", 7),
        *[(cell, np.nan) for cell in ("inf", "n/a", "-", "1 2", "1,2,3", "0x1F", "12 kg")],
    ],
)
def test_numbers(cell, number):
    np.testing.assert_equal(to_numbers(pd.Series([cell, None, "2"])), [number, np.nan, 2])


def test_a_column_typed_with_both_decimal_marks():
    assert to_numbers(pd.Series(["1.5", "2,5", "3.5"])).tolist() == [1.5, 2.5, 3.5]


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5), st.booleans())
def test_amounts_in_either_convention(cents, continental):
    swap = str.maketrans(".,", ",.") if continental else {}
    cells = pd.Series([f"{each / 100:,.2f}".translate(swap) for each in cents])
    assert to_numbers(cells).tolist() == [each / 100 for each in cents]


@pytest.mark.parametrize(
    ("cell", "separator", "saved", "mark"),
    [
        ("1.234", ",", "", "."),
        ("1,234", ",", "", "."),
        ("1.234", "\t", "", "."),
        ("1,234", ";", ",", ","),
        ("1.234", ";", ",", ","),
        ("1.234", ",", ",", "."),
        ("1.25", ";", ",", "."),
        ("1,234", ";", ".", None),
        ("1.234", "", ",", None),
    ],
)
def test_the_decimal_mark_of_a_short_file(cell, separator, saved, mark):
    if mark:
        assert decimal_mark({"x": [cell]}, separator, saved) == mark
    else:
        with pytest.raises(InputError, match="--decimal"):
            decimal_mark({"x": [cell]}, separator, saved)


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *[
            (cell, "2024-01-31")
            for cell in (
                *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31-Jan-24"),
                *("31 Jan 2024", "January 31st, 2024", "Wed, 31 Jan 2024", "31JAN2024", "45322"),
            )
        ],
        ("01.02.2024", "2024-02-01"),
        ("13/02/85", "1985-02-13"),
        ("2024-02", "2024-02-01"),
        ("Feb 2024", "2024-02-01"),
        ("2/13/2024 5:30 PM", "2024-02-13 17:30"),
        ("2024-02-01 5:30 PM", "2024-02-01 17:30"),
        ("2024-02-01T10:00:00+02:00", "2024-02-01 08:00"),
        ("9:15", "1970-01-01 09:15"),
        *[(cell, "NaT") for cell in ("2024-02-31", "soon", "today", "12", "1.2.10")],
    ],
)
def test_dates(cell, moment):
    assert to_dates(pd.Series([cell, None])).astype(object).tolist() == [
        pd.Timestamp(moment),
        pd.NaT,
    ]


def test_a_column_with_both_date_orders_is_refused():
    with pytest.raises(InputError, match="day first and others"):
        to_dates(pd.Series(["13/01/2024", "01/13/2024"]), "dmy")


@pytest.mark.parametrize(
    "spellings",
    [
        [1, 1.0, np.float32(1), "1", " 01 ", "1.00", True, "TRUE"],
        [0, -0.0, "0", False, "false"],
        [0.00001, "0.000010"],
        ["New York", " new  york ", "NEW YORK.", "Ｎew\u00a0York\x00"],
    ],
)
def test_spellings_of_one_level(spellings):
    assert len({canonical(each) for each in spellings}) == 1


def test_different_levels_stay_apart():
    cells = [
        "1",
        "10",
        "100",
        "1e2",
        "-1",
        "9007199254740993",
        "9007199254740992",
        "none",
        "-",
        ".",
    ]
    assert to_levels(pd.Series(cells)).nunique() == len(cells)
