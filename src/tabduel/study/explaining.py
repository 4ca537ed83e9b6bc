"""Measure which columns matter to a run's saved models, overall and per row."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tabduel.analysis.importance import loss_increases, shuffled_copies
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.analysis.verdict import family_champions
from tabduel.errors import InputError
from tabduel.fitted.model import by_member
from tabduel.store.records import Candidate
from tabduel.store.state import ENSEMBLE, Attention, Explanation, Weights
from tabduel.study.shipping import SavedModels

MOST_PREDICTIONS = 30_000  # per fold and model, over all the shuffled copies
FEWEST_ROWS = 100
MOST_CELLS = 2**24  # of the shuffled copies that are in memory at once
ROWS_IN_REPORT = 40
TABNETS = ("tabnet", "tabnet-pretrained")


def explain_models(
    saved: SavedModels, new: pd.DataFrame | None
) -> tuple[Explanation, pd.DataFrame | None]:
    """Also TabNet's share of each column in each of the `new` typed rows, if there are any."""
    board, recipe = saved.board, saved.recipe
    blends = {ENSEMBLE: saved.weights()}
    tabnet = next(filter(None, map(recipe.best, TABNETS)), None)
    if new is not None and tabnet is None:
        raise InputError(
            "Per-row shares come from TabNet, which this run lacks; "
            "run compare again with tabnet among its --models and a larger budget."
        )
    alone = filter(None, [*map(recipe.best, family_champions(board)), tabnet])
    blends |= {each.model: {each: 1.0} for each in alone}
    columns, increases = list(board.task.table.schema.roles), _increases(saved, blends)
    attention, row_shares = tabnet and _attention(saved, tabnet), None
    if tabnet and attention and new is not None:
        by_fold = (_masks_and_shares(saved, tabnet, fold, new)[1] for fold in board.saved_folds)
        shares = sum(by_fold, np.zeros(())) / len(board.saved_folds)
        attention = replace(attention, rows=shares[:ROWS_IN_REPORT].tolist())
        row_shares = pd.DataFrame(shares, columns=columns)
    return Explanation(recipe, columns, increases, attention), row_shares


def held_out_sample(board: Scoreboard, fold: int) -> np.ndarray:
    """A sample of a fold's test rows, in which every class, or two values, of theirs occur."""
    table, rows = board.task.table, board.task.split.folds[fold].test
    rows = np.random.default_rng(fold).permutation(rows)
    size = max(FEWEST_ROWS, MOST_PREDICTIONS // (len(table.schema.roles) + 1))
    firsts = np.unique(table.target[rows], return_index=True)[1]
    return np.union1d(rows[:size], rows[firsts if table.schema.classes else np.sort(firsts)[:2]])


def _increases(saved: SavedModels, blends: dict[str, Weights]) -> dict[str, list[list[float]]]:
    board = saved.board
    candidates = sorted({each for weights in blends.values() for each in weights})
    increases: dict[str, list[list[float]]] = {
        name: [[] for _ in board.saved_folds] for name in blends
    }
    for fold in board.saved_folds:
        rows, random = held_out_sample(board, fold), np.random.default_rng(fold)
        features, target = saved.features.iloc[rows], board.task.table.target[rows]
        weight = board.task.table.weights_at(rows)
        members = [saved.member(board.key(each, fold)) for each in candidates]
        at_once = MOST_CELLS // features.size + 1
        for start in range(0, features.shape[1], at_once):
            copies = shuffled_copies(features, features.columns[start : start + at_once], random)
            stacked = np.hstack(list(by_member(members, copies)))
            predicted = dict(zip(candidates, stacked, strict=True))
            for name, weights in blends.items():
                blend = np.sum([share * predicted[each] for each, share in weights.items()], axis=0)
                increases[name][fold] += loss_increases(board.metric, target, blend, weight)
    return increases


def _masks_and_shares(
    saved: SavedModels, tabnet: Candidate, fold: int, features: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """The mean mask, steps × columns, and the shares, rows × columns, in the table's order."""
    predictor: Any = saved.member(saved.board.key(tabnet, fold)).predictor
    explained = predictor.learner.explain(predictor.encoder.transform(features))
    order = [explained.columns.index(name) for name in features]
    return explained.masks.mean(axis=0)[:, order], explained.shares[:, order]


def _attention(saved: SavedModels, tabnet: Candidate) -> Attention:
    """Steps mean different things in different fits, so the masks are the first fold's."""
    folds = [
        _masks_and_shares(
            saved, tabnet, fold, saved.features.iloc[held_out_sample(saved.board, fold)]
        )
        for fold in saved.board.saved_folds
    ]
    shares = np.mean([each.mean(axis=0) for _, each in folds], axis=0)
    return Attention(tabnet.model, shares.tolist(), folds[0][0].tolist(), [])
