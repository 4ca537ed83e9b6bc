"""The order, century and time zone of dates."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabduel import InputError
from tabduel.tables.loading import load_table
from tabduel.tables.new_rows import read_new_rows
from tabduel.tables.options import ReadOptions, TableOptions

DAILY = pd.date_range("2023-01-01", periods=400)
MONTHLY = pd.date_range("2005-01-01", periods=200, freq="MS")


def load(days, spelling, **options):
    frame = pd.DataFrame({"when": days.strftime(spelling)})
    return load_table(frame, None, TableOptions(**options)).table


@pytest.mark.parametrize(
    "days", [DAILY, MONTHLY, MONTHLY + pd.offsets.MonthEnd(), MONTHLY + pd.Timedelta(days=24)]
)
@pytest.mark.parametrize("spelling", ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d", "%y-%m-%d %H:%M"])
def test_a_year_in_front_is_asked_about_and_then_holds_for_new_rows(days, spelling):
    with pytest.raises(InputError, match="year first or last"):
        load(days, spelling)
    table = load(days, spelling, date_order="ymd")
    assert table.features.when.tolist() == days.tolist()
    new = read_new_rows(
        pd.DataFrame({"when": ["25-03-04", "00-00-00"]}), table.schema, ReadOptions()
    )
    assert new.features.when[0] == pd.Timestamp("2025-03-04")


@given(
    st.dates(pd.Timestamp("1971").date(), pd.Timestamp("2024").date()),
    st.integers(60, 900),
    st.sampled_from(["%y-%m-%d", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y"]),
)
def test_a_run_of_days_is_read_rightly_or_asked_about(start, count, spelling):
    days = pd.date_range(start, periods=count)
    try:
        assert load(days, spelling).features.when.tolist() == days.tolist()
    except InputError:
        assert spelling.startswith("%y") or set(days.year) == {2001}


@pytest.mark.parametrize("slip", ["32/01/24", "99/01/24", "00/00/00"])
def test_one_slip_does_not_move_the_year(slip):
    frame = pd.DataFrame({"when": [*DAILY.strftime("%d/%m/%y"), slip]})
    table = load_table(frame, None, TableOptions()).table
    assert table.features.when[:-1].tolist() == DAILY.tolist()


def read_new(table, *cells, **options):
    return read_new_rows(pd.DataFrame({"when": cells}), table.schema, ReadOptions(**options))


def test_a_column_with_both_date_orders_is_refused():
    with pytest.raises(InputError, match="day first and others"):
        load_table(pd.DataFrame({"when": ["13/01/2024", "01/13/2024"]}), None, TableOptions())


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("date_of_birth", 1940, 1999),
        ("dob", 1930, 1960),
        ("born", 1921, 2005),
        ("born", 1950, 2024),
        ("born", 2010, 2024),
        ("when", 1940, 1999),
        ("when", 1962, 2024),
        ("when", 1995, 2024),
        ("matures", 2024, 2055),
    ],
)
@pytest.mark.parametrize("spelling", ["%d/%m/%y", "%d-%b-%y"])
def test_two_digit_years_get_their_century_and_new_rows_keep_it(name, first, last, spelling):
    days = pd.date_range(str(first), f"{last}-12-31", freq="97D")
    frame = pd.DataFrame({name: days.strftime(spelling)})
    table = load_table(frame, None, TableOptions(date_order="dmy")).table
    assert table.features[name].tolist() == days.tolist()
    assert read_new_rows(frame[:1], table.schema, ReadOptions()).features[name][0] == days[0]


def test_short_years_in_new_rows_follow_the_full_ones_of_training():
    table = load(pd.date_range("1940", "1999", freq="97D"), "%d/%m/%Y")
    assert read_new(table, "13/02/45").features.when[0] == pd.Timestamp("1945-02-13")


def test_a_date_in_another_order_is_refused_until_the_option_settles_it():
    table, cells = load(DAILY, "%d/%m/%Y"), ("01/02/2023", "03/02/2023", "01/25/2023")
    with pytest.raises(InputError, match="'when', 01/25/2023 is not in the order dmy"):
        read_new(table, *cells)
    assert read_new(table, *cells, date_order="mdy").features.when.dt.day.tolist() == [2, 2, 25]
    confirmed = read_new(table, *cells, date_order="dmy")
    assert confirmed.features.when.dt.day.fillna(0).tolist() == [1, 3, 0]
    assert [finding.kind for finding in confirmed.findings] == ["unreadable"]


def test_an_order_that_training_left_open_is_never_taken_from_other_rows():
    table = load(DAILY, "%Y-%m-%d")
    assert read_new(table, "25/01/2023").features.when[0] == pd.Timestamp("2023-01-25")
    with pytest.raises(InputError, match="01/02/2023 could have the day or the month first"):
        read_new(table, "25/01/2023", "01/02/2023")


@pytest.mark.parametrize("as_text", [False, True])
def test_the_training_zone_applies_to_new_rows(as_text):
    clock = pd.Series(pd.date_range("2024-01-01", periods=50, freq="7h"))
    zoned = clock.dt.tz_localize("Asia/Tokyo")
    frame = pd.DataFrame({"when": zoned.astype(str) if as_text else zoned})
    table = load_table(frame, None, TableOptions()).table
    assert table.features.when.tolist() == clock.tolist()
    for cells, notes in ((zoned.dt.tz_convert("UTC"), 0), (zoned.astype(str), 0), (clock, 1)):
        new = read_new(table, *cells)
        assert new.features.equals(table.features)
        assert [finding.kind for finding in new.findings] == ["zone"] * notes


def test_a_zone_that_training_lacked_is_reported():
    new = read_new(load(DAILY, "%Y-%m-%d"), "2024-01-01 09:00+09:00")
    assert new.features.when[0] == pd.Timestamp("2024-01-01 09:00")
    assert "count as written" in new.findings[0].message
