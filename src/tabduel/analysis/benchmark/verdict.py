"""Trees against networks, over many tasks."""

import numpy as np
import pandas as pd

from tabduel.analysis.benchmark import curves
from tabduel.analysis.gap import Gap, t_quantile
from tabduel.analysis.verdict import FAMILIES, Side, Verdict, family_chances, family_outcome
from tabduel.store.state import DEFAULT_MARGIN

FEWEST_DATASETS = 6  # with fewer, even a clean sweep has a chance above 5%
SIGN_FLIPS = 20_000


def _could_be_chance(leads: np.ndarray) -> bool:
    """A sign-flip test. In a small pool every lead is about ±1, so a sweep has no spread at all."""
    signs = np.random.default_rng(0).choice([-1, 1], (SIGN_FLIPS, len(leads)))
    return bool(np.mean(np.abs(signs @ leads) >= abs(leads.sum()) - 1e-12) > 0.05)


def verdict_over_tasks(runs: pd.DataFrame) -> Verdict:
    """Between each task's family champions, over the tasks that have both."""
    runs = runs[runs.family.isin(FAMILIES)]
    runs = runs[runs.groupby("task").family.transform("nunique") == len(FAMILIES)]
    if runs.empty:
        return Verdict("undecided")
    champions = runs.loc[runs.groupby(["task", "family"]).validation_loss.idxmin()]
    sides = {}
    for family in FAMILIES:
        own, best = runs[runs.family == family], champions[champions.family == family]
        sides[family] = Side(
            models=list(own.model.unique()),
            trials=len(own),
            seconds=float((own.seconds * own.folds).sum()),
            champions=best.model.value_counts().to_dict(),
            score=float(best.score.mean()),
            truncated=bool(best.truncated.any()),
        )
    scores = champions.pivot(index=["dataset", "task"], columns="family", values="score")
    leads = scores.trees - scores.networks
    by_dataset = leads.groupby("dataset").mean()
    lead, datasets = float(leads.mean()), len(by_dataset)
    if datasets < 2:
        return Verdict("undecided", lead, sides=sides)
    # The bootstrap is too narrow on few datasets, so the t interval stands beside it.
    resampled = curves.bootstrap_interval(leads.to_numpy(), leads.index.get_level_values("dataset"))
    student = t_quantile(datasets) * float(by_dataset.std()) / datasets**0.5
    if _could_be_chance(by_dataset.to_numpy()):
        student = max(student, abs(lead))
    gap = Gap(lead, max(float(np.abs(resampled - lead).max()), student), DEFAULT_MARGIN)
    return Verdict(
        family_outcome(gap),
        lead,
        gap.interval,
        gap.margin,
        "datasets",
        sides,
        family_chances(gap),
    )
