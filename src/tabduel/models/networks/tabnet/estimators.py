"""TabNet as a scikit-learn classifier and regressor."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tabduel.errors import InputError
from tabduel.models.encoding import Columns, Inputs
from tabduel.models.networks.estimator import Classifier, Estimator, Regressor
from tabduel.models.networks.learner import NetworkLearner
from tabduel.models.networks.tabnet.encoder import ARCHITECTURE
from tabduel.models.networks.tabnet.learner import TabNetLearner
from tabduel.models.networks.tabnet.presets import preset
from tabduel.models.networks.tabnet.pretrainer import TabNetPretrainer
from tabduel.models.networks.tabnet.settings import TabNetSettings
from tabduel.tables.new_rows import typed_columns


class TabNetEstimator(Estimator):
    learner_: TabNetLearner
    learner_type: ClassVar[type[NetworkLearner]] = TabNetLearner
    _pretrainer: TabNetPretrainer | None = None  # set only during `fit`

    @classmethod
    def from_preset(cls, name: str, **overrides: Any) -> Self:
        """An estimator with the paper's settings for one of its tables."""
        return cls(**preset(name) | overrides)

    def fit(self, X: Any, y: Any, from_unsupervised: TabNetPretrainer | None = None) -> Self:
        """With `from_unsupervised`, start from a copy of that fitted pretrainer's encoder."""
        if from_unsupervised is not None:
            self._check_pretrainer(from_unsupervised, X)
        self._pretrainer = from_unsupervised
        try:
            super().fit(X, y)
        finally:
            del self._pretrainer
        self.feature_importances_ = self.explain(X).mean()
        return self

    def _check_pretrainer(self, pretrainer: TabNetPretrainer, X: Any) -> None:
        check_is_fitted(pretrainer)
        pretrainer._frame(X, reset=False)  # the same columns, in the same order
        design = pretrainer.network_.encoder.design
        needed = [
            f"{name}={getattr(design, name)}"
            for name in ARCHITECTURE
            if getattr(design, name) != getattr(self, name)
        ]
        if needed:
            raise InputError(f"To start from this pretrainer, set {', '.join(needed)}.")

    def _fit_encoder(self, frame: pd.DataFrame) -> Columns:
        if (pretrainer := self._pretrainer) is None:
            return super()._fit_encoder(frame)
        self.schema_, self.encoder_ = pretrainer.schema_, pretrainer.encoder_
        self.columns_ = pretrainer.columns_
        return typed_columns(frame.set_axis(self.columns_, axis=1), self.schema_)

    def _learner(self, classes: int, seed: int) -> TabNetLearner:
        learner = cast(TabNetLearner, super()._learner(classes, seed))
        if self._pretrainer is not None:
            learner.start = self._pretrainer.network_.encoder
        return learner

    def _explain(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """Masks and shares, with the columns in the table's order."""
        explanation = self.learner_.explain(inputs)
        order = pd.Index(explanation.columns).get_indexer(pd.Index(self.schema_.roles))
        return explanation.masks[..., order], explanation.shares[:, order]

    def _labelled(self, values: np.ndarray, X: Any) -> pd.DataFrame:
        names = pd.Index(self.schema_.roles)  # more than the table's, if a column was nested
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(
            values, index, self.columns_ if len(names) == len(self.columns_) else names
        )

    def explain(self, X: Any) -> pd.DataFrame:
        """Each column's share of each row's attention. Every row sums to 1."""
        _, shares = self._explain(self._inputs(X))
        return self._labelled(shares, X)

    def masks(self, X: Any) -> list[pd.DataFrame]:
        """Each step's mask, shaped like `X`. Every row sums to 1."""
        masks, _ = self._explain(self._inputs(X))
        return [self._labelled(step, X) for step in masks.swapaxes(0, 1)]


@dataclass(kw_only=True, eq=False, repr=False)
class TabNetClassifier(TabNetEstimator, Classifier, TabNetSettings):
    """TabNet for classes. `feature_importances_` is the mean of `explain` on the rows of `fit`."""


@dataclass(kw_only=True, eq=False, repr=False)
class TabNetRegressor(TabNetEstimator, Regressor, TabNetSettings):
    """TabNet for one or several numbers, with `feature_importances_` as in the classifier."""
