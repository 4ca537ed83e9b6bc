"""A model's predictions for a file or a frame, as the table that `predict` gives."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from tabduel.errors import InputError, printable
from tabduel.fitted.model import FittedModel, decide
from tabduel.fitted.reasons import as_columns
from tabduel.tables import names
from tabduel.tables.new_rows import Novelties, read_new_pieces
from tabduel.tables.options import ReadOptions, Source
from tabduel.tables.schema import Schema
from tabduel.tables.table import Finding


@dataclass(frozen=True, kw_only=True)
class PredictOptions:
    """The keywords of `predict` that shape its result."""

    keep: str | Iterable[str] = ()
    threshold: float | None = None
    interval: float | None = None
    reasons: int | None = None
    quiet: bool = False

    def __post_init__(self) -> None:
        if not (self.reasons is None or (isinstance(self.reasons, Integral) and self.reasons > 0)):
            raise InputError(
                f"--reasons can't be {self.reasons!r}; pass a number of columns, like 3."
            )


def predicted_pieces(
    model: FittedModel, data: Source, reading: ReadOptions, options: PredictOptions
) -> Iterator[pd.DataFrame]:
    keep = options.keep
    keep = list(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else [keep]
    findings: list[Finding] = []
    novelties = Novelties(model.seen)
    for new in read_new_pieces(data, model.schema, reading):
        kept = new.cells[names.find_all(keep, list(new.cells.columns))]
        findings += new.findings
        novelties.count(new.features)
        yield _beside(kept, _predictions(model, new.features, options))
    notes = [finding.message for finding in (*findings, *novelties.findings())]
    for note in (
        () if options.quiet else notes + ([_about_effects(model)] if options.reasons else [])
    ):
        print(printable(note), file=sys.stderr)


def _about_effects(model: FittedModel) -> str:
    classes = model.schema.classes
    (base,) = model.predict_typed(as_columns(model.typical, model.schema.roles))
    if len(classes) > 2:
        what = "the predicted class's probability, from that of a typical row"
    elif classes:
        what = f"the probability of {classes[1]!r}, from a typical row's {base[1]:.6g}"
    else:
        what = f"{model.schema.target!r}, from a typical row's {base:.6g}"
    return f"Effects are changes in {what}. Over all columns, they add up to the prediction."


def _predictions(
    model: FittedModel, features: pd.DataFrame, options: PredictOptions
) -> pd.DataFrame:
    threshold, target = model.threshold_or(options.threshold), model.schema.target
    predicted = model.predict_typed(features)
    parts = [as_frame(predicted, model.schema, threshold)]
    if options.interval is not None:
        ends = model.intervals.around(features, predicted, options.interval)
        parts.append(pd.DataFrame(ends, columns=[f"{target}_low", f"{target}_high"]))
    if options.reasons:
        parts.append(model.reasons_typed(features, predicted).largest(options.reasons))
    return pd.concat(parts, axis="columns")


def as_frame(predicted: np.ndarray, schema: Schema, threshold: float | None) -> pd.DataFrame:
    """The target's column, then `p_<label>` for each class."""
    if not schema.classes:
        return pd.DataFrame({schema.target: predicted})
    frame = pd.DataFrame(predicted, columns=[f"p_{label}" for label in schema.classes])
    frame.insert(0, schema.target, decide(predicted, schema, threshold), allow_duplicates=True)
    return frame


def _beside(kept: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """A kept column with a prediction's name, such as the true target, becomes `given_<name>`."""
    kept = kept.rename(columns={name: f"given_{name}" for name in predictions})
    frame = pd.concat([kept, predictions], axis="columns")
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"Two columns of the result would be named {name!r}; rename the table's.")
    return frame
