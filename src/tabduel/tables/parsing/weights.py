"""The column that `--weight` names."""

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.tables.parsing.cells import is_filled, spell
from tabduel.tables.parsing.measurements import Conventions, measure_numbers
from tabduel.tables.table import Finding


def without_zero_weights(
    frame: pd.DataFrame, name: str, conventions: Conventions, rows: str
) -> tuple[pd.DataFrame, pd.Series, list[Finding]]:
    """The other rows, their weights as yet unchecked, and a count of those left out."""
    weights = measure_numbers(frame[name], conventions).values.set_axis(frame.index)
    if (zero := weights == 0).all():
        raise InputError(f"Every weight in {name!r} is zero; pass another column to --weight.")
    message = f"{rows} with a weight of 0 were left out: {zero.sum():,}."
    findings = [Finding("zero-weight", name, message)] if zero.any() else []
    return frame[~zero], weights[~zero], findings


def checked_weights(cells: pd.Series, weights: pd.Series) -> np.ndarray:
    """Those of the `cells`' rows, which must all be positive numbers."""
    values = weights[cells.index].to_numpy(np.float64)
    if len(bad := cells[~(np.isfinite(values) & (values > 0))]):
        first = bad.tolist()[0]
        example = repr(spell(first)[:40]) if is_filled(first) else "a missing value"
        raise InputError(
            f"A weight must be a number from 0 up, but in {len(bad):,} of its rows {cells.name!r} "
            f"holds something else, such as {example}; correct them, or leave out --weight."
        )
    return values
