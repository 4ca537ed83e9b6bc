"""Gather the trials of benchmark runs into the table that `benchmark --baselines` reads.

    python benchmarks/baselines.py src/tabduel/study/baselines.parquet SOURCE…

A source is a run folder, or an earlier such table. The first to hold a fit supplies it.
"""

import sys
from pathlib import Path

import pandas as pd

from tabduel.store.store import Store
from tabduel.study.baselines import trials_of


def read(source):
    if source.is_file():
        return pd.read_parquet(source)
    with Store(source) as store:
        return trials_of(store)


if __name__ == "__main__":
    out, *sources = map(Path, sys.argv[1:])
    table = pd.concat(map(read, sources)).drop_duplicates(["identity", "config"])
    table = table.sort_values(["paper", "task", "model", "config", "fold"])
    table.to_parquet(out, index=False, compression="zstd")
    print(table.groupby("model").agg({"task": "nunique", "config": "nunique", "fold": "size"}))
