"""The 11 datasets of Shwartz-Ziv and Armon: where each comes from, and how it is split."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.tables.table import Fold, Split, Table

SUITE = "shwartz-ziv"
RANDOM_REPEATS, FIXED_REPEATS = 3, 4
ROW_TOLERANCE = 0.03  # the paper rounds its row counts


@dataclass(frozen=True)
class Dataset:
    name: str
    rows: int
    classes: int  # 0 for regression
    source: str
    targets: tuple[str, ...]  # what copies call the target
    own_paper: str = ""  # the model whose paper used it
    openml_id: int | None = None
    file_names: tuple[str, ...] = ()  # how a copy's name may start, besides with `name`
    drop: tuple[str, ...] = ()  # columns that name a row or give the target away
    shares: tuple[float, float] = (0.16, 0.2)  # of all rows, for validation and for test
    last_rows_test: int = 0  # a whole copy ends with this many given test rows
    test_year: int = 0  # it trains on the year before


# fmt: off
DATASETS = {each.name: each for each in (
    Dataset("gesture-phase", 9_873, 5, "OpenML 4538", ("phase",), "dnf-net", 4538,
            shares=(0.1, 0.2)),
    Dataset("gas-concentrations", 13_910, 6, "OpenML 1477", ("class",), "dnf-net", 1477,
            ("gas-drift-different",), shares=(0.1, 0.2)),
    Dataset("eye-movements", 10_936, 3, "OpenML 1044", ("label",), "dnf-net", 1044,
            shares=(0.1, 0.2)),
    Dataset("epsilon", 500_000, 2, "the PASCAL Large Scale Learning Challenge", ("label",), "node",
            last_rows_test=100_000),
    Dataset("year-prediction", 515_345, 0, "UCI, YearPredictionMSD", ("year", "column_1"), "node",
            last_rows_test=51_630),
    Dataset("microsoft", 964_933, 0, "Microsoft's MSLR-WEB10K, fold 1", ("relevance",), "node",
            file_names=("mslr",), drop=("qid",), last_rows_test=241_521),
    Dataset("rossmann", 1_017_209, 0, "Kaggle, Rossmann Store Sales", ("sales",), "tabnet",
            drop=("customers",), test_year=2015),
    Dataset("forest-cover", 581_012, 7, "OpenML 1596", ("cover_type", "class"), "tabnet", 1596,
            ("covtype", "covertype"), shares=(0.8 / 3, 0.2)),
    Dataset("higgs", 818_238, 2, "CERN Open Data, the ATLAS Higgs challenge", ("label",), "tabnet",
            file_names=("atlas-higgs",), drop=("weight", "kaggleset", "kaggleweight")),
    Dataset("shrutime", 10_000, 2, "Kaggle, Churn Modelling", ("exited",),
            file_names=("churn-modelling",), drop=("surname",)),
    Dataset("blastchar", 7_043, 2, "Kaggle, Telco Customer Churn", ("churn",),
            file_names=("telco-customer-churn", "wa-fn-usec-telco")),
)}
# fmt: on


def split_for(dataset: Dataset, table: Table, whole: bool) -> Split:
    """Three random splits, or four draws of validation rows where the test rows are given."""
    rows = np.arange(len(table.target))
    if dataset.test_year:
        years = _years(table)
        parts = rows[years == dataset.test_year - 1], rows[years == dataset.test_year]
        if not all(map(len, parts)):
            raise InputError(f"it needs rows from {dataset.test_year} and from the year before.")
        folds, kind = tuple(_around(table, *parts)), "Draws of validation rows"
    elif dataset.last_rows_test and whole:
        folds = tuple(_around(table, *np.split(rows, [-dataset.last_rows_test])))
        kind = "Draws of validation rows"
    else:
        folds, kind = tuple(_at_random(table, rows, *dataset.shares)), "Random splits"
    first = folds[0]
    description = (
        f"{kind}: {len(folds)}, each with {len(first.train):,} training, "
        f"{len(first.validation):,} validation and {len(first.test):,} test rows."
    )
    return Split(folds, rows, description, len(folds))


def _years(table: Table) -> np.ndarray:
    dates = table.features.select_dtypes(["datetime", "datetimetz"])
    if dates.shape[1] != 1:
        raise InputError("it is split by year, so it needs exactly one column of dates.")
    return dates.iloc[:, 0].dt.year.to_numpy()


def _positions(table: Table, rows: np.ndarray, seed: int) -> np.ndarray:
    """A random place from 0 to 1 for each row, spread evenly within each class."""
    draws = pd.Series(np.random.default_rng(seed).random(len(rows)))
    strata = draws.groupby(table.target[rows] if table.schema.classes else np.zeros(len(rows)))
    return ((strata.rank() - 0.5) / strata.transform("size")).to_numpy()


def _at_random(table: Table, rows: np.ndarray, validation: float, test: float) -> Iterator[Fold]:
    for seed in range(RANDOM_REPEATS):
        part = np.digitize(_positions(table, rows, seed), [test, test + validation])
        yield Fold(rows[part == 2], rows[part == 1], rows[part == 0])


def _around(table: Table, rest: np.ndarray, test: np.ndarray) -> Iterator[Fold]:
    for seed in range(FIXED_REPEATS):
        held = _positions(table, rest, seed) < 0.2
        yield Fold(rest[~held], rest[held], test)
