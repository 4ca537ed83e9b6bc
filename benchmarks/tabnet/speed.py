"""TabNet's speed beside pytorch-tabnet's, which must be importable."""

import time
import warnings
from itertools import product

import numpy as np
import torch
from pytorch_tabnet.tab_model import TabNetClassifier as Peer

from tabduel.models import TabNetClassifier
from tabduel.tables.synthetic import synthetic


def speed(pairs: int = 5, epochs: int = 8) -> None:
    """Whole fits on 10,240 rows of Syn2, in turn, at pytorch-tabnet's default architecture."""
    table = synthetic("syn2", rows=10_240)
    X, y = table.features.to_numpy(np.float32), table.target
    design = {"n_d": 8, "n_a": 8, "n_steps": 3, "n_shared": 2, "n_independent": 2}
    design |= {"gamma": 1.3, "lambda_sparse": 1e-3}
    run = {"batch_size": 1024, "virtual_batch_size": 128, "max_epochs": epochs}
    fits = (
        lambda: Peer(**design, verbose=0, device_name="cpu").fit(X, y, patience=0, **run),
        lambda: TabNetClassifier(**design, **run, early_stopping=False).fit(X, y),
    )
    seconds = np.zeros((pairs + 1, 2, 2))  # pair × library × clock; the first pair warms up
    for pair, library in product(range(pairs + 1), range(2)):
        start = np.array([time.process_time(), time.perf_counter()])
        with warnings.catch_warnings(action="ignore"):
            fits[library]()
        seconds[pair, library] = np.array([time.process_time(), time.perf_counter()]) - start
    for clock, (peer, ours) in zip(("CPU", "wall"), seconds[1:].T, strict=True):
        ratios = peer / ours
        print(
            f"{clock}: pytorch-tabnet {np.median(peer):.2f} s, tabduel {np.median(ours):.2f} s,",
            f"ratio {np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})",
        )


if __name__ == "__main__":
    torch.set_num_threads(1)
    speed()
