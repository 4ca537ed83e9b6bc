"""A table ready for a study, and a task: a table with its folds."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tabduel.tables.schema import Schema

FOLDS = 5  # of one round of cross-validation


@dataclass(frozen=True)
class Consequence:
    """What a finding costs, as two scores of the audit's quick learner."""

    metric: str  # a key of `METRICS`
    as_run: float  # with the run's own rows, columns and kind of split
    otherwise: float
    label: str  # when `otherwise` holds: "on later rows", "without 'duration'"
    beside_headline: bool = False  # it is on new entities or later rows, and clearly worse


@dataclass(frozen=True)
class Finding:
    """Something about a table that its owner should know."""

    kind: str
    column: str | None
    message: str
    option: str = ""  # what to paste into the command to settle it
    undermines: bool = False  # it may make the verdict wrong, so it stands above the verdict
    consequence: Consequence | None = None  # None if it was not measured

    def without_advice(self) -> Self:
        """For a command that takes none of a table's options."""
        return replace(self, message=re.sub(r"; --\w+ [\w ]+\.$", ".", self.message), option="")


@dataclass(frozen=True)
class RawTable:
    """A table as it was read: its columns have names, but no roles yet."""

    frame: pd.DataFrame
    findings: tuple[Finding, ...] = ()
    separator: str = ""  # of a delimited file; it hints at the decimal mark


@dataclass(frozen=True)
class Table:
    features: pd.DataFrame  # as `Schema.features` gives them, with a RangeIndex
    target: np.ndarray  # positions in `schema.classes`, or float64 values
    schema: Schema
    findings: tuple[Finding, ...] = ()
    sample_weight: np.ndarray | None = None  # per row and above 0, if `--weight` names a column

    def weights_at(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.sample_weight is None else self.sample_weight[rows]

    @property
    def weights_or_ones(self) -> np.ndarray:
        return np.ones(len(self.target)) if self.sample_weight is None else self.sample_weight


@dataclass(frozen=True)
class Fold:
    """Row positions. Models learn on `train`, are chosen on `validation` and judged on `test`."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Split:
    folds: tuple[Fold, ...]
    units: np.ndarray  # per table row; rows that share a unit are not independent evidence
    description: str  # for the report, in plain sentences
    repeats: float = 1  # how many times the folds cover the same rows
    fixed_test: bool = False  # the test rows are the user's own, so they never shape the model
    stop_on_validation: bool = True  # otherwise a model carves its early-stopping rows from train
    folds_are_units: bool = False  # each is one piece of evidence, as a stretch of time is
    spare: tuple[Fold, ...] = ()  # further folds, which a time budget may buy

    def fold(self, number: int) -> Fold:
        return (*self.folds, *self.spare)[number]

    def first(self, count: int) -> Self:
        """With so many folds in use, and the others spare."""
        if count == len(self.folds):
            return self
        folds, repeats = (*self.folds, *self.spare), max(1, count / FOLDS)
        return replace(self, folds=folds[:count], spare=folds[count:], repeats=repeats)

    def learnable(self) -> np.ndarray:
        """All the rows that a model handed back may learn from, those tested on last at the end."""
        fold = self.folds[-1]
        parts = [fold.train, fold.validation] + ([] if self.fixed_test else [fold.test])
        return np.concatenate(parts)


@dataclass(frozen=True)
class Task:
    name: str
    table: Table
    split: Split
    unlabelled: pd.DataFrame | None = None  # further rows to pretrain on, typed like the features
    row_labels: pd.Index | None = None  # what the user calls the table's own rows

    def with_folds(self, count: int) -> Self:
        return replace(self, split=self.split.first(count))

    @property
    def own_rows(self) -> int:
        """How many rows the table has, without any that were given for testing."""
        return len(self.table.target) - self.split.fixed_test * len(self.split.folds[0].test)
