"""How busy the coordinator keeps a Dask cluster, with fits that only sleep.

    python benchmarks/cluster.py

A real scheduler and real worker processes run on loopback; each simulated worker is one of their
threads. Every fit hands back predictions for 10,000 rows, which go into a real store.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import cluster_stub
import distributed
import numpy as np
import pandas as pd

from tabduel.metrics import METRICS
from tabduel.models.registry import get_model
from tabduel.papers.grinsztajn.splits import paper_task
from tabduel.store.spec import BenchmarkSpec
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.study.budget import Budget
from tabduel.study.history import History
from tabduel.study.plans import TrialPlan
from tabduel.study.runner import run_plan
from tabduel.study.workers.cluster import Cluster
from tabduel.tables.schema import Column, Role, Schema
from tabduel.tables.table import Table

PROCESSES, THREADS, ROWS = 2, 100, 40_000
SPEC = BenchmarkSpec("grinsztajn", "medium", 0, "paper", "random", True)


def seconds_for(client, fits, seconds_each):
    schema = Schema((Column("x", Role.NUMERIC),), "y")
    table = Table(pd.DataFrame({"x": np.zeros(ROWS)}), np.zeros(ROWS), schema)
    model = get_model("xgboost")
    task = paper_task("reg_num/simulated", table, 10_000)
    arms = [Arm(task, "", model, model.space("paper"), METRICS["r2"], 0)]
    workers = Cluster(client, fit=partial(cluster_stub.sleeping_fit, seconds_each))
    with tempfile.TemporaryDirectory() as folder, Store.start(Path(folder), SPEC) as store:
        plan, started = TrialPlan(arms, History(arms, store.fits()), fits), time.perf_counter()
        run_plan(plan, arms, store, workers, Budget(None, fits, workers.size), lambda fits: None)
        seconds = time.perf_counter() - started
        assert store.fits().status.tolist() == ["ok"] * fits
    return seconds


if __name__ == "__main__":
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.SubprocessCluster(
            n_workers=PROCESSES, threads_per_worker=THREADS, **options
        ) as at,
        distributed.Client(at) as client,
    ):
        size = PROCESSES * THREADS
        client.wait_for_workers(PROCESSES)
        client.upload_file(cluster_stub.__file__)
        seconds_for(client, size, 0)  # so that the workers have imported everything
        busy = 40 / seconds_for(client, 40 * size, 1.0)
        print(f"{size} workers, {40 * size:,} fits of 1 s: {busy:.1%} busy, start and end included")
        print(f"ceiling, with fits of 0 s: {4000 / seconds_for(client, 4000, 0):.0f} fits a second")
