"""The decision surfaces that `why` draws."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from tabduel.analysis.recipe import Recipe
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.models.base import Model
from tabduel.probes import surface
from tabduel.study.shipped import load_predictor
from tabduel.tables.schema import Role


def decision_surfaces(
    board: Scoreboard, models: Sequence[Model], ranking: Sequence[str]
) -> dict[str, Any] | None:
    """The first fold's saved models across its two most important numeric columns."""
    table, best = board.task.table, Recipe.of(board).best
    columns = [name for name in ranking if table.schema.roles[name] == Role.NUMERIC][:2]
    saved = [best[model.name] for model in models if model.name in best]
    if len(columns) < 2 or not saved:
        return None
    features, classes = (
        table.features.iloc[board.task.split.folds[0].train],
        len(table.schema.classes),
    )
    label = {0: None, 2: 1}.get(classes, Counter(table.target.tolist()).most_common(1)[0][0])
    values = {
        each.model: surface.partial_dependence(
            load_predictor(board.store, board.key(each, 0)).predict, features, columns, label
        )
        for each in saved
    }
    return {
        "columns": columns,
        "grid": surface.grid(features, columns),
        "label": label,
        "values": values,
    }
