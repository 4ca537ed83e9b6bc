"""The paper's splits, row for row."""

from dataclasses import replace

import numpy as np
from sklearn.model_selection import train_test_split

from tabduel.tables.table import Fold, Split, Table, Task

MOST_HELD_OUT = 50_000  # rows, for validation and for test


def paper_fold(rows: int, most_training: int, number: int) -> Fold:
    random = np.random.RandomState(number)
    random.randn(1)  # the authors' code makes one draw before it splits
    share = min(0.7, most_training / rows)
    train, rest = train_test_split(np.arange(rows), train_size=share, random_state=random)
    validation, test = train_test_split(rest, train_size=0.3, random_state=random)
    return Fold(train, validation[:MOST_HELD_OUT], test[:MOST_HELD_OUT])


def fold_count(test_rows: int) -> int:
    return 1 if test_rows > 6000 else 2 if test_rows > 3000 else 3 if test_rows > 1000 else 5


def paper_task(name: str, table: Table, most_training: int) -> Task:
    """The task keeps only the rows that its folds use."""
    rows = len(table.target)
    first = paper_fold(rows, most_training, 0)
    others = (paper_fold(rows, most_training, n) for n in range(1, fold_count(len(first.test))))
    parts = [(fold.train, fold.validation, fold.test) for fold in (first, *others)]
    used = np.unique(np.concatenate([each for fold in parts for each in fold]))
    folds = tuple(Fold(*(np.searchsorted(used, each) for each in fold)) for fold in parts)
    features = table.features.iloc[used].reset_index(drop=True)
    description = (
        f"Random splits: {len(folds)}, each with {len(first.train):,} training, "
        f"{len(first.validation):,} validation and {len(first.test):,} test rows."
    )
    split = Split(folds, np.arange(len(used)), description, len(folds), stop_on_validation=False)
    return Task(name, replace(table, features=features, target=table.target[used]), split)
