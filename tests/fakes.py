"""Small tables, and stores filled with made-up fits whose truth is known."""

import numpy as np
import pandas as pd

from tabduel.metrics import METRICS
from tabduel.models.registry import get_model
from tabduel.store.records import AS_IS, Fit, Key, Predictions, Status
from tabduel.store.spec import CompareSpec
from tabduel.store.state import Effort
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.tables.schema import Column, Role, Schema
from tabduel.tables.table import Fold, Split, Table, Task


def churn(rows=2000, seed=0):
    """At 2,000 rows and above, the five folds are not repeated."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(40, 10, rows).round(1),
            "spend": rng.lognormal(3, 1, rows).round(2),
            "plan": rng.choice(["basic", "plus", "pro"], rows),
        }
    )
    odds = (frame.age - 40) / 8 + (frame.plan == "basic") + rng.logistic(size=rows)
    frame.loc[::50, "spend"] = np.nan
    return frame.assign(churn=np.where(odds > 0.5, "yes", "no"))


def five_folds(rows, units=None):
    parts = np.array_split(np.arange(rows), 5)
    folds = tuple(
        Fold(np.concatenate([parts[k - 2], parts[k - 3], parts[k - 4]]), parts[k - 1], parts[k])
        for k in range(5)
    )
    return Split(folds, np.arange(rows) if units is None else units, "Five folds.")


def task_for(target, classes=(), name="made-up"):
    schema = Schema((Column("x", Role.NUMERIC),), "y", classes)
    table = Table(pd.DataFrame({"x": np.zeros(len(target))}), target, schema)
    return Task(name, table, five_folds(len(target)))


def spec_for(metric):
    return CompareSpec("", 0, None, None, False, metric, "compact", "random", None, None)


def store_with(folder, task, metric, contestants):
    """`contestants` maps (model, family, config, seconds) to a function of (fold, rows)."""
    with Store.start(folder, spec_for(metric)) as store:
        store.add_task(task)
        store.update(search_effort=Effort(trials=1, workers=1))
        for (model, family, config, seconds), predict in contestants.items():
            for number, fold in enumerate(task.split.folds):
                parts = (fold.validation, fold.test)
                predicted = Predictions(*(predict(number, rows) for rows in parts))
                if predicted.test is None:
                    continue
                truth = (task.table.target[rows] for rows in parts)
                scores = map(METRICS[metric].score, truth, predicted)
                key = Key(task.name, AS_IS, model, config, number)
                fit = (key, "", family, {}, Status.OK, "", *scores, seconds)
                store.add_fits([Fit(*fit, predictions=predicted)])
    return Store(folder)


TASK = task_for(np.arange(100) % 2, classes=(0, 1))


def job(name):
    model = get_model(name)
    arm = Arm(TASK, "", model, model.space("compact"), METRICS["log_loss"], 0)
    return arm.job(0, 0, arm.params(0, 0))
