"""The one dtype of text columns. It is pandas 3's "str", which pandas 2 does not use by itself."""

import numpy as np
import pandas as pd

# Arrow-backed strings, with NaN for missing values. pandas 2.3 renamed the dtype.
TEXT = (
    pd.StringDtype("pyarrow_numpy")
    if pd.__version__.startswith("2.2.")
    else pd.StringDtype("pyarrow", na_value=np.nan)
)


def is_text(column: pd.Series) -> bool:
    """Whether the dtype is `TEXT`; categories and Python objects are not."""
    return bool(column.dtype == TEXT)


def as_text(column: pd.Series) -> pd.Series:
    """Any column as `TEXT`. Missing values stay missing, and integers keep every digit."""
    if isinstance(column.dtype, pd.CategoricalDtype):  # a plain cast goes through floats
        levels = column.cat.categories.astype(TEXT).array
        cells = levels.take(column.cat.codes.to_numpy(), allow_fill=True)
        return pd.Series(cells, index=column.index, name=column.name)
    return column if is_text(column) else column.astype(TEXT)
