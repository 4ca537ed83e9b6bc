"""From what the user handed over to a task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

from tabduel.errors import unknown_name
from tabduel.tables.schema import Column, Role, Schema
from tabduel.tables.table import Fold, Split, Table, Task

Source: TypeAlias = str | Path | pd.DataFrame


@dataclass(frozen=True)
class TableOptions:
    """How to read and split a table. Each field is a keyword of `tabduel.compare`."""

    problem: str | None = None
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()


def read_table(source: Source) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return source.reset_index(drop=True)
    return pd.read_csv(source, na_values=[" "])


def prepare_task(
    source: Source,
    target: str,
    options: TableOptions,
    *,
    seed: int,
    max_rows: Callable[[Table], int | None],
) -> Task:
    """Read, audit and split a table. The folds use a sample if `max_rows` names a limit."""
    frame = read_table(source)
    if target not in frame:
        raise unknown_name("column", target, frame.columns)
    y = frame.pop(target)
    classify = y.dtype.kind not in "if" or y.nunique() <= 10
    if options.problem:
        classify = options.problem == "classification"
    codes, classes = pd.factorize(y, sort=True)

    def role(name: str) -> Role:
        numeric = frame[name].dtype.kind in "if" and name not in options.categorical
        if name in options.drop or (not numeric and frame[name].is_unique):
            return Role.DROPPED
        return Role.NUMERIC if numeric else Role.CATEGORICAL

    columns = tuple(Column(name, role(name)) for name in frame)
    schema = Schema(columns, target, tuple(classes.tolist()) if classify else ())
    table = Table(schema.features(frame), codes if classify else y.to_numpy(float), schema)
    rng = np.random.default_rng(seed)
    rows = np.sort(rng.permutation(len(frame))[: max_rows(table)])
    splitter = RepeatedStratifiedKFold if classify else RepeatedKFold
    folds = []
    for rest, test in splitter(n_splits=5, n_repeats=1, random_state=seed).split(
        rows, table.target[rows]
    ):
        rest = rng.permutation(rest)
        cut = len(rest) // 5
        folds.append(Fold(rows[rest[cut:]], rows[rest[:cut]], rows[test]))
    name = "table" if isinstance(source, pd.DataFrame) else Path(source).name.split(".")[0]
    return Task(name, table, Split(tuple(folds), np.arange(len(frame)), "5 folds."))
