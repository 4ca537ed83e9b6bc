"""`compare` as a scikit-learn estimator."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tabduel.analysis.comparison import Comparison
from tabduel.commands.report import write_outputs
from tabduel.errors import InputError
from tabduel.fitted.model import choose_classes
from tabduel.fitted.reasons import Reasons
from tabduel.parameters import documented, options_from
from tabduel.run import CompareRun
from tabduel.store.state import DEFAULT_MARGIN
from tabduel.study.budget import DEFAULT_FIT_LIMIT
from tabduel.study.comparison import CompareOptions, compared
from tabduel.study.resources import ResourceOptions, open_resources
from tabduel.tables.options import TableOptions

MIN_ROWS = 10  # scikit-learn expects any estimator to fit so few


class _Tabduel(BaseEstimator):
    _problem: ClassVar[str]

    @documented(
        out="A run folder to keep, with its report. By default none is left behind.",
        weight="A column of `X` that says how much each row counts. `predict` does without it.",
        jobs="Worker processes, by default one per core. With 1, fits run in this process.",
    )
    def __init__(
        self,
        *,
        time: str | float | None = None,
        trials: int | None = None,
        models: str | Iterable[object] = "default",
        metric: str | None = None,
        costs: str | Sequence[float] | None = None,
        drop: Iterable[str] = (),
        categorical: Iterable[str] = (),
        numeric: Iterable[str] = (),
        missing: Iterable[str | float] = (),
        group: str | None = None,
        order_by: str | None = None,
        weight: str | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
        margin: float = DEFAULT_MARGIN,
        search: str = "random",
        space: str = "compact",
        out: str | Path | None = None,
        seed: int = 0,
        jobs: int | None = None,
        device: str = "cpu",
        fit_limit: str | float = DEFAULT_FIT_LIMIT,
        progress: bool = False,
    ) -> None:
        """Compare trees and networks in `fit`, and predict with the ensemble. `run_` is the run."""
        self.time, self.trials, self.models, self.metric = time, trials, models, metric
        self.costs, self.weight = costs, weight
        self.drop, self.categorical, self.numeric = drop, categorical, numeric
        self.missing, self.group, self.order_by, self.out = missing, group, order_by, out
        self.decimal, self.date_order, self.fit_limit = decimal, date_order, fit_limit
        self.margin, self.search, self.space = margin, search, space
        self.seed, self.jobs, self.device, self.progress = seed, jobs, device, progress

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.non_deterministic = self.trials is None  # a time budget buys other fits each time
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """`X` may be a raw frame, with text, dates and missing values."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        target = getattr(y, "name", None) or "target"
        while str(target) in map(str, frame.columns):
            target = f"{target}_"
        values = self._target(y)
        try:
            self.run_ = self._compare(frame.assign(**{str(target): values}), str(target))
        except InputError as error:
            size = f"{len(frame)} sample(s) and {frame.shape[1]} feature(s)"
            raise InputError(f"Cannot fit {size}. {error.message}") from error
        return self

    def reasons(self, X: Any) -> Reasons:
        """How far each column moves each row from the prediction for a typical row."""
        rows = self._rows(X)
        return self.run_.model.reasons(rows)

    def _compare(self, frame: pd.DataFrame, target: str) -> CompareRun:
        given = self.get_params(deep=False) | {"problem": self._problem, "min_rows": MIN_ROWS}
        with ExitStack() as stack:
            if self.out is None:
                given["out"] = stack.enter_context(tempfile.TemporaryDirectory(prefix="tabduel-"))
            resources = open_resources(options_from(ResourceOptions, given), inline=self.jobs == 1)
            table, options = options_from(TableOptions, given), options_from(CompareOptions, given)
            study = compared(frame, target, table, options, stack.enter_context(resources))
            store, models = stack.enter_context(study)
            result = Comparison.of(store.results()) if self.out is None else write_outputs(store)
            return CompareRun(store.folder, result, [each.name for each in models]).load_all()

    def _target(self, y: Any) -> Any:
        return check_array(column_or_1d(y, warn=True), ensure_2d=False, input_name="y")

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """Without names, columns go by their position."""
        if not isinstance(X, pd.DataFrame) and hasattr(X, "columns"):  # as from polars
            X = pd.DataFrame(X.to_dict(as_series=False))
        if not isinstance(X, pd.DataFrame):
            kind = None if hasattr(X, "dtype") else object  # a list may mix numbers and text
            X = check_array(X, dtype=kind, ensure_all_finite=False, estimator=self)
        weights = {}
        if isinstance(X, pd.DataFrame) and self.weight in X.columns:  # it is no feature
            X, weights = X.drop(columns=self.weight), {str(self.weight): X[self.weight]}
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(self.n_features_in_)])
        return pd.DataFrame(X).set_axis(list(names), axis="columns").assign(**weights)

    def _rows(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self, "run_")
        return self._frame(X, reset=False)


class TabduelClassifier(ClassifierMixin, _Tabduel):
    """Compares trees and networks, and predicts classes with the ensemble.

    >>> model = TabduelClassifier(time="1m").fit(X, y)
    >>> model.predict_proba(new_rows), model.run_.verdict
    """

    _problem = "classification"

    def fit(self, X: Any, y: Any) -> Self:
        super().fit(X, y)
        codes = np.unique(column_or_1d(y), return_inverse=True)[1]
        if self.weight is not None:  # the run left out the rows of weight 0
            codes = codes[np.asarray(self._frame(X, reset=False)[self.weight], float) != 0]
        theirs = self.run_.result.task.table.target
        if len(theirs) != len(codes) or len(self.run_.model.classes_) != len(self.classes_):
            raise InputError(
                "Some labels of y are blank, differ only in padding or have no weight; mend them."
            )
        self._columns = theirs[np.unique(codes, return_index=True)[1]]  # the model's, per class
        return self

    def _target(self, y: Any) -> Any:
        y = column_or_1d(y, warn=True)
        labels = check_array(y, ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has only one class, so there is nothing to predict.")
        return pd.Categorical.from_codes(codes, self.classes_)

    def predict_proba(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.run_.model.predict_proba(rows)[:, self._columns]

    def predict(self, X: Any, threshold: float | None = None) -> np.ndarray:
        """By the `threshold` given, or that which `costs` chose, or else the likeliest class."""
        rows = self._rows(X)
        model = self.run_.model
        chosen = choose_classes(model.predict_proba(rows), model.threshold_or(threshold))
        return self.classes_[np.argsort(self._columns)[chosen]]


class TabduelRegressor(RegressorMixin, _Tabduel):
    """Compares trees and networks, and predicts a number with the ensemble.

    >>> model = TabduelRegressor(time="1m").fit(X, y)
    >>> model.predict(new_rows), model.run_.verdict
    """

    _problem = "regression"

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.run_.model.predict(rows)

    def predict_interval(self, X: Any, interval: float = 0.9) -> np.ndarray:
        """For each row, a low and a high value that hold its target with this probability."""
        rows = self._rows(X)
        return self.run_.model.predict_interval(rows, interval)
