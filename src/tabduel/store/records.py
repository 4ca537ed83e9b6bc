"""What the store keeps of a fit."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

AS_IS = "as-is"  # the view of a table that no probe has changed
ALL_ROWS = "all-rows"  # the view of a refit for predict, which is no trial
PORTFOLIO = "portfolio"  # the note of [model, parameters] pairs that a run tries before any draw


class Status(StrEnum):
    OK = "ok"
    TRUNCATED = "truncated"  # stopped at a deadline, with its best state so far
    FAILED = "failed"
    SKIPPED = "skipped"  # never started, or stopped before it had a result, for lack of time


SCORED = (Status.OK, Status.TRUNCATED)


class Key(NamedTuple):
    task: str
    view: str
    model: str
    config: int  # 0 is the default
    fold: int


class Predictions(NamedTuple):
    validation: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Fit:
    key: Key
    identity: str  # a hash of all that determines the result
    family: str
    params: dict[str, Any]
    status: Status
    note: str = ""  # why it is not ok
    validation: float | None = None
    test: float | None = None
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0  # for the validation and test rows together
    versions: dict[str, str] = field(default_factory=dict)
    predictions: Predictions | None = None
    saved_model: bytes | None = None
