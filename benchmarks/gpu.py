"""Seconds of one fit on a CPU core, on a GPU, and on it with replayed steps.

    OMP_NUM_THREADS=1 python benchmarks/gpu.py [MODEL…]

Each network has its compact defaults, and trains for 12 epochs on 20,000 rows of 20 numbers.
"""

import math
import sys
import time
from unittest.mock import patch

import numpy as np
import pandas as pd

from tabduel.models.base import Deadline, Rows
from tabduel.models.encoding import Inputs
from tabduel.models.networks import replay
from tabduel.models.registry import get_model

NETWORKS = ["mlp", "resnet", "tabm", "terrace", "tabnet", "node"]


def seconds(name, device, epochs):
    numeric = np.random.default_rng(0).standard_normal((20_000, 20), np.float32)
    inputs = Inputs(numeric, np.zeros((20_000, 0), np.int32), (), tuple(map(str, range(20))))
    learner = get_model(name).learner({"max_epochs": epochs, "early_stopping": False}, 2, 0)
    learner.device, started = device, time.perf_counter()
    learner.fit(Rows(inputs, (numeric[:, 0] > numeric[:, 1]).astype(int)), None, Deadline())
    return time.perf_counter() - started


def figures(name, epochs=12):
    seconds(name, "cuda:0", 1)  # loads the kernels
    with patch.object(replay, "STEPS_BEFORE", math.inf):
        plain = seconds(name, "cuda:0", epochs)
    cpu, replayed = seconds(name, "cpu", epochs), seconds(name, "cuda:0", epochs)
    return {"CPU": cpu, "GPU": plain, "replayed": replayed, "ratio": cpu / replayed}


if __name__ == "__main__":
    names = sys.argv[1:] or NETWORKS
    print(pd.DataFrame(map(figures, names), names).round(2).to_string())
