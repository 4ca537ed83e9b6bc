"""The decision surfaces that `why` draws."""

from collections import Counter
from collections.abc import Sequence

from tabduel.probes import surface
from tabduel.store.state import Surfaces
from tabduel.study.shipping import SavedModels
from tabduel.tables.schema import Role


def decision_surfaces(
    saved: SavedModels, models: Sequence[str], ranking: Sequence[str]
) -> Surfaces | None:
    """The first fold's saved models across its two most important numeric columns."""
    board, table = saved.board, saved.board.task.table
    columns = [name for name in ranking if table.schema.roles[name] == Role.NUMERIC][:2]
    best = [each for each in map(saved.recipe.best, models) if each]
    if len(columns) < 2 or not best:
        return None
    features = saved.features.iloc[board.task.split.folds[0].train]
    commonest = Counter(table.target.tolist()).most_common(1)[0][0]
    label = {0: None, 2: 1}.get(len(table.schema.classes), commonest)
    values = {
        each.model: surface.partial_dependence(
            saved.member(board.key(each, 0)).predictor.predict, features, columns, label
        )
        for each in best
    }
    return Surfaces(columns, surface.grid(features, columns), label, values)
