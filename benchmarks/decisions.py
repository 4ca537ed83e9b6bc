"""Thresholds, intervals and reasons on rows that `compare` never saw.

OMP_NUM_THREADS=1 python benchmarks/decisions.py DATA [costs] [intervals] [reasons]

DATA holds raw/bank-full.csv.gz, and the suite's regression tables under suite/reg_num/.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import tabduel

QUICK = {"models": "lightgbm,linear", "trials": 1, "jobs": 1, "progress": False}
ROWS = 5000  # to learn from, and at most as many to test on
TABLES = {
    "cpu_act": "usr",
    "diamonds": "price",
    "elevators": "Goal",
    "house_sales": "price",
    "houses": "medianhousevalue",
    "sulfur": "y1",
    "Bike_Sharing_Demand": "count",
}


def compared(frame, target, **options):
    with tempfile.TemporaryDirectory() as folder:
        return tabduel.compare(frame, target, out=folder, **QUICK | options).load_all()


def bank(data):
    frame = pd.read_csv(data / "raw/bank-full.csv.gz", sep=None, engine="python")
    return frame.drop(columns="duration").sample(frac=1, random_state=0)  # known only after a call


def costs(data):
    frame = bank(data)
    train, new = frame[:30_000], frame[30_000:]
    model = compared(train, "y", costs=(5, 75)).model
    chance, earns = model.predict_proba(new)[:, 1], np.where(new.y == model.classes_[1], 75, -5)
    ours = earns[model.predict(new) == model.classes_[1]].sum()
    best = earns[np.argsort(-chance)].cumsum().max()
    print(f"bank: threshold {model.threshold:.4f} earns {ours:,}, {ours / best:.1%} of {best:,}")
    print(f"  calling everyone {earns.sum():,}, the likelier class {earns[chance > 0.5].sum():,}")


def covered(frame, target):
    frame = frame.sample(frac=1, random_state=0)
    run, new = compared(frame[:ROWS], target), frame[ROWS : 2 * ROWS]
    low, high = run.model.predict_interval(new, 0.9).T
    return new.assign(hit=new[target].between(low, high)), run.result.coverage.covered


def intervals(data):
    for name, target in TABLES.items():
        new, quoted = covered(pd.read_parquet(data / f"suite/reg_num/{name}.parquet"), target)
        print(f"{name}: {new.hit.mean():.1%} of new rows, and the report says {quoted:.1%}")
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((2 * ROWS, 8))).add_prefix("x")
    frame["y"] = 20 * frame.x0 + (1 + 9 * frame.x1) * rng.normal(size=len(frame))
    new, _ = covered(frame, "y")
    quarters = new.hit.groupby(pd.qcut(new.x1, 4, labels=False)).mean()
    print("planted, by quarter of the noise:", ", ".join(f"{each:.1%}" for each in quarters))


def reasons(data):
    """On the default line-up. Each row has one large cause, in a column of its own."""
    rng = np.random.default_rng(0)
    cells, cause = rng.normal(size=(3000, 15)), rng.integers(0, 5, 3000)
    cells[np.arange(3000), cause] = 4
    frame = pd.DataFrame(cells).add_prefix("x")
    effects = np.where(cells[:, :5] > 3, [5, -5, 4, -4, 3], 0).sum(axis=1)
    frame["y"] = effects + 0.3 * cells[:, 5:].sum(axis=1) + 0.3 * rng.normal(size=3000)
    model = compared(frame[:2000], "y", models="default").model
    started = time.process_time()
    found = tabduel.predict(model, frame[2000:], reasons=3, quiet=True)
    seconds, right = time.process_time() - started, found.reason_1 == frame.columns[cause[2000:]]
    members = sorted({each.model for each in model.members})
    print(f"reasons: the first is the planted cause in {right.mean():.1%} of 1,000 rows")
    print(f"  {seconds:.1f} s of one core, for {len(model.members)} fits of {', '.join(members)}")


if __name__ == "__main__":
    for check in (costs, intervals, reasons):
        if check.__name__ in sys.argv[2:] or not sys.argv[2:]:
            check(Path(sys.argv[1]))
