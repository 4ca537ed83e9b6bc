"""Which levels each probe has on a task, and why a probe may have none."""

import numpy as np
import pandas as pd

from tabduel.models.encoding import Encoder, Encoding
from tabduel.probes.arrays import feature_importance, share_of
from tabduel.probes.levels import Addition, Control, Removal, Rotation, Setup, Smoothing
from tabduel.probes.view import FoldData
from tabduel.tables.schema import Role, Schema
from tabduel.tables.table import Task

SMOOTHING = (0, 0.05, 0.1, 0.25)
REMOVAL = (0, 0.2, 0.4, 0.6, 0.8)
ADDITION = (1, 1.5, 2)
MOST_RANKING_CELLS = 200_000  # a forest's time grows with rows × columns tried at a split

Levels = dict[float, Control]  # the first is the control


def rank_columns(task: Task, fold: int, seed: int, jobs: int) -> list[str]:
    """From most to least important on a fold's training rows. A column sums its encoded parts."""
    data = FoldData.of(task, task.split.folds[fold])
    tried = len(data.roles) ** (0.5 if data.classes else 1)
    most = max(2000, int(MOST_RANKING_CELLS / tried))
    rows = np.random.default_rng(seed).permutation(len(data.train.target))[:most]
    frame = data.train.features.iloc[rows]
    encoding = Encoding("centred", keep_missing=True, one_hot=True, max_levels=32)
    inputs = Encoder.fit(frame, data.roles, encoding).transform(frame)
    importance = feature_importance(
        inputs.matrix(),
        data.train.target[rows],
        classification=data.classes > 0,
        seed=seed,
        jobs=jobs,
    )
    totals = pd.Series(importance).groupby(list(inputs.sources)).sum()
    ranked = totals.reindex(list(data.roles), fill_value=0).sort_values(
        ascending=False, kind="stable"
    )
    return list(ranked.index)


def design(schema: Schema, setup: Setup) -> dict[str, Levels | str]:
    """Each probe's levels, or the reason that it does not apply."""
    columns, control = len(schema.roles), Control(setup)
    numeric = list(schema.roles.values()).count(Role.NUMERIC)
    removed = {level: share_of(columns, level) for level in REMOVAL}
    added = {level: share_of(columns, level - 1) for level in ADDITION}

    def rotation(without: int) -> Levels:
        return {int(on): Rotation(setup, without, on) for on in (False, True)}

    too_few = "it needs {} and the table has {}".format
    return {
        "rotation": rotation(0) if numeric >= 2 else too_few("two numeric columns", numeric),
        "smoothing": {level: Smoothing(setup, level) for level in SMOOTHING}
        if numeric
        else too_few("a numeric column", "none"),
        "addition": {level: Addition(setup, n) if n else control for level, n in added.items()},
        "removal": {level: Removal(setup, n) if n else control for level, n in removed.items()}
        if columns >= 2
        else too_few("two columns", "one"),
        "removed_only": {level: Removal(setup, n, True) for level, n in removed.items() if n}
        or too_few("two columns", "one"),
        "rotation_after_removal": rotation(numeric // 2)
        if numeric >= 3
        else too_few("three numeric columns", numeric),
    }
