"""Early stopping, for boosting rounds and for epochs alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tabduel.metrics import METRICS, RowWeights

# Classifiers train on log loss, so for these the stopping rows are scored as well.
WATCHED_METRICS = ("accuracy", "auc", "brier")


def metric_loss(
    metric: str | None, target: np.ndarray, weight: RowWeights, predict: Callable[[], np.ndarray]
) -> float:
    """The run's metric as a loss, or 0 if it is the learner's own loss or is undefined."""
    if metric not in WATCHED_METRICS:
        return 0.0
    loss = METRICS[metric].loss(METRICS[metric].score(target, predict(), weight))
    return loss if math.isfinite(loss) else 0.0


@dataclass
class EarlyStopping:
    """Finds the round with the best metric, and among equals the lowest loss.

    Accuracy and AUC can stand still for many rounds while a model learns, so a gain in either
    the metric or the loss renews the patience.
    """

    patience: int
    tolerance: float = 0.0  # the relative fall in loss that counts as a gain
    latest_on_ties: bool = False

    def __post_init__(self) -> None:
        self.losses: list[float] = []
        self.best_length = self._last_gain = 0
        self._best, self._loss_to_beat = (math.inf, math.inf), math.inf

    def record(self, loss: float, metric: float = 0.0) -> bool:
        """Add a round's results, the metric as a loss too, and say whether it is the best."""
        self.losses.append(loss)
        if not math.isfinite(loss):
            return False
        if loss < self._loss_to_beat:
            self._loss_to_beat, self._last_gain = loss * (1 - self.tolerance), len(self.losses)
        if metric < self._best[0]:
            self._last_gain = len(self.losses)
        if (metric, loss) < self._best or (self.latest_on_ties and (metric, loss) == self._best):
            self._best, self.best_length = (metric, loss), len(self.losses)
        return self.best_length == len(self.losses)

    @property
    def is_due(self) -> bool:
        return len(self.losses) - self._last_gain >= self.patience
