"""Accuracy or R², between a low quantile of a task's runs and the best of them."""

import pandas as pd

from tabduel.metrics import METRICS
from tabduel.papers.scoring import Scoring


def normalise(scores: pd.Series, classification: bool) -> pd.Series:
    """Put a pool of test scores on the paper's scale: its best is 1, and a low quantile is 0."""
    top, anchor = scores.max(), scores.quantile(0.1 if classification else 0.5)
    scaled = (scores - anchor) / (top - anchor) if top > anchor else (scores == top).astype(float)
    return scaled if classification else scaled.clip(lower=0)


SCORING = Scoring(
    METRICS["accuracy"],
    METRICS["r2"],
    normalise,
    "On each task, a normalised score of 1 is the best run of any model, and 0 is the 10% "
    "quantile of accuracy or the median of R².",
)
