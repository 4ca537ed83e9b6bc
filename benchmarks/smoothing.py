"""Target smoothing beside a loop over SciPy densities, and its memory at 50,000 rows.

OMP_NUM_THREADS=1 python benchmarks/smoothing.py
"""

import resource
import time

import numpy as np
from scipy import stats

from tabduel.probes import smooth_targets

LEVEL = 0.25


def table(rows):
    X = np.random.default_rng(0).normal(size=(rows, 5))
    return X, (X[:, 0] > 0) * 1.0, np.cov(X.T)


def loop(X, y, level, covariance):
    densities = (stats.multivariate_normal.pdf(X, row, level * covariance) for row in X)
    return np.array([weights @ y / weights.sum() for weights in densities])


def timed(smooth, rows):
    X, y, covariance = table(rows)
    started = time.perf_counter()
    return smooth(X, y, LEVEL, covariance), time.perf_counter() - started


if __name__ == "__main__":
    (ours, seconds), (theirs, loop_seconds) = timed(smooth_targets, 10_000), timed(loop, 10_000)
    print(
        f"10,000 rows: {seconds:.2f} s against {loop_seconds:.2f} s, {loop_seconds / seconds:.0f}×"
    )
    print(f"largest difference: {np.abs(ours - theirs).max():.1e}")
    _, seconds = timed(smooth_targets, 50_000)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # kilobytes on Linux
    print(f"50,000 rows: {seconds:.1f} s, peak memory {peak:.2f} GB")
