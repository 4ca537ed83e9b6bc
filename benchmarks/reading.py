"""Time reading, auditing and splitting a CSV file against `pandas.read_csv` on the same file.

python benchmarks/reading.py [ROWS ...]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tabduel.tables.options import TableOptions
from tabduel.tables.prepare import prepare_task

RUNS = 2  # the fastest counts


def write_table(path: Path, rows: int) -> None:
    """50 columns: an ID, a date, 26 decimal (6 with gaps), 11 whole, 10 categorical, a target."""
    rng = np.random.default_rng(0)
    columns: dict[str, object] = {"id": np.arange(rows)}
    columns["when"] = np.datetime64("2020-01-01") + rng.integers(10**8, size=rows).astype("m8[s]")
    for number in range(26):
        values = rng.normal(100, 30, rows).round(4)
        columns[f"x{number}"] = np.where(rng.random(rows) < 0.05 * (number < 6), np.nan, values)
    for number in range(11):
        columns[f"n{number}"] = rng.integers(10 ** (1 + number % 4), size=rows)
    for number, levels in enumerate([2, 2, 3, 5, 8, 12, 30, 100, 1000, 5000]):
        words = [f"Level {level}" for level in range(levels)]
        columns[f"c{number}"] = pd.Categorical.from_codes(rng.integers(levels, size=rows), words)
    columns["y"] = rng.choice(["no", "yes"], rows)
    pd.DataFrame(columns).to_csv(path, index=False)


def seconds(work: Callable[[], object]) -> np.ndarray:
    """CPU time and wall time."""
    times = []
    for _ in range(RUNS):
        cpu, wall = time.process_time(), time.perf_counter()
        work()
        times.append((time.process_time() - cpu, time.perf_counter() - wall))
    return np.min(times, axis=0)


def main(sizes: list[int]) -> None:
    print("     rows    MB | CPU: pandas tabduel ratio | wall: pandas tabduel ratio | CPU µs a row")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        prepare = partial(prepare_task, path, "y", TableOptions(), seed=0, max_rows=lambda _: None)
        for rows in sizes:
            write_table(path, rows)
            theirs, ours = seconds(partial(pd.read_csv, path)), seconds(prepare)
            cpu, wall = (
                f"{a:5.2f}s {b:6.2f}s {b / a:4.1f}×" for a, b in zip(theirs, ours, strict=True)
            )
            size = path.stat().st_size / 1e6
            print(
                f"{rows:9,} {size:5.0f} |      {cpu} |       {wall} | {ours[0] / rows * 1e6:12.1f}"
            )


if __name__ == "__main__":
    main([int(rows) for rows in sys.argv[1:]] or [100_000, 300_000, 1_000_000])
