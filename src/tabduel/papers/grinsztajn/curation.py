"""The rules by which Grinsztajn et al. turn a raw table into a benchmark task."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tabduel.tables.schema import Role
from tabduel.tables.table import Table

FEWEST_VALUES = 10  # of a numerical column
MOST_LEVELS = 20
MOST_MISSING = 0.7
FEWEST_ROWS = 3000
COLUMNS = range(4, 500)
MOST_COLUMNS_PER_ROW = 0.1


@dataclass(frozen=True)
class Step:
    rule: str
    effect: str
    rows: int  # that remain
    columns: int


@dataclass
class Curation:
    features: pd.DataFrame
    target: pd.Series
    classification: bool
    steps: list[Step] = field(default_factory=list)
    rejected: str | None = None  # the reason

    @property
    def table(self) -> pd.DataFrame:
        """The curated rows, with the target last."""
        return pd.concat([self.features, self.target], axis=1).reset_index(drop=True)

    @property
    def categorical(self) -> list[str]:
        return list(self.features.select_dtypes("category"))

    def log(self, rule: str, effect: str) -> None:
        self.steps.append(Step(rule, effect, *self.features.shape))

    def drop_columns(self, rule: str, names: list[str]) -> None:
        self.features = self.features.drop(columns=names)
        self.log(rule, f"dropped {', '.join(names) or 'none'}")

    def keep_rows(self, rule: str, rows: np.ndarray, effect: str = "") -> None:
        removed = len(self.target) - len(rows)
        self.features, self.target = self.features.iloc[rows], self.target.iloc[rows]
        self.log(rule, f"removed {removed:,} rows{effect}")


def apply_rules(table: Table, *, keep_categorical: bool, log_target: bool) -> Curation:
    """Every rule but the test for tables that are too easy."""
    schema = table.schema
    work = Curation(
        table.features, pd.Series(table.target, name=schema.target), bool(schema.classes)
    )
    unread = [column.name for column in schema.columns if column.role == Role.DROPPED]
    work.log("Identifiers, constants and --drop", f"dropped {', '.join(unread) or 'none'}")

    distinct = table.features.nunique()  # counted before any row goes
    marked = [
        name
        for name, role in schema.roles.items()
        if role != Role.NUMERIC or distinct[name] == 2 or re.search(r"[_.-](id|index)$", name)
    ]
    work.log("Categorical columns", f"marked {', '.join(marked) or 'none'}")
    coarse = [
        name for name in schema.roles if name not in marked and distinct[name] < FEWEST_VALUES
    ]
    work.drop_columns(f"Numerical columns with under {FEWEST_VALUES} values", coarse)
    if keep_categorical:
        fine = [name for name in marked if distinct[name] > MOST_LEVELS]
        work.drop_columns(f"Categorical columns with over {MOST_LEVELS} levels", fine)
    else:
        work.drop_columns("Categorical columns, in the numerical setting", marked)

    gaps = work.features.isna().mean()
    work.drop_columns(
        f"Columns over {MOST_MISSING:.0%} missing", list(gaps.index[gaps > MOST_MISSING])
    )
    work.keep_rows("Rows with a missing value", np.flatnonzero(work.features.notna().all(axis=1)))
    if schema.classes:
        _balance(work, schema.classes)
    elif log_target:
        work.target = np.sign(work.target) * np.log1p(work.target.abs())
        work.log("Heavy-tailed target", "replaced y by sign(y)·ln(1 + |y|)")
    coded = {
        name: pd.Categorical(pd.factorize(work.features[name], sort=True)[0])
        for name in marked
        if name in work.features
    }
    work.features = work.features.assign(**coded)
    work.log("Categories as integers from 0", f"coded {', '.join(coded) or 'none'}")
    work.rejected = work.rejected or _size_fault(work, keep_categorical)
    work.log("Size", work.rejected or "passed")
    return work


def _balance(work: Curation, classes: tuple) -> None:
    counts = work.target.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(counts) < 2:
        work.rejected = "fewer than two classes remain"
        return
    largest, second = (np.flatnonzero(work.target == label) for label in counts.index[:2])
    rows = np.concatenate([np.random.RandomState(0).choice(largest, len(second), False), second])
    coding = "; {!r} is 0 and {!r} is 1".format(*(classes[label] for label in counts.index[:2]))
    work.keep_rows("The two largest classes, balanced", rows, coding)
    work.target = (work.target == counts.index[1]).astype(int)


def _size_fault(work: Curation, keep_categorical: bool) -> str | None:
    rows, columns = work.features.shape
    if rows < FEWEST_ROWS:
        return f"{rows:,} rows remain, and it needs {FEWEST_ROWS:,}"
    if columns not in COLUMNS:
        return f"{columns:,} columns remain, and it needs {COLUMNS[0]} to {COLUMNS[-1]}"
    if columns / rows >= MOST_COLUMNS_PER_ROW:
        return f"{columns:,} columns are too many for {rows:,} rows"
    if keep_categorical and not work.categorical:
        return "no categorical column remains for the categorical setting"
    return None
