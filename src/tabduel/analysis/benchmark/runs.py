"""The benchmark's unit: a run is one configuration, averaged over a task's folds."""

import pandas as pd

from tabduel.analysis.benchmark.protocol import Protocol, protocol_of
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
        error=("test", "sem"),
        seconds=("seconds", "mean"),
        truncated=("truncated", "any"),
        folds=("fold", "size"),
    )
    loss = protocol_of(store.study).classification.loss
    runs["validation_loss"], runs["test_loss"] = loss(runs.validation), loss(runs.test)
    runs["random"] = store.study["search"] == "random"
    return runs[runs.folds == runs.task.map(store.fold_counts())].reset_index(drop=True)


def with_normalised(runs: pd.DataFrame, protocol: Protocol) -> pd.DataFrame:
    """Add `suite`, `dataset` and `score`, the test score normalised over all of a task's runs."""
    names = runs.task.str.split("/", n=1)
    runs = runs.assign(suite=names.str[0], dataset=names.str[1])
    return runs.assign(score=runs.groupby("task").test.transform(protocol.normalise))
