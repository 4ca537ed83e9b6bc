"""The fit that cluster.py sends. In a module of its own it travels by name, as a real one does."""

import pickle
import time

import numpy as np

from tabduel.store.records import Predictions, Status


def sleeping_fit(seconds, study, pickled_job, task, seconds_left):
    job = pickle.loads(pickled_job)
    time.sleep(seconds)
    predictions = Predictions(np.zeros(3000, np.float32), np.zeros(7000, np.float32))
    scores = {"validation": 0.5, "test": 0.5, "fit_seconds": seconds}
    return job.result(Status.OK, **scores, predictions=predictions)
