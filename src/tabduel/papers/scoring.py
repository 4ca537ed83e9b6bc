"""How a paper scores a fit, and puts the scores of different tasks on one scale."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from tabduel.metrics import Metric
from tabduel.tables.table import Task


@dataclass(frozen=True)
class Scoring:
    classification: Metric
    regression: Metric  # better in the same direction as the other
    normalise: Callable[[pd.Series, bool], pd.Series]  # one task's test scores; is it classes?
    scale: str  # what a normalised score means, in a sentence

    def metric(self, task: Task) -> Metric:
        return self.classification if task.table.schema.classes else self.regression

    @property
    def labels(self) -> str:
        return f"{self.classification.label} or {self.regression.label}"

    def normalised(self, runs: pd.DataFrame) -> pd.Series:
        """Each run's `test` score on the common scale, from the pool of its task's runs."""
        classifies = runs.groupby("task").classification.first()
        return runs.groupby("task").test.transform(
            lambda scores: self.normalise(scores, classifies[scores.name])
        )
