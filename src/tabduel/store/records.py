"""What the store keeps of a fit."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

AS_IS = "as-is"  # the view of a table that no probe has changed
ALL_ROWS = "all-rows"  # the view of a refit for predict, which is no trial
SHORTENED = "to fit the budget, it trains for"  # how the note starts of a resized configuration
DECLINED = "it declines this table, as "  # how the note starts of such a skipped fit
BASELINE = "a baseline that ships with tabduel"  # the note of a fit that another run made
UNSAVED = "it could not be saved"  # in the note of a fit that has scores, but no model


class Status(StrEnum):
    OK = "ok"
    TRUNCATED = "truncated"  # stopped at a deadline, with its best state so far
    FAILED = "failed"
    SKIPPED = "skipped"  # never started, or stopped before it had a result; or declined


SCORED = (Status.OK, Status.TRUNCATED)


def replaces(retry: Status, earlier: Status | None) -> bool:
    """A retry that got less far leaves the earlier fit as it is."""
    return earlier not in SCORED or retry in (Status.OK, earlier)


class Candidate(NamedTuple):
    """One configuration of one model."""

    model: str
    config: int  # 0 is the default

    def __str__(self) -> str:
        return f"{self.model}#{self.config}"


class ArmKey(NamedTuple):
    """One model's search on one view of one task."""

    task: str
    view: str
    model: str


class TrialKey(NamedTuple):
    """One configuration of that search, over all folds."""

    task: str
    view: str
    model: str
    config: int

    @property
    def arm(self) -> ArmKey:
        return ArmKey(self.task, self.view, self.model)


class Key(NamedTuple):
    """One fit."""

    task: str
    view: str
    model: str
    config: int
    fold: int

    @property
    def arm(self) -> ArmKey:
        return ArmKey(self.task, self.view, self.model)

    @property
    def trial(self) -> TrialKey:
        return TrialKey(self.task, self.view, self.model, self.config)

    @property
    def candidate(self) -> Candidate:
        return Candidate(self.model, self.config)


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

    @property
    def seconds(self) -> float:
        return self.fit_seconds + self.predict_seconds
