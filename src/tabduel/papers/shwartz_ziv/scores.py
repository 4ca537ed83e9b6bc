"""Log loss or RMSE, relative to the least of a task's runs."""

from tabduel.metrics import METRICS
from tabduel.papers.scoring import Scoring

SCORING = Scoring(
    METRICS["log_loss"],
    METRICS["rmse"],
    lambda losses, _: (losses.min() / losses).fillna(1),  # 0 / 0 is a perfect run
    "On each task, a normalised score is the least test loss of any run over the model's own.",
)
