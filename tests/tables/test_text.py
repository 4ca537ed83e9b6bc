"""Text columns have one dtype on every version of pandas."""

import pandas as pd
import pytest

from tabduel.tables.text import as_text, is_text

LONG = 2**62 + 1


@pytest.mark.parametrize(
    ("cells", "dtype", "expected"),
    [
        (["NA", None], object, "NA"),
        (["0389", None], "string", "0389"),
        (["a", None], "category", "a"),
        ([LONG, None], object, str(LONG)),
        ([LONG, None], "Int64", str(LONG)),
        ([LONG, None], "int64[pyarrow]", str(LONG)),
        ([LONG, None], pd.CategoricalDtype([LONG]), str(LONG)),
        ([1.5, None], float, "1.5"),
        (["2024-01-31", None], "datetime64[s]", "2024-01-31"),
    ],
)
def test_missing_values_stay_missing(cells, dtype, expected):
    column = pd.Series(cells, dtype=dtype, index=[7, 3], name="x")
    text = as_text(column)
    assert (is_text(column), is_text(text)) == (False, True)
    assert (text[7], text.isna().tolist(), text.name) == (expected, [False, True], "x")
