"""The benchmark's unit: a run is one configuration, averaged over a task's folds."""

import pandas as pd

from tabduel.papers import PAPERS, dataset_of, suite_of
from tabduel.papers.scoring import Scoring
from tabduel.store.records import SCORED, TrialKey
from tabduel.store.results import Results
from tabduel.store.spec import BenchmarkSpec

RUN = list(TrialKey._fields)


def averaged_runs(results: Results[BenchmarkSpec]) -> pd.DataFrame:
    """One row per run that has every fold. `seconds` is the mean cost of one fold."""
    scored = results.fits[results.fits.status.isin(SCORED)]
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
    loss = PAPERS[results.spec.paper].scoring.classification.loss
    runs["validation_loss"], runs["test_loss"] = loss(runs.validation), loss(runs.test)
    runs["random"] = results.spec.search == "random"
    tasks = results.tasks
    runs["classification"] = runs.task.map(
        {n: bool(t.table.schema.classes) for n, t in tasks.items()}
    )
    folds = runs.task.map({name: len(task.split.folds) for name, task in tasks.items()})
    return runs[runs.folds == folds].reset_index(drop=True)


def with_normalised(runs: pd.DataFrame, scoring: Scoring) -> pd.DataFrame:
    """Add `suite`, `dataset` and `score`, the test score normalised over all of a task's runs."""
    names = {"suite": runs.task.map(suite_of), "dataset": runs.task.map(dataset_of)}
    return runs.assign(**names, score=scoring.normalised(runs))
