"""What a small bag costs: the test loss of each run of `duel.py` over that with every fold's fit.

python benchmarks/autogluon/bagging.py FOLDER
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from duel import TABLES, test_loss
from scipy.stats import gmean

import tabduel
from tabduel.store.store import Store


def cost(tables, problem):
    (target,) = pd.read_csv(tables / "truth.csv", nrows=0)
    with TemporaryDirectory() as folder:
        out = Path(folder)
        run = shutil.copytree(tables / "tabduel" / "run", out / "run")
        with Store.resume(run) as store:
            store.update(setup=replace(store.state.setup, most_bagged=None))
        tabduel.predict(run, tables / "test.csv", out=out / "predictions.csv", quiet=True)
        whole = test_loss(tables, out, target, problem)
    return test_loss(tables, tables / "tabduel", target, problem) / whole


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    costs = pd.Series({name: cost(folder / name, each[1]) for name, each in TABLES.items()})
    print(costs.round(4).to_string(), costs.agg([gmean, "max"]).round(4).to_string(), sep="\n")
