from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fakes import churn, task_for

from tabduel import InputError
from tabduel.papers.shwartz_ziv.datasets import DATASETS, split_for
from tabduel.papers.shwartz_ziv.tasks import load_tasks


def sizes(fold):
    return len(fold.train), len(fold.validation), len(fold.test)


def test_random_splits_are_stratified_and_differ():
    table = task_for((np.arange(1000) < 100).astype(int), ("a", "b")).table
    folds = split_for(DATASETS["gesture-phase"], table, whole=False).folds
    assert [sizes(fold) for fold in folds] == [(700, 100, 200)] * 3
    assert [table.target[fold.test].sum() for fold in folds] == [20] * 3
    assert len({tuple(fold.test) for fold in folds}) == 3
    assert len(np.unique([*folds[0].train, *folds[0].validation, *folds[0].test])) == 1000


def test_given_test_rows_stay_the_test_rows():
    dataset = replace(DATASETS["year-prediction"], last_rows_test=100)
    folds = split_for(dataset, task_for(np.arange(600.0)).table, whole=True).folds
    assert [sizes(fold) for fold in folds] == [(400, 100, 100)] * 4
    assert all(fold.test.min() == 500 for fold in folds)


def test_rossmann_trains_on_2014_without_its_customer_count(tmp_path):
    days, rng = pd.date_range("2013-01-01", "2015-07-31"), np.random.default_rng(0)
    sales = rng.normal(5000, 900, len(days))
    columns = {"Date": days, "Sales": sales, "Customers": sales // 9, "Promo": days.day % 2}
    pd.DataFrame(columns).to_csv(tmp_path / "rossmann.csv", index=False)
    (task,), absent = load_tasks([], tmp_path)
    fold, years = task.split.folds[0], task.table.features.Date.dt.year
    assert (set(years[fold.train]), set(years[fold.test])) == ({2014}, {2015})
    assert (list(task.table.features), len(absent)) == (["Date", "Promo"], 10)
    assert "not-comparable" in {finding.kind for finding in task.table.findings}


def test_a_doubtful_copy_is_refused(tmp_path):
    churn(300).iloc[:, :3].to_csv(tmp_path / "Churn_Modelling.csv", index=False)
    with pytest.raises(InputError, match="'plan' has 3 classes, not 2"):
        load_tasks([], tmp_path)
    churn(300).to_csv(tmp_path / "shrutime-old.csv", index=False)
    with pytest.raises(InputError, match="may be shrutime"):
        load_tasks([], tmp_path)
    with pytest.raises(InputError, match="no copy of epsilon; get it from the PASCAL"):
        load_tasks(["epsilon"], tmp_path)


def test_the_real_tables(shared_data):
    tasks, _ = load_tasks([], shared_data / "raw")
    found = {task.name.split("/")[1]: task.table.schema for task in tasks}
    assert {name: (schema.target, len(schema.classes)) for name, schema in found.items()} == {
        "gesture-phase": ("Phase", 5),
        "forest-cover": ("Cover_Type", 7),
        "shrutime": ("Exited", 2),
        "blastchar": ("Churn", 2),
    }
