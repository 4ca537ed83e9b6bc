"""How much of the workers' time `compare` spends inside fits, with one worker and with two.

    python benchmarks/worker_use.py FOLDER DATA TARGET

The time is the whole command's, start-up and report included. Encoding, and saving a fitted model,
count as outside.
"""

import subprocess
import sys
import time
from pathlib import Path

from tabduel.store.records import SCORED
from tabduel.store.store import Store

SECONDS = 120

if __name__ == "__main__":
    folder, data, target = sys.argv[1:]
    for jobs in (1, 2):
        run, started = Path(folder, f"jobs-{jobs}"), time.perf_counter()
        assert not run.exists(), f"{run} would be resumed"
        options = [f"--target={target}", f"--time={SECONDS}", f"--jobs={jobs}", f"--out={run}"]
        command = [sys.executable, "-m", "tabduel", "compare", data, *options]
        subprocess.run(command, capture_output=True, check=True)
        took = time.perf_counter() - started
        with Store(run) as store:
            fits = store.fits().query(f"status in {list(map(str, SCORED))}")
        inside = fits.fit_seconds.sum() + fits.predict_seconds.sum()
        print(
            f"{jobs} workers: {took:.0f} s, {len(fits)} fits of {inside:.0f} s in all",
            f"({(fits.family == 'baseline').sum()} of them the baseline's),",
            f"{inside / (jobs * took):.1%} of worker time",
        )
