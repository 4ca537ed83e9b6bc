"""How each paper scores a run, and puts the scores of different tasks on one scale."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from tabduel.metrics import METRICS, Metric
from tabduel.papers.shwartz_ziv import datasets as shwartz_ziv
from tabduel.store.folder import Study
from tabduel.tables.table import Task


@dataclass(frozen=True)
class Protocol:
    classification: Metric
    regression: Metric  # better in the same direction as the other
    normalise: Callable[[pd.Series], pd.Series]  # one task's test scores, named after it
    scale: str  # what a normalised score means, in a sentence

    def metric(self, task: Task) -> Metric:
        return self.classification if task.table.schema.classes else self.regression

    @property
    def labels(self) -> str:
        return f"{self.classification.label} or {self.regression.label}"


def normalise(scores: pd.Series, classification: bool) -> pd.Series:
    """Put a pool of test scores on the paper's scale: its best is 1, and a low quantile is 0."""
    top, anchor = scores.max(), scores.quantile(0.1 if classification else 0.5)
    scaled = (scores - anchor) / (top - anchor) if top > anchor else (scores == top).astype(float)
    return scaled if classification else scaled.clip(lower=0)


GRINSZTAJN = Protocol(
    METRICS["accuracy"],
    METRICS["r2"],
    lambda scores: normalise(scores, scores.name.startswith("clf")),
    "On each task, a normalised score of 1 is the best run of any model, and 0 is the 10% "
    "quantile of accuracy or the median of R².",
)
SHWARTZ_ZIV = Protocol(
    METRICS["log_loss"],
    METRICS["rmse"],
    lambda losses: (losses.min() / losses).fillna(1),  # 0 / 0 is a perfect run
    "On each task, a normalised score is the least test loss of any run over the model's own.",
)


def protocol_of(study: Study) -> Protocol:
    return SHWARTZ_ZIV if study.get("protocol") == shwartz_ziv.SUITE else GRINSZTAJN
