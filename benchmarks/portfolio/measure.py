"""Fit every candidate on many tables at several sizes, into a run that resumes.

    PYTHONPATH=benchmarks python benchmarks/portfolio/measure.py DATA RUN

DATA holds the benchmark's suites under `suite/`.
"""

import sys
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import development
import numpy as np
from candidates import CANDIDATES

from tabduel.metrics import choose_metric
from tabduel.models.registry import get_model
from tabduel.store.spec import BenchmarkSpec
from tabduel.store.store import Store
from tabduel.study.arm import Arm
from tabduel.study.history import History
from tabduel.study.plans import ListPlan
from tabduel.study.portfolio import Portfolio
from tabduel.study.resources import ResourceOptions, open_resources
from tabduel.study.session import open_session
from tabduel.tables.options import TableOptions
from tabduel.tables.prepare import prepare_task
from tabduel.tables.table import Fold

SMALL, LARGE, MOST_TEST_ROWS = (400, 900, 2000), (4000, 7000, 10_000), 5000


def tables(data):
    for name, frame, target, problem in development.tables(data):
        options = TableOptions(problem=problem)
        task = prepare_task(frame, target, options, seed=0, max_rows=lambda _: 30_000)
        yield replace(task, name=name)


def cut_down(task, rows):
    """The first fold alone, with at most `rows` training rows."""
    whole, shuffled = task.split.folds[0], np.random.default_rng(0).permutation
    rows = min(rows, len(whole.train))
    fold = Fold(
        shuffled(whole.train)[:rows],
        shuffled(whole.validation)[: rows // 4],
        shuffled(whole.test)[:MOST_TEST_ROWS],
    )
    return replace(task, name=f"{task.name}/{rows}", split=replace(task.split, folds=(fold,)))


def arms_of(task, store):
    store.add_task(task)
    digest = store.task_digests()[task.name]
    metric = choose_metric(None, bool(task.table.schema.classes))
    everything = Portfolio([(name, each) for name in CANDIDATES for each in CANDIDATES[name]])
    for model in map(get_model, CANDIDATES):
        yield Arm(task, digest, model, model.space("compact"), metric, 0, portfolio=everything)


if __name__ == "__main__":
    data, run = sys.argv[1:]
    with (
        open_resources(ResourceOptions(trials=1, fit_limit="20s")) as resources,
        Store.start(
            Path(run), BenchmarkSpec("grinsztajn", "medium", 0, "compact", "random", True)
        ) as store,
        open_session(store, resources, "search_effort") as session,
    ):
        arms = []
        for task, small, large in zip(tables(data), cycle(SMALL), cycle(LARGE)):
            sizes = [small, large] if len(task.split.folds[0].train) > LARGE[0] else [small]
            arms += [arm for rows in sizes for arm in arms_of(cut_down(task, rows), store)]
        history = History(arms, store.fits())
        jobs = [
            history.job(arm, config, 0)
            for arm in arms
            for config in range(len(arm.planned))
            if arm.fit_key(config, 0) not in history.past
        ]
        session.run(ListPlan(jobs), arms, lambda stored: stored / max(len(jobs), 1))
