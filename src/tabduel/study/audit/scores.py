"""The quick learner's scores: when one is clearly worse, and how a finding quotes them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tabduel.metrics import Metric
from tabduel.reporting.format import number
from tabduel.study.audit.learner import Predictions
from tabduel.tables.table import Consequence, Finding

MORE_LOSS = 0.2  # of the loss
LESS_SKILL = 1 / 3  # of the gain over a constant guess, which is what counts where that is small
NEGLIGIBLE = 0.02  # of a constant guess's loss


@dataclass(frozen=True)
class Score:
    metric: Metric
    value: float  # NaN where the metric is undefined
    error: float  # its standard error
    constant: float  # a constant guess's score on the same rows

    @classmethod
    def of(
        cls, made: Predictions, target: np.ndarray, metric: Metric, units: np.ndarray | None = None
    ) -> Self:
        """Table rows that share one of the `units` count as one piece of evidence."""
        value, influence = metric.measure(target[made.rows], made.predicted)
        if units is not None:
            influence = np.bincount(units[made.rows], influence)
        error = float(np.linalg.norm(influence)) / len(made.rows)
        return cls(metric, value, error, metric.score(target[made.rows], made.constant))

    @property
    def loss(self) -> float:
        return float(self.metric.loss(self.value))

    @property
    def skill(self) -> float:
        return float(self.metric.loss(self.constant)) - self.loss

    def is_worse_than(self, other: Self, *, suspected: bool = False) -> bool:
        """By enough to matter, and beyond chance. What was `suspected` needs less evidence."""
        enough = min(MORE_LOSS * other.loss, LESS_SKILL * max(other.skill, 0))
        least = NEGLIGIBLE * (other.loss + other.skill)
        noise = (2 if suspected else 3) * float(np.hypot(self.error, other.error))
        return self.loss - other.loss > max(enough, least, noise)


def with_scores(
    finding: Finding, as_run: Score, when: str, otherwise: Score, label: str, headline: bool = False
) -> Finding:
    """The finding with its consequence, which is quoted before its last sentence, the advice."""
    if np.isnan([as_run.value, otherwise.value]).any():
        return finding
    metric = as_run.metric
    quoted = (
        f"Quick fits give {metric.label} {number(as_run.value, 3)} {when}, and "
        f"{number(otherwise.value, 3)} {label}."
    )
    sign, _, advice = finding.message.rpartition(". ")
    return replace(
        finding,
        message=f"{sign}. {quoted} {advice}",
        consequence=Consequence(metric.name, as_run.value, otherwise.value, label, headline),
    )
