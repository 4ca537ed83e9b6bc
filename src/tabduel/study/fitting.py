"""One fit, inside a worker: view, encode, train, predict, score."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import cachetools
import numpy as np
import pandas as pd

import tabduel
from tabduel.metrics import METRICS
from tabduel.models.base import Deadline, Rows
from tabduel.models.devices import device_for
from tabduel.models.encoding import Encoder
from tabduel.models.predictor import Predictor
from tabduel.models.versions import library_version
from tabduel.probes.view import FoldData
from tabduel.store.records import UNSAVED, Fit, Predictions, Status
from tabduel.store.snapshot import row_hashes
from tabduel.study.arm import Job
from tabduel.tables.table import Task

CACHE_BYTES = 400 * 2**20
LEAST_FOR_JUDGING = 600  # seconds before predicting and saving count as hung
LIBRARIES = ("numpy", "pandas", "sklearn", "torch", "xgboost", "lightgbm", "catboost", "skops")


@dataclass(frozen=True)
class Encoded:
    encoder: Encoder
    train: Rows
    validation: Rows
    test: Rows

    @property
    def nbytes(self) -> int:
        parts = (self.train, self.validation, self.test)
        return sum(part.inputs.numeric.nbytes + part.inputs.codes.nbytes for part in parts)


def new_cache() -> cachetools.LRUCache:
    """For one study's encoded folds, which every configuration with that encoding shares."""
    return cachetools.LRUCache(CACHE_BYTES, lambda encoded: encoded.nbytes)


def _encoding_key(task: Task, job: Job) -> tuple:
    return job.key.task, job.key.view, job.key.fold, job.encoding


def encode(task: Task, job: Job) -> Encoded:
    view, fold = job.view, job.key.fold
    data = view.apply(FoldData.of(task, view.rows(task.split, fold)), fold)
    encoder = Encoder.fit(data.train.features, data.roles, view.encoding(job.encoding))
    parts = (data.train, data.validation, data.test)
    return Encoded(encoder, *(Rows(encoder.transform(x), y, weight) for x, y, weight in parts))


def unlabelled_rows(task: Task, fold: int) -> pd.DataFrame:
    """Without any that equal a test row: people pass files that hold the labelled rows too."""
    extra, tested = task.unlabelled, task.table.features.iloc[task.split.fold(fold).test]
    assert extra is not None
    hashes = row_hashes(pd.concat([extra, tested]))
    return extra[~np.isin(hashes[: len(extra)], hashes[len(extra) :])]


def run_fit(
    task: Task,
    job: Job,
    guard: Callable[[float], AbstractContextManager],
    cache: cachetools.Cache | None = None,
    slot: int = 0,
) -> Fit:
    """`guard(seconds)` surrounds each part that a time limit applies to."""
    started = None
    try:
        rows = cachetools.cached({} if cache is None else cache, _encoding_key)(encode)(task, job)
        classes = len(task.table.schema.classes)
        if job.model.takes_unlabelled and task.unlabelled is not None:
            extra = rows.encoder.transform(unlabelled_rows(task, job.key.fold))
            rows = replace(rows, train=replace(rows.train, unlabelled=extra))
        device = device_for(job.device, slot)
        predictor = Predictor.prepare(
            job.model,
            job.params,
            rows.encoder,
            rows.train,
            classes,
            job.seed,
            device,
            job.objective,
        )
        started = time.monotonic()
        deadline = Deadline(started + min(job.limit, job.turn, job.end - time.time()))
        with guard(job.limit):
            stop = rows.validation if job.view.stops_on_validation(task.split) else None
            predictor.fit(rows.train, stop, deadline)
        with guard(max(job.limit, LEAST_FOR_JUDGING)):
            return _judge(job, predictor, rows, time.monotonic() - started, deadline.cut_short)
    except Exception as error:
        seconds = time.monotonic() - started if started else 0.0
        return job.result(Status.FAILED, describe(error), fit_seconds=seconds)


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())}"[:300]


def _judge(job: Job, predictor: Predictor, rows: Encoded, seconds: float, truncated: bool) -> Fit:
    started, parts = time.monotonic(), (rows.validation, rows.test)
    precision = np.float32 if predictor.coder.classes else np.float64
    # In one pass, as a foundation model reads all its training rows for each.
    both = predictor.predict_encoded(rows.validation.inputs.followed_by(rows.test.inputs))
    predicted = np.split(both.astype(precision), [len(rows.validation.target)])
    predict_seconds = time.monotonic() - started
    metric = METRICS[job.metric]
    scores = [
        metric.score(part.target, each, part.weight)
        for part, each in zip(parts, predicted, strict=True)
    ]
    if not all(np.isfinite(each).all() for each in predicted):
        raise FloatingPointError("some predictions are not finite")
    if not all(map(math.isfinite, scores)):
        raise ValueError(f"{metric.label} cannot be computed on this fold")

    note, saved = f"stopped after {seconds:.1f} s at its time limit" if truncated else "", None
    if job.save_model:
        try:
            saved = predictor.to_bytes()
        except Exception as error:  # its scores still count
            note = f"{UNSAVED}, so predict cannot use it ({describe(error)})"
    used = (name for name in (*LIBRARIES, *job.model.libraries) if name in sys.modules)
    versions = {name: library_version(name) for name in used}
    return job.result(
        Status.TRUNCATED if truncated else Status.OK,
        note,
        validation=scores[0],
        test=scores[1],
        fit_seconds=seconds,
        predict_seconds=predict_seconds,
        versions={"tabduel": tabduel.__version__, **versions},
        predictions=Predictions(*predicted),
        saved_model=saved,
    )
