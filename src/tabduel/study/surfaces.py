"""The decision surfaces that `why` draws."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from tabduel.analysis.importance import loss_increases, shuffled_copies
from tabduel.probes import surface
from tabduel.store.state import ENSEMBLE, ProbePlan, Surfaces
from tabduel.study.explaining import held_out_sample
from tabduel.study.shipping import SavedModels
from tabduel.tables.schema import Role

SHORTLIST = 12  # of the forest's strongest columns, to shuffle where `explain` has not run

Predict = Callable[[pd.DataFrame], np.ndarray]


def decision_surfaces(saved: SavedModels, plan: ProbePlan) -> Surfaces | None:
    """The first fold's saved models, across the two columns whose shuffling costs most."""
    board, table = saved.board, saved.board.task.table
    models = {
        each.model: saved.member(board.key(each, 0)).predictor.predict
        for each in filter(None, map(saved.recipe.best, plan.models))
    }
    if not models:
        return None
    features = saved.features.iloc[board.task.split.folds[0].train]
    ranking = _ranking(saved, list(models.values()), plan.tasks[board.task.name].rankings[0])
    drawable = (name for name in ranking if table.schema.roles[name] != Role.TEXT)
    varied = ((name, axis) for name in drawable if len(axis := surface.axis(features[name])) > 1)
    axes = dict(islice(varied, 2))
    if len(axes) < 2:
        return None
    commonest = Counter(table.target.tolist()).most_common(1)[0][0]
    label = {0: None, 2: 1}.get(len(table.schema.classes), commonest)
    values = {
        model: surface.partial_dependence(predict, features, axes, label)
        for model, predict in models.items()
    }
    grid = [(each if each.dtype.kind == "f" else each.astype(str)) for each in axes.values()]
    return Surfaces(list(axes), [each.tolist() for each in grid], label, values)


def _ranking(saved: SavedModels, models: Sequence[Predict], by_forest: list[str]) -> list[str]:
    """As `explain` has it, or else by its method on one fold, for the mean of `models`."""
    board, explained = saved.board, saved.store.state.explanation
    if explained and explained.recipe == saved.recipe:
        costs = pd.Series(np.mean(explained.increases[ENSEMBLE], axis=0), explained.columns)
    else:
        rows, columns = held_out_sample(board, 0), pd.Index(by_forest[:SHORTLIST])
        copies = shuffled_copies(saved.features.iloc[rows], columns, np.random.default_rng(0))
        predicted = np.mean([predict(copies) for predict in models], axis=0)
        target, weight = board.task.table.target[rows], board.task.table.weights_at(rows)
        costs = pd.Series(loss_increases(board.metric, target, predicted, weight), columns)
    return list(costs.sort_values(ascending=False, kind="stable").index)
