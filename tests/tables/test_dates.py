"""Dates with a two-digit year, which could be at either end."""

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
    with pytest.raises(InputError, match="--date-order ymd"):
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
