"""The audit's quick learner: LightGBM on one thread, on a bounded sample of rows."""

import math
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabduel.metrics import Metric
from tabduel.models.dates_and_texts import calendar
from tabduel.models.space import Params
from tabduel.models.trees.boosting import objective
from tabduel.models.trees.lightgbm import OBJECTIVES
from tabduel.tables.audit.association import as_numbers, is_measured
from tabduel.tables.splits.sampling import stratified_sample
from tabduel.tables.table import Table

MAX_ROWS, MIN_ROWS, MAX_CELLS = 8000, 1000, 200_000  # to learn from in one fit
MAX_BINS = 15_000  # of all columns and classes together
TEST_ROWS = 3000  # enough for one score
ROUNDS, MAX_TREES, PATIENCE = 120, 300, 8
VALIDATION = 0.15
PARAMS = {
    "learning_rate": 0.2,
    "min_data_in_bin": 1,
    "min_data_per_group": 5,
    "cat_smooth": 3,
    "cat_l2": 3,
    "lambda_l2": 1,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}
# Learns an entity from a few rows, in trees that other columns do not crowd.
FINE = {"min_data_in_leaf": 3, "feature_fraction": 0.5}
# Too coarse to tell one entity from another.
COARSE = {"max_bin": 12, "num_leaves": 12, "min_data_in_leaf": 30, "learning_rate": 0.4}


class OutOfTimeError(Exception):
    """The experiments have used their share of the budget."""


@dataclass(frozen=True)
class Predictions:
    rows: np.ndarray
    predicted: np.ndarray
    constant: np.ndarray  # what a constant guess from the same training rows predicts

    @classmethod
    def joined(cls, parts: Iterable["Predictions"]) -> "Predictions":
        fields = zip(*((each.rows, each.predicted, each.constant) for each in parts), strict=True)
        return cls(*map(np.concatenate, fields))


@dataclass(frozen=True)
class Fitted:
    tests: tuple[Predictions, ...]
    gains: pd.Series  # by column


class QuickLearner:
    def __init__(self, table: Table, metric: Metric, deadline: float = math.inf) -> None:
        """`deadline` is on the clock of `time.time`."""
        self.table, self.metric, self.deadline = table, metric, deadline
        self._classes = len(table.schema.classes)
        self._trees_per_round = self._classes if self._classes > 2 else 1
        cells = MAX_CELLS / max(1, table.features.shape[1]) / math.sqrt(self._trees_per_round)
        self.size = int(np.clip(cells, MIN_ROWS, MAX_ROWS))

    def fit(
        self,
        train: np.ndarray,
        *tests: np.ndarray,
        without: Collection[str] = (),
        changes: Params | None = None,
    ) -> Fitted:
        """Learn from a sample of the `train` rows, and predict each set of test rows."""
        self._check_time()
        import lightgbm

        rng, target = np.random.default_rng(0), self.table.target
        strata = target[train] if self._classes else np.zeros(len(train), int)
        train = rng.permutation(train[stratified_sample(strata, self.size, rng)])
        inputs, owners, levels = self._inputs(np.concatenate([train, *tests]), without)
        if self._classes:
            labels, centre, scale = target[train], 0.0, 1.0
            counts = np.bincount(labels, minlength=self._classes) + 0.5
            constant = counts / counts.sum()
        else:  # the library holds labels in single precision
            centre, scale = np.median(target[train]), target[train].std() or 1
            labels = (target[train] - centre) / scale
            constant = centre if self.metric.name == "mae" else target[train].mean()

        cut, params = int(VALIDATION * len(train)), self._params(len(train)) | (changes or {})
        learning = lightgbm.Dataset(
            inputs[cut : len(train)], labels[cut:], categorical_feature=levels, params=params
        )
        booster = lightgbm.train(
            params,
            learning,
            max(10, min(ROUNDS, MAX_TREES // self._trees_per_round)),
            valid_sets=[learning.create_valid(inputs[:cut], labels[:cut])],
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False), self._check_time],
        )
        predicted = np.asarray(booster.predict(inputs[len(train) :], num_threads=1))
        if self._classes == 2:
            predicted = np.column_stack([1 - predicted, predicted])
        parts = np.split(predicted * scale + centre, np.cumsum([len(rows) for rows in tests])[:-1])
        return Fitted(
            tuple(
                Predictions(rows, part, np.broadcast_to(constant, part.shape))
                for rows, part in zip(tests, parts, strict=True)
            ),
            pd.Series(booster.feature_importance("gain")).groupby(owners).sum(),
        )

    def _params(self, rows: int) -> Params:
        histograms = self.table.features.shape[1] * self._trees_per_round
        params = PARAMS | {
            "objective": objective(OBJECTIVES, self._classes, self.metric.name),
            "min_data_in_leaf": int(np.clip(rows // 40, 2, 15)),
            "max_bin": int(np.clip(MAX_BINS // histograms, 15, 255)),
        }
        if self._classes > 2:  # a rare class otherwise gets huge steps
            params |= {"num_class": self._classes, "max_delta_step": 4}
        return params

    def _inputs(
        self, rows: np.ndarray, without: Collection[str]
    ) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """The matrix, the column that each input comes from, and which inputs are levels."""
        blocks, owners, levels = [np.zeros(len(rows))], [""], []  # so that one input always stays
        for name, column in self.table.features.take(rows).items():
            if name in without:
                continue
            if column.dtype.kind == "M":
                parts = list(calendar(column, "s").T)
            else:
                parts = [as_numbers(column)]
            if not is_measured(column):
                parts = [pd.factorize(parts[0])[0]]  # the library wants small codes
                levels.append(len(owners))
            blocks += parts
            owners += [name] * len(parts)
        return np.column_stack(blocks), np.array(owners), levels

    def _check_time(self, *_: object) -> None:
        if time.time() > self.deadline:
            raise OutOfTimeError


def sampled(rows: np.ndarray, size: int = TEST_ROWS) -> np.ndarray:
    return rows if len(rows) <= size else np.random.default_rng(0).choice(rows, size, replace=False)
