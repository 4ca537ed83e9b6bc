"""The benchmark's unit: a run is one configuration, averaged over a task's folds."""

import pandas as pd

from tabduel.store.records import SCORED
from tabduel.store.store import Store

RUN = ["task", "view", "model", "config"]


def averaged_runs(store: Store, fits: pd.DataFrame) -> pd.DataFrame:
    """One row per run that has every fold. `seconds` is the mean cost of one fold."""
    scored = fits[fits.status.isin(SCORED)]
    scored = scored.assign(
        seconds=scored.fit_seconds + scored.predict_seconds, truncated=scored.status == "truncated"
    )
    runs = scored.groupby(RUN, as_index=False).agg(
        family=("family", "first"),
        params=("params", "first"),
        validation=("validation", "mean"),
        test=("test", "mean"),
        seconds=("seconds", "mean"),
        truncated=("truncated", "any"),
        folds=("fold", "size"),
    )
    runs["random"] = store.study["search"] == "random"
    return runs[runs.folds == runs.task.map(store.fold_counts())].reset_index(drop=True)


def normalise(scores: pd.Series, classification: bool) -> pd.Series:
    """Put a pool of test scores on the paper's scale: its best is 1, and a low quantile is 0."""
    top, anchor = scores.max(), scores.quantile(0.1 if classification else 0.5)
    scaled = (scores - anchor) / (top - anchor) if top > anchor else (scores == top).astype(float)
    return scaled if classification else scaled.clip(lower=0)


def with_normalised(runs: pd.DataFrame) -> pd.DataFrame:
    """Add `suite`, `dataset` and `score`, the test score normalised over all of a task's runs."""
    names = runs.task.str.split("/", n=1)
    runs = runs.assign(suite=names.str[0], dataset=names.str[1])
    score = runs.groupby("task").test.transform(
        lambda scores: normalise(scores, scores.name.startswith("clf"))
    )
    return runs.assign(score=score)
