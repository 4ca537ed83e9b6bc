"""`predict`: a run's or a model file's predictions for new rows."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from tabduel.errors import InputError
from tabduel.fitted import file
from tabduel.fitted.model import FittedModel
from tabduel.fitted.predictions import PredictOptions, predicted_pieces
from tabduel.parameters import documented, options_from
from tabduel.tables.io.writing import check_destination, write_pieces, write_table
from tabduel.tables.options import ReadOptions, Source

Origin = str | Path | FittedModel

_OWN = {
    "run": "A run folder, a model file or a loaded model.",
    "data": "The new rows: a file's path, a frame, a dict or a list of dicts.",
    "out": "A .csv or .parquet file to write.",
}


@documented(**_OWN)
def predict(
    run: Origin,
    data: Source,
    *,
    out: str | Path | None = None,
    model: str | None = None,
    keep: str | Iterable[str] = (),
    threshold: float | None = None,
    interval: float | None = None,
    reasons: int | None = None,
    trust: str | Iterable[str] = (),
    quiet: bool = False,
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    skip_bad_rows: bool = False,
) -> pd.DataFrame:
    """One row per row of `data`: kept columns, the target's, then `p_<label>` for each class.

    A DataFrame's index is kept. Unseen levels and the like are counted on standard error.

    Examples
    --------
    >>> tabduel.predict("runs/churn", "new.csv", keep=["customer_id"])
    """
    given = locals()
    reading, options = options_from(ReadOptions, given), options_from(PredictOptions, given)
    if out is not None:
        check_destination(Path(out), data)
    pieces = predicted_pieces(_model_of(run, model, trust), data, reading, options)
    frame = pd.concat(pieces, ignore_index=True)
    if out is not None:
        write_table(frame, Path(out))
    return frame.set_axis(data.index) if isinstance(data, pd.DataFrame) else frame


@documented(**_OWN)
def predict_to_file(
    run: Origin,
    data: Source,
    out: str | Path,
    *,
    model: str | None = None,
    keep: str | Iterable[str] = (),
    threshold: float | None = None,
    interval: float | None = None,
    reasons: int | None = None,
    trust: str | Iterable[str] = (),
    quiet: bool = False,
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    skip_bad_rows: bool = False,
) -> None:
    """Like `predict`, in memory that does not grow with the rows of a Parquet or delimited file.

    Examples
    --------
    >>> tabduel.predict_to_file("churn.tabduel", "all_customers.parquet", "scores.parquet")
    """
    given = locals()
    reading, options = options_from(ReadOptions, given), options_from(PredictOptions, given)
    check_destination(Path(out), data)
    pieces = predicted_pieces(_model_of(run, model, trust), data, reading, options)
    write_pieces(pieces, Path(out))


def _model_of(run: Origin, name: str | None, trust: str | Iterable[str]) -> FittedModel:
    if isinstance(run, FittedModel):
        model = run
    elif not Path(run).is_dir() and (Path(run).is_file() or Path(run).suffix == file.SUFFIX):
        model = file.read(Path(run), trust)
    else:  # a model file needs neither of these, and starts sooner without them
        from tabduel.store.store import Store
        from tabduel.study.shipping import SavedModels

        with Store(run) as store:
            return SavedModels(store, trust).model(name)
    if name not in (None, model.name):
        raise InputError(
            f"This model is {model.name!r} alone; leave out --model, or export {name!r} too."
        )
    return model
