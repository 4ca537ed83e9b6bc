"""Time and peak memory of `compare` and `predict` as a table of 50 columns grows.

    python benchmarks/big_tables.py FOLDER compare TIME ROWS [ROWS ...]
    python benchmarks/big_tables.py FOLDER predict RUN ROWS [ROWS ...]

Memory is the greatest sum of resident sizes over a command's processes.
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import csv

BLOCK = 100_000


def table_file(folder, rows):
    """45 numeric and 5 categorical columns, and a target that rests on a few of them."""
    path, random = folder / f"{rows}.csv", np.random.default_rng(rows)
    if path.exists():
        return path
    with path.open("wb") as file:
        for start in range(0, rows, BLOCK):
            x = random.normal(size=(45, size := min(BLOCK, rows - start))).round(4)
            codes = random.integers(0, 12, (5, size))
            odds = x[0] * x[1] + np.sin(2 * x[2]) + (codes[0] % 3 == 0) + random.logistic(size=size)
            columns = {f"x{n}": each for n, each in enumerate(x)}
            columns |= {f"c{n}": np.array(list("abcdefghijkl"))[c] for n, c in enumerate(codes)}
            table = pa.table(columns | {"y": (odds > 0).astype(int)})
            csv.write_csv(table, file, csv.WriteOptions(include_header=not start))
    return path


def measured(*arguments):
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "tabduel", *map(str, arguments)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.1)
    assert process.returncode == 0
    return f"{time.perf_counter() - started:.0f} s, {peak / 1e9:.2f} GB"


if __name__ == "__main__":
    folder, command, given = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
    folder.mkdir(exist_ok=True)
    for rows in map(int, sys.argv[4:]):
        path = table_file(folder, rows)
        if command == "compare":
            run = folder / f"run-{rows}-{given}"
            cost = measured("compare", path, "--target=y", "--time", given, "--out", run)
            used = json.loads((run / "summary.json").read_text())["table"]["sample"] or rows
            print(f"compare, {rows:,} rows: {cost}; {used:,} rows used")
        else:
            cost = measured("predict", given, path, "--out", folder / "predicted.parquet")
            print(f"predict, {rows:,} rows: {cost}")
