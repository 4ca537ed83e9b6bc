"""A weighted blend of saved fits, with the schema that reads rows for it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tabduel.decisions.calibration import sharpened
from tabduel.decisions.costs import require_two_classes
from tabduel.decisions.intervals import Intervals
from tabduel.decisions.rates import at_true_rates
from tabduel.errors import InputError
from tabduel.fitted.member import Member
from tabduel.fitted.reasons import Reasons, Typical, as_columns, explain_rows
from tabduel.models.encoding import Columns
from tabduel.tables.new_rows import typed_columns
from tabduel.tables.schema import Schema

ROWS_PER_CHUNK = 50_000


@dataclass(frozen=True, eq=False)
class FittedModel:
    """A model to ship. It stays in memory, pickles, and may be shared between threads.

    `rows` are raw, as in the training table: a DataFrame, a dict for one row, or a list of dicts.

    >>> model = tabduel.load_model("churn.tabduel")
    >>> model.predict_proba({"age": 41, "plan": "basic"})
    array([[0.31, 0.69]])
    """

    name: str  # as `--model` takes it
    schema: Schema = field(repr=False)
    members: Sequence[Member] = field(repr=False)
    power: float = field(repr=False)  # calibrates the blend's probabilities
    seen: dict[str, Any] = field(repr=False)  # for `Novelties`
    typical: Typical = field(repr=False)  # the row that reasons start from
    # Per class, its share of the training sample over its share of the table, if they differ.
    over_represented: Sequence[float] | None = field(repr=False)
    threshold: float | None  # that the run's costs chose; without one, the likeliest class wins
    # For regression. It is called when intervals are first wanted, as it may have to fit them.
    calibrate: Callable[[], Intervals] | None = field(repr=False)

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of `predict_proba`'s columns."""
        if not self.schema.classes:
            raise AttributeError("A regression model has no classes_.")
        return np.array(self.schema.classes)

    def predict(self, rows: Any, threshold: float | None = None) -> np.ndarray:
        """A label or a value for each of `rows`. A `threshold` replaces the model's own."""
        threshold = self.threshold_or(threshold)
        return decide(self.predict_typed(typed_columns(rows, self.schema)), self.schema, threshold)

    def predict_proba(self, rows: Any) -> np.ndarray:
        """For each of `rows`, the probability of each of `classes_`."""
        if not self.schema.classes:
            raise InputError("A regression model has no probabilities; call predict.")
        return self.predict_typed(typed_columns(rows, self.schema))

    def predict_interval(self, rows: Any, interval: float = 0.9) -> np.ndarray:
        """For each of `rows`, a low and a high value that hold its target with this probability."""
        intervals, columns = self.intervals, typed_columns(rows, self.schema)
        return intervals.around(columns, self.predict_typed(columns), interval)

    def reasons(self, rows: Any) -> Reasons:
        """How far each column moves each of `rows` from the prediction for a typical row."""
        columns = typed_columns(rows, self.schema)
        reasons = self.reasons_typed(columns, self.predict_typed(columns))
        if isinstance(rows, pd.DataFrame):
            reasons.effects.index = rows.index
        return reasons

    def reasons_typed(self, columns: Columns, predicted: np.ndarray) -> Reasons:
        typical = as_columns(self.typical, self.schema.roles)
        base = self.predict_typed(typical)
        return explain_rows(self.members, self.over_represented, columns, typical, predicted, base)

    def threshold_or(self, given: float | None) -> float | None:
        if given is None:
            return self.threshold
        require_two_classes(self.schema, "--threshold")
        if not (isinstance(given, Real) and 0 <= given <= 1):
            raise InputError(f"--threshold can't be {given!r}; pass a probability from 0 to 1.")
        return given

    @cached_property
    def intervals(self) -> Intervals:
        if self.calibrate is None:
            raise InputError(
                f"--interval is for regression, and {self.schema.target!r} has classes; "
                "their probabilities say how sure the model is."
            )
        return self.calibrate()

    def predict_typed(self, columns: Columns) -> np.ndarray:
        """Probabilities or values, for columns that the schema has typed."""
        weights = [member.weight for member in self.members]
        chunks = [np.tensordot(weights, each, 1) for each in by_member(self.members, columns)]
        classes = len(self.schema.classes)
        total = np.concatenate(chunks) if chunks else np.zeros((0, classes) if classes else 0)
        return at_true_rates(sharpened(total, self.power), self.over_represented)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the model's file, so it is checked on loading as a file is."""
        from tabduel.fitted import file

        return file.from_bytes, (file.to_bytes(self), [member.model for member in self.members])


def by_member(members: Sequence[Member], columns: Columns) -> Iterator[np.ndarray]:
    """Members × rows, for one chunk of rows after another."""
    rows = len(columns[next(iter(columns))])
    for start in range(0, rows, ROWS_PER_CHUNK):
        chunk = _rows(columns, slice(start, start + ROWS_PER_CHUNK))
        predicted: dict[int, np.ndarray] = {}
        digest = inputs = None
        # In this order, memory holds one encoding of the rows at a time.
        for at, member in sorted(enumerate(members), key=lambda each: each[1].encoder_digest):
            if inputs is None or member.encoder_digest != digest:
                digest, inputs = member.encoder_digest, member.predictor.encoder.transform(chunk)
            predicted[at] = member.predictor.predict_encoded(inputs)
        yield np.stack([predicted[at] for at in range(len(members))])


def _rows(columns: Columns, rows: slice) -> Columns:
    if isinstance(columns, pd.DataFrame):
        return columns.iloc[rows]
    return {name: values[rows] for name, values in columns.items()}


def decide(predicted: np.ndarray, schema: Schema, threshold: float | None) -> np.ndarray:
    """Labels from probabilities. Values stay as they are."""
    if not schema.classes:
        return predicted
    return np.array(schema.classes)[choose_classes(predicted, threshold)]


def choose_classes(probabilities: np.ndarray, threshold: float | None) -> np.ndarray:
    if threshold is None:
        return probabilities.argmax(axis=1)
    return (probabilities[:, 1] >= threshold).astype(int)
