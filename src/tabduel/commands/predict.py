"""`predict`: a run's predictions for new rows."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.reporting.format import printable
from tabduel.store.store import Store
from tabduel.study.shipped import ShippedModel
from tabduel.tables import names
from tabduel.tables.io.writing import check_destination, write_pieces, write_table
from tabduel.tables.new_rows import Novelties, read_new_pieces
from tabduel.tables.options import ReadOptions, Source
from tabduel.tables.schema import Schema
from tabduel.tables.table import Finding, Task


def predict(
    run: str | Path, data: Source, *, out: str | Path | None = None, **options: Any
) -> pd.DataFrame:
    """One row per row of `data`: kept columns, the target's, then `p_<label>` for each class.

    The options are `model`, `keep`, `trust`, `quiet` and those for reading. A DataFrame's index is
    kept. Unless `quiet`, what is new in `data` goes to standard error.
    """
    if out is not None:
        check_destination(Path(out), data)
    frame = pd.concat(_predictions(run, data, **options), ignore_index=True)
    if out is not None:
        write_table(frame, Path(out))
    return frame.set_axis(data.index) if isinstance(data, pd.DataFrame) else frame


def predict_to_file(run: str | Path, data: Source, out: str | Path, **options: Any) -> None:
    """Like `predict`, in memory that does not grow with the rows of a Parquet or delimited file."""
    check_destination(Path(out), data)
    write_pieces(_predictions(run, data, **options), Path(out))


def _predictions(
    run: str | Path,
    data: Source,
    *,
    model: str | None = None,
    keep: str | Iterable[str] = (),
    trust: Iterable[str] = (),
    quiet: bool = False,
    **read_options: Any,
) -> Iterator[pd.DataFrame]:
    keep = keep if isinstance(keep, str) else list(keep)
    findings: list[Finding] = []
    with Store(run) as store:
        shipped = ShippedModel(store, model, trust)
        training = _learnt_from(store.task(), refitted=bool(shipped.fits[-1]))
        novelties = Novelties(Novelties.summarize(training))
        for new in read_new_pieces(data, shipped.schema, ReadOptions(**read_options)):
            kept = new.cells[names.find_all(keep, list(new.cells.columns))]
            findings += new.findings
            novelties.count(new.features)
            yield _beside(kept, _as_frame(shipped.predict(new.features), shipped.schema))
    for finding in () if quiet else (*findings, *novelties.findings()):
        print(printable(finding.message), file=sys.stderr)


def _learnt_from(task: Task, refitted: bool) -> pd.DataFrame:
    used = np.zeros(len(task.table.target), bool)
    used[task.split.learnable()] = refitted
    for fold in task.split.folds:
        used[fold.train] = True
    return task.table.features[used]


def _as_frame(predicted: np.ndarray, schema: Schema) -> pd.DataFrame:
    if not schema.classes:
        return pd.DataFrame({schema.target: predicted})
    frame = pd.DataFrame(predicted, columns=[f"p_{label}" for label in schema.classes])
    labels = np.array(schema.classes)[predicted.argmax(axis=1)]
    frame.insert(0, schema.target, labels, allow_duplicates=True)
    return frame


def _beside(kept: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """A kept column with a prediction's name, such as the true target, becomes `given_<name>`."""
    kept = kept.rename(columns={name: f"given_{name}" for name in predictions})
    frame = pd.concat([kept, predictions], axis="columns")
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"Two columns of the result would be named {name!r}; rename the table's.")
    return frame
