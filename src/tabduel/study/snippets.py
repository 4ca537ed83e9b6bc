"""Each booster's best configuration, in its own library's terms."""

from tabduel.analysis.recipe import current_recipe
from tabduel.analysis.scoreboard import finished_board
from tabduel.errors import TabduelError
from tabduel.models.registry import get_model, is_plugin
from tabduel.reporting.exports import Snippet
from tabduel.store.store import Store
from tabduel.study.refitting import refit_params

WEIGHTED = (
    "# The run weighted its rows: give fit those weights over their mean, in sample_weight.\n"
)


def booster_snippets(store: Store) -> dict[str, Snippet]:
    board = finished_board(store.results())
    recipe, classes, snippets = current_recipe(board), len(board.task.table.schema.classes), {}
    note = "" if store.spec.weight is None else WEIGHTED
    for name in board.models_of("trees"):
        best, model = recipe.best(name), None if is_plugin(name) else get_model(name)
        if best and model and model.library_params and model.snippet:
            try:
                given = refit_params(store, board, model, best), classes, board.metric.name
            except TabduelError:  # a damaged model file must not cost the run its report
                continue
            snippets[name] = Snippet(model.library_params(*given), note + model.snippet(*given))
    return snippets
