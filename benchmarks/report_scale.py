"""Rebuild the report of a simulated run of the paper's size: 59 tasks × 8 models × 400 runs.

python benchmarks/report_scale.py FOLDER
"""

import json
import resource
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from tabduel.models.registry import get_models
from tabduel.papers.grinsztajn.catalogue import catalogue
from tabduel.papers.grinsztajn.splits import paper_task
from tabduel.store.folder import connect
from tabduel.store.records import AS_IS
from tabduel.store.snapshot import pack_arrays
from tabduel.store.spec import BenchmarkSpec
from tabduel.store.state import Effort
from tabduel.store.store import Store
from tabduel.study.sampling import random_params
from tabduel.tables.schema import Column, Role, Schema
from tabduel.tables.table import Table

CONFIGURATIONS = 400
SPEC = BenchmarkSpec("grinsztajn", "medium", 0, "paper", "random", True)


def simulate(folder):
    random, models = np.random.default_rng(0), get_models("grinsztajn")
    params = {
        (model.name, classify): [
            json.dumps(random_params(model.space("paper"), classify, 0, model.name, config))
            for config in range(CONFIGURATIONS)
        ]
        for model in models
        for classify in (True, False)
    }
    with Store.start(folder, SPEC) as store, closing(connect(folder)) as db:
        store.update(search_effort=Effort(trials=CONFIGURATIONS, workers=1))
        for listing in catalogue().values():
            classify, rows = listing.suite.startswith("clf"), min(listing.rows, 200_000)
            schema = Schema((Column("x", Role.NUMERIC),), "y", (0, 1) * classify)
            table = Table(pd.DataFrame({"x": np.zeros(rows)}), np.arange(rows) % 2, schema)
            task = paper_task(listing.name, table, 10_000)
            store.add_task(task)
            for model in models:
                quality = 0.8 + random.normal(0, 0.01) - random.exponential(0.03, CONFIGURATIONS)
                fits = [
                    (
                        *(task.name, AS_IS, model.name, config, fold, "", model.family, drawn),
                        *("ok", "", *(quality[config] + random.normal(0, 0.003, 2))),
                        *(random.lognormal(2, 1), 0.1, "{}"),
                    )
                    for config, drawn in enumerate(params[model.name, classify])
                    for fold in range(len(task.split.folds))
                ]
                with db:  # in bulk, where a real run commits each fit as it ends
                    db.executemany(f"INSERT INTO fits VALUES ({', '.join('?' * 15)})", fits)
                    db.executemany(
                        "INSERT INTO predictions VALUES (?, ?, ?, ?, ?, ?)",
                        predictions(task, model.name, random),
                    )


def predictions(task, model, random):
    """One configuration's, as ensembles read only the best that a model has kept."""
    for number, fold in enumerate(task.split.folds):
        parts = {part: random.random(len(getattr(fold, part))) for part in ("validation", "test")}
        if task.table.schema.classes:
            parts = {part: np.float32([p, 1 - p]).T for part, p in parts.items()}
        yield task.name, AS_IS, model, 0, number, pack_arrays(**parts)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if not folder.exists():
        simulate(folder)
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "tabduel", "report", folder], check=True)
    seconds, usage = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{seconds:.1f} s, peak memory {usage.ru_maxrss / 2**20:.2f} GB")  # kilobytes on Linux
