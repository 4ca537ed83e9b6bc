"""What bfloat16 does to the speed and the loss of the networks in `compare`.

    OMP_NUM_THREADS=1 python benchmarks/bfloat16.py DATA

Each fit runs all its epochs on a table's first fold, once in each precision.
"""

import sys
from contextlib import nullcontext
from pathlib import Path

import pandas as pd

from tabduel.metrics import choose_metric
from tabduel.models.registry import get_model
from tabduel.study.arm import Arm
from tabduel.study.fitting import run_fit
from tabduel.study.portfolio import Portfolio
from tabduel.tables.options import TableOptions
from tabduel.tables.prepare import prepare_task

TABLES = {
    "MagicTelescope.csv.gz": "BinaryClass",
    "bank-full.csv.gz": "y",
    "diamonds.csv.gz": "price",
}


def compared(task, model, changes):
    space, metric = model.space("compact"), choose_metric(None, bool(task.table.schema.classes))
    arm, params = Arm(task, "", model, space, metric, 0), model.with_defaults(changes)

    def fit(**more):
        job = arm.job(0, 0, params | {"patience": params["max_epochs"]} | more)
        return run_fit(task, job, lambda _: nullcontext())

    fit(bfloat16=True, max_epochs=1)  # warms up
    full, mixed = fit(bfloat16=False), fit(bfloat16=True)
    return {"speed": full.fit_seconds / mixed.fit_seconds, "loss": mixed.test / full.test}


if __name__ == "__main__":
    portfolio, ratios = Portfolio.learnt("compact", "large"), {}
    networks = {name: (name, portfolio.changes(name)[0]) for name in ("mlp", "tabm", "terrace")}
    networks["tabm, width 96"] = "tabm", {"max_epochs": 6}
    for file, target in TABLES.items():
        path = Path(sys.argv[1], "raw", file)
        task = prepare_task(path, target, TableOptions(), seed=0, max_rows=lambda _: None)
        for label, (name, changes) in networks.items():
            ratios[label, file] = compared(task, get_model(name), changes)
    print(pd.DataFrame(ratios).T.sort_index().round(3))
