"""`explain`: which columns matter, overall and per row."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tabduel.analysis.ensemble import Weights
from tabduel.analysis.importance import NOTE, loss_increases, shuffled_copies
from tabduel.analysis.recipe import Recipe
from tabduel.analysis.scoreboard import Candidate, Scoreboard
from tabduel.analysis.verdict import family_champions
from tabduel.commands.report import write_comparison
from tabduel.commands.run import CompareRun
from tabduel.errors import InputError
from tabduel.reporting.exports import write_csv
from tabduel.store.folder import locked
from tabduel.store.store import Store
from tabduel.study.shipped import ShippedModel, load_predictor, predict_in_chunks, require_trust
from tabduel.tables.new_rows import read_new_rows
from tabduel.tables.options import ReadOptions, Source

MOST_PREDICTIONS = 30_000  # per fold and model, over all the shuffled copies
FEWEST_ROWS = 100
MOST_CELLS = 2**24  # of the shuffled copies that are in memory at once
ROWS_IN_REPORT = 40
TABNETS = ("tabnet", "tabnet-pretrained")


def explain(
    run: str | Path, *, rows: Source | None = None, trust: Iterable[str] = (), **read_options: Any
) -> CompareRun:
    """Add column importances to a run's report and `importance.csv`.

    With `rows`, TabNet's share of each column in each of them goes to `row_importance.csv`.
    """
    with Store(run) as store, locked(store.folder):
        ensemble = ShippedModel(store, trust=trust).weights
        board = Scoreboard(store, store.task())
        recipe, schema = Recipe.of(board), board.task.table.schema
        tabnet = next((recipe.best[name] for name in TABNETS if name in recipe.best), None)
        if rows is not None and tabnet is None:
            raise InputError(
                "Per-row shares come from TabNet, which this run lacks; "
                "run compare again with --models default,tabnet and a larger budget."
            )
        new = None if rows is None else read_new_rows(rows, schema, ReadOptions(**read_options))
        alone = [recipe.best[name] for name in family_champions(board) if name in recipe.best]
        alone += [tabnet] if tabnet else []
        require_trust((member.model for member in alone), trust)
        blends = {"ensemble": ensemble} | {member.model: {member: 1.0} for member in alone}
        saved: dict[str, Any] = {
            "recipe": recipe.to_json(),
            "columns": list(schema.roles),
            "increases": _increases(board, blends),
            "tabnet": tabnet and _attention(board, tabnet),
        }
        if tabnet and new:
            each = (_explained(board, tabnet, fold, new.features)[1] for fold in board.folds)
            shares = sum(each, np.zeros(())) / len(board.folds)
            write_csv(
                store.folder / "row_importance.csv", pd.DataFrame(shares, columns=saved["columns"])
            )
            saved["tabnet"]["rows"] = shares[:ROWS_IN_REPORT].tolist()
        store.set_note(NOTE, saved)
        return CompareRun(store.folder, write_comparison(store), trust)


def _held_out(board: Scoreboard, fold: int) -> np.ndarray:
    """A sample of a fold's test rows, in which every class, or two values, of theirs occur."""
    table, rows = board.task.table, board.task.split.folds[fold].test
    rows = np.random.default_rng(fold).permutation(rows)
    size = max(FEWEST_ROWS, MOST_PREDICTIONS // (len(table.schema.roles) + 1))
    firsts = np.unique(table.target[rows], return_index=True)[1]
    return np.union1d(rows[:size], rows[firsts if table.schema.classes else np.sort(firsts)[:2]])


def _increases(board: Scoreboard, blends: dict[str, Weights]) -> dict[str, list[list[float]]]:
    table = board.task.table
    increases: dict[str, list[list[float]]] = {name: [] for name in blends}
    for fold in board.folds:
        rows = _held_out(board, fold)
        features, random = table.features.iloc[rows], np.random.default_rng(fold)
        members = sorted({member for weights in blends.values() for member in weights})
        keys, at_once = [board.key(each, fold) for each in members], MOST_CELLS // features.size + 1
        for by_fold in increases.values():
            by_fold.append([])
        for start in range(0, features.shape[1], at_once):
            copies = shuffled_copies(features, features.columns[start : start + at_once], random)
            chunks = predict_in_chunks(board.store, keys, copies)
            predicted = dict(zip(members, np.hstack([each for _, each in chunks]), strict=True))
            for name, weights in blends.items():
                blend = np.sum([share * predicted[each] for each, share in weights.items()], axis=0)
                increases[name][fold] += loss_increases(board.metric, table.target[rows], blend)
    return increases


def _explained(
    board: Scoreboard, tabnet: Candidate, fold: int, features: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """The mean mask, steps × columns, and the shares, rows × columns, in the table's order."""
    predictor: Any = load_predictor(board.store, board.key(tabnet, fold))
    explained = predictor.learner.explain(predictor.encoder.transform(features))
    order = [explained.columns.index(name) for name in features]
    return explained.masks.mean(axis=0)[:, order], explained.shares[:, order]


def _attention(board: Scoreboard, tabnet: Candidate) -> dict[str, Any]:
    """Steps mean different things in different fits, so the masks are the first fold's."""
    features = board.task.table.features
    folds = [_explained(board, tabnet, n, features.iloc[_held_out(board, n)]) for n in board.folds]
    shares = np.mean([each.mean(axis=0) for _, each in folds], axis=0)
    return {
        "model": tabnet.model,
        "shares": shares.tolist(),
        "masks": folds[0][0].tolist(),
        "rows": [],
    }
