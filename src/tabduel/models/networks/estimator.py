"""Any architecture as a scikit-learn estimator that takes a raw DataFrame."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from tabduel.models import scaling
from tabduel.models.base import Deadline, Rows
from tabduel.models.devices import check_device, device_for
from tabduel.models.encoding import GAUSSIAN, Columns, Encoder, Encoding, Inputs
from tabduel.models.networks.base import Settings
from tabduel.models.networks.learner import NetworkLearner
from tabduel.tables.loading import type_features
from tabduel.tables.new_rows import typed_columns


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):
    """Comes before an architecture's settings among a class's bases."""

    random_state: int | np.random.RandomState | None = None
    device: str = "cpu"  # where it trains: "cpu", "cuda" or "auto". It predicts on the CPU

    encoding: ClassVar[Encoding] = GAUSSIAN
    learner_type: ClassVar[type[NetworkLearner]] = NetworkLearner

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """`X` under the column names of `fit`. Only a DataFrame may hold more than numbers."""
        if isinstance(X, pd.DataFrame) and X.size:
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = pd.DataFrame(validate_data(self, X, reset=reset, ensure_all_finite="allow-nan"))
        if reset:
            self.columns_ = X.columns
        return X.set_axis(self.columns_, axis=1)

    def _inputs(self, X: Any) -> Inputs:
        check_is_fitted(self)
        return self.encoder_.transform(typed_columns(self._frame(X, reset=False), self.schema_))

    def _learner(self, classes: int, seed: int) -> NetworkLearner:
        settings = next(
            base
            for base in type(self).__mro__
            if issubclass(base, Settings) and not issubclass(base, Estimator)
        )
        params = {field.name: getattr(self, field.name) for field in fields(settings)}
        return self.learner_type(settings, params, classes, seed)

    def _device(self) -> str:
        check_device(self.device, here=True)
        return device_for(self.device, 0)

    def _fit_encoder(self, frame: pd.DataFrame) -> Columns:
        """Learn each column's type and encoding, as `compare` does, and give the typed columns."""
        self.schema_, typed = type_features(frame)
        self.encoder_ = Encoder.fit(typed, self.schema_.roles, self.encoding)
        return typed

    def _fit(self, frame: pd.DataFrame, target: np.ndarray, classes: int) -> Self:
        check_consistent_length(frame, target)
        if len(frame) < 2:
            raise ValueError("A network cannot learn from 1 sample.")
        random = check_random_state(self.random_state)
        typed = self._fit_encoder(frame)
        # Shuffled, because the first rows are the ones that stop training.
        rows = Rows(self.encoder_.transform(typed), target).take(random.permutation(len(frame)))
        self.learner_ = self._learner(classes, int(random.randint(2**31 - 1)))
        self.learner_.device = self._device()
        self.learner_.fit(rows, None, Deadline())
        self.learner_.to_cpu()
        self.loss_curve_ = self.learner_.losses
        return self


class Classifier(ClassifierMixin, Estimator):
    def fit(self, X: Any, y: Any) -> Self:
        frame = self._frame(X, reset=True)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        self.classes_, target = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("The target holds only one class; a classifier needs at least two.")
        return self._fit(frame, target, len(self.classes_))

    def predict_proba(self, X: Any) -> np.ndarray:
        inputs = self._inputs(X)
        return self.learner_.predict(inputs)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class Regressor(RegressorMixin, Estimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        frame = self._frame(X, reset=True)
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        self.target_shape_ = y.shape[1:]
        columns = y.reshape(len(y), -1)
        self.target_scale_ = scaling.fit(columns, "standard")
        return self._fit(frame, scaling.apply(columns, self.target_scale_, "standard"), 0)

    def predict(self, X: Any) -> np.ndarray:
        inputs = self._inputs(X)
        mean, deviation = self.target_scale_
        scaled = self.learner_.predict(inputs).reshape(len(inputs), -1)
        return (scaled * deviation + mean).reshape(len(inputs), *self.target_shape_)
