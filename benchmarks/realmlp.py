"""RealMLP's published defaults beside pytabkit's: test score and seconds, over a few seeds.

    pip install --no-deps --target peers pytabkit pytorch_lightning torchmetrics \\
        lightning_utilities tqdm
    OMP_NUM_THREADS=1 PYTHONPATH=peers python benchmarks/realmlp.py TASK.parquet [TASK.parquet ...]

Each file is a numeric task of the benchmark. Both sides get the same rows, which each seed draws.
"""

import logging
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from pytabkit.models.sklearn import sklearn_interfaces as pytabkit
from scipy.stats import sem
from sklearn.metrics import accuracy_score, r2_score

from tabduel.models.base import Deadline, Rows
from tabduel.models.encoding import Encoder
from tabduel.models.predictor import Predictor
from tabduel.models.registry import get_model
from tabduel.tables.schema import Role

TRAINING_ROWS, VALIDATION_ROWS, SEEDS = 1536, 500, 3


def ours(train, validation, test, classes, seed):
    model = get_model("realmlp")
    space = model.space("paper")
    encoder = Encoder.fit(train[0], dict.fromkeys(test, Role.NUMERIC), space.encoding)
    train, validation = (Rows(encoder.transform(x), y) for x, y in (train, validation))
    predictor = Predictor.prepare(model, space.default, encoder, train, classes, seed)
    predictor.fit(train, validation, Deadline())
    predicted = predictor.predict(test)
    return predicted.argmax(axis=1) if classes else predicted


def peer(train, validation, test, classes, seed):
    kind = pytabkit.RealMLP_TD_Classifier if classes else pytabkit.RealMLP_TD_Regressor
    model = kind(device="cpu", n_threads=1, random_state=seed, verbosity=0)
    return model.fit(*train, *validation).predict(test)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for path in map(Path, sys.argv[1:]):
        frame = pd.read_parquet(path)
        x, y = frame.iloc[:, :-1].astype(float), frame.iloc[:, -1]
        classes = 2 if y.nunique() == 2 else 0
        y = pd.factorize(y)[0] if classes else y.to_numpy(float)
        scores, seconds = np.zeros((2, SEEDS, 2))
        for seed in range(SEEDS):
            order = np.random.default_rng(seed).permutation(len(y))
            parts = np.split(order, [TRAINING_ROWS, TRAINING_ROWS + VALIDATION_ROWS])
            train, validation, (test, truth) = ((x.iloc[rows], y[rows]) for rows in parts)
            for side, fit in enumerate((ours, peer)):
                started = time.perf_counter()
                predicted = fit(train, validation, test, classes, seed)
                seconds[seed, side] = time.perf_counter() - started
                scores[seed, side] = (accuracy_score if classes else r2_score)(truth, predicted)
        gaps, (own, theirs) = scores[:, 0] - scores[:, 1], np.median(seconds, axis=0)
        print(
            f"{path.stem}: tabduel {scores[:, 0].mean():.4f}, peer {scores[:, 1].mean():.4f},",
            f"difference {gaps.mean():+.4f} ± {sem(gaps):.4f};",
            f"{own:.1f} s and {theirs:.1f} s, ratio {theirs / own:.2f}",
            flush=True,
        )
