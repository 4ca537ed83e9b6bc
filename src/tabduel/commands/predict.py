"""`predict`: a run's predictions for new rows."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from tabduel.commands.shipped import ShippedModel
from tabduel.store.store import Store
from tabduel.tables.prepare import Source, read_table


def predict(
    run: str | Path, data: Source, *, model: str | None = None, trust: Iterable[str] = ()
) -> pd.DataFrame:
    """One row per row of `data`: the target's column, then `p_<label>` for each class."""
    with Store(run) as store:
        shipped = ShippedModel(store, model, trust)
        schema = shipped.schema
        predicted = shipped.predict(schema.features(read_table(data)))
    if not schema.classes:
        return pd.DataFrame({schema.target: predicted})
    frame = pd.DataFrame(predicted, columns=[f"p_{label}" for label in schema.classes])
    frame.insert(0, schema.target, np.array(schema.classes)[predicted.argmax(axis=1)])
    return frame
