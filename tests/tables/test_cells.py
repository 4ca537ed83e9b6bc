"""Numbers, durations and dates, one spelling at a time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabduel.tables.parsing.cells import AmbiguousCellError
from tabduel.tables.parsing.dates import DateFormat
from tabduel.tables.parsing.numbers import NumberFormat, to_numbers
from tabduel.tables.text import TEXT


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
        ("12.50-", -12.5),
        ("1.234,50 €-", -1234.5),
        ("3,5 €", 3.5),
        ("12.5%", 0.125),
        ("１２", 12),
        ("'7'", 7),
        *[
            (cell, np.nan)
            for cell in ("inf", "n/a", "-", "1 2", "1,2,3", "-1-", "1-2", "0x1F", "12 kg")
        ],
    ],
)
def test_numbers(cell, number):
    np.testing.assert_equal(to_numbers(pd.Series([cell, None, "2"])), [number, np.nan, 2])


def test_a_column_typed_with_both_decimal_marks():
    assert to_numbers(pd.Series(["1.5", "2,5", "3.5"])).tolist() == [1.5, 2.5, 3.5]


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5), st.booleans())
def test_amounts_in_either_convention(cents, continental):
    swap = str.maketrans(".,", ",.") if continental else {}
    cells = pd.Series([f"${each / 100:,.2f}".translate(swap) for each in cents], dtype=TEXT)
    form = GROUPED_COMMA if continental else GROUPED_POINT
    assert form.parse(cells).tolist() == form.parse_cells(cells).tolist()
    assert to_numbers(cells).tolist() == [each / 100 for each in cents]


POINT, COMMA, OPEN = NumberFormat("."), NumberFormat(","), NumberFormat()
GROUPED_POINT, GROUPED_COMMA = NumberFormat(".", thousands=True), NumberFormat(",", thousands=True)


@pytest.mark.parametrize(
    ("cell", "saved", "separator", "option", "number"),
    [
        ("1.234", OPEN, ",", None, 1.234),
        ("1.234", OPEN, "\t", None, 1.234),
        ("1,25", OPEN, ";", None, 1.25),
        ("1.25", OPEN, ";", None, 1.25),
        ("1.234", OPEN, ";", None, None),
        ("1,234", OPEN, ",", None, None),
        ("1,234", OPEN, ",", ",", 1.234),
        ("1,234", POINT, ",", None, 1234),
        ("1,234", POINT, ";", None, None),
        ("1,234", GROUPED_POINT, "", None, 1234),
        ("12,5", GROUPED_POINT, ",", None, None),
        ("12,5", GROUPED_POINT, ",", ".", 12.5),
        ("1,234", GROUPED_POINT, ",", ",", 1.234),
        ("1.25", POINT, ";", ",", None),
        ("1,234", COMMA, ";", None, 1.234),
        ("1.234", COMMA, ";", None, 1234),
        ("1.234", COMMA, ",", None, 1.234),
        ("1.234", COMMA, "", None, None),
        ("1.25", COMMA, ";", None, None),
        ("1.234", GROUPED_COMMA, ",", None, 1234),
    ],
)
def test_the_decimal_mark_of_a_new_cell(cell, saved, separator, option, number):
    form, column = saved.for_file(separator, option), pd.Series([cell], dtype=TEXT)
    if number:
        assert form.parse(column).tolist() == [number]
    else:
        with pytest.raises(AmbiguousCellError, match="--decimal"):
            form.parse(column)


@given(st.timedeltas(-pd.Timedelta(days=9999), pd.Timedelta(days=9999)))
def test_durations_as_python_and_pandas_write_them(span):
    cells = [span, str(span), str(pd.Timedelta(span)), pd.Timedelta(span).isoformat()]
    seconds = NumberFormat(duration=True).parse_cells(cells)
    assert seconds.tolist() == pytest.approx([span.total_seconds()] * 4, abs=1e-6, rel=0)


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
        ("2024-02-01 12:30 AM", "2024-02-01 00:30"),
        *[(cell, "2024-07-01") for cell in ("2024Q3", "Q3 2024", "2024-H2", "2024M07", "2024-W27")],
        ("2024-07-01/2024-07-07", "2024-07-01"),
        ("9:15", "1970-01-01 09:15"),
        *[(cell, "NaT") for cell in ("2024-02-31", "soon", "today", "12", "1.2.10", "2024Q5")],
    ],
)
def test_dates(cell, moment):
    order = "mdy" if cell == "1/31/24" else "dmy" if cell == "13/02/85" else ""
    parsed = DateFormat(order, zone="UTC").parse(pd.Series([cell, None], dtype=TEXT))
    assert parsed.dtype == "datetime64[us]"
    assert parsed.astype(object).tolist() == [pd.Timestamp(moment), pd.NaT]


@given(st.datetimes(), st.sampled_from(["hours", "minutes", "seconds", "auto"]), st.booleans())
def test_iso_dates_are_the_same_by_the_column_and_by_the_cell(moment, precision, zoned):
    cell = moment.replace(year=moment.year % 400 + 1800, day=1).isoformat(timespec=precision)
    cell += "-03:30" * zoned
    form = DateFormat(zone="Europe/Berlin")
    assert form.parse(pd.Series([cell], dtype=TEXT)).to_numpy() == form.parse_cells([cell])
