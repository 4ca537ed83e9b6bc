"""The scikit-learn face of pretraining."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from pandas.api import types
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from tabduel.models.base import Deadline
from tabduel.models.encoding import Inputs
from tabduel.models.networks.estimator import Estimator
from tabduel.models.networks.tabnet.encoder import table_columns
from tabduel.models.networks.tabnet.pretraining import flagged_tensors, pretrain
from tabduel.models.networks.tabnet.settings import SharedSettings
from tabduel.models.networks.training import seeded
from tabduel.tables.new_rows import typed_columns
from tabduel.tables.schema import Role


def _filled(column: pd.Series, guesses: np.ndarray) -> pd.Series:
    """`column` with `guesses` for its missing values, in its own type where that can hold them."""
    if types.is_integer_dtype(column) or types.is_bool_dtype(column):
        guesses = guesses if guesses.dtype == object else guesses.round()  # levels are objects
    elif isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.add_categories(pd.Index(guesses).difference(column.cat.categories))
    elif guesses.dtype == object and not types.is_string_dtype(column.dtype):
        column = column.astype(object)  # pandas reads a blank column as floats
    column = column.copy()
    column.iloc[np.flatnonzero(column.isna())] = pd.array(guesses, dtype=column.dtype)
    return column


@dataclass(kw_only=True, eq=False, repr=False)
class TabNetPretrainer(OneToOneFeatureMixin, TransformerMixin, Estimator, SharedSettings):
    """Learns from rows without labels by guessing hidden cells. `transform` fills missing ones.

    Pass it to a TabNet estimator's `fit` as `from_unsupervised` to fine-tune a copy.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._frame(X, reset=True)
        if len(frame) < 2:
            raise ValueError("A network cannot learn from 1 sample.")
        typed = pd.DataFrame(self._fit_encoder(frame))
        self.blank_ = set(typed.columns[typed.isna().all()])
        # The encoder keeps levels as text; missing ones are filled with the original values.
        self.levels_ = {}
        for position, name in enumerate(typed):
            if levels := self.encoder_.levels.get(name):
                original = dict(zip(typed[name], frame.iloc[:, position], strict=True))
                kept = [original[level] for level in levels if level is not None]
                self.levels_[name] = np.fromiter(kept, object)
        device = self._device()
        with seeded(int(check_random_state(self.random_state).randint(2**31 - 1)), device):
            network, self.loss_curve_ = pretrain(self, *self._encode(typed), Deadline(), device)
        self.network_ = network.cpu()
        return self

    def _encode(self, typed: pd.DataFrame) -> tuple[Inputs, np.ndarray]:
        inputs = self.encoder_.transform(typed)
        cells = typed[list(table_columns(inputs.sources))]
        return inputs, (cells.isna() | cells.isin([np.inf, -np.inf])).to_numpy(bool)

    def transform(self, X: Any) -> pd.DataFrame | np.ndarray:
        """A copy of `X` with its missing numbers and levels filled, unless blank in `fit`."""
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        inputs, missing = self._encode(pd.DataFrame(typed_columns(frame, self.schema_)))
        chunks = (
            part.split(self.rows_per_prediction()) for part in flagged_tensors(inputs, missing)
        )
        values = torch.cat(list(map(self.network_.reconstruct, *chunks)))
        blocks = values.double().split(self.network_.widths, dim=1)
        frame = frame.set_axis(list(self.schema_.roles), axis=1).copy()
        for name in frame.columns[frame.isna().any()].difference(list(self.blank_)):
            block = blocks[inputs.sources.index(name)].numpy()[frame[name].isna()]
            if self.encoder_.roles[name] == Role.NUMERIC:
                frame[name] = _filled(frame[name], self.encoder_.invert(name, block[:, 0]))
            elif len(levels := self.levels_.get(name, np.empty(0))):
                likeliest = block[:, 1 : 1 + len(levels)].argmax(axis=1)  # code 0 is unknown
                frame[name] = _filled(frame[name], levels[likeliest])
        return (
            frame.set_axis(X.columns, axis=1) if isinstance(X, pd.DataFrame) else frame.to_numpy()
        )
