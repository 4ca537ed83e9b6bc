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
DERIVED = "# The run also gave this model derived columns, so it may score worse without them.\n"


def booster_snippets(store: Store) -> dict[str, Snippet]:
    board = finished_board(store.results())
    recipe, classes, snippets = current_recipe(board), len(board.task.table.schema.classes), {}
    weighted = "" if store.spec.weight is None else WEIGHTED
    for name in board.models_of("trees"):
        saved = [each for each in board.ranked([name]) if each in recipe.candidates]
        model = None if is_plugin(name) else get_model(name)
        if saved and model and model.library_params and model.snippet:
            best = min(saved, key=board.has_derived_columns)
            note = weighted + (DERIVED if board.has_derived_columns(best) else "")
            try:
                given = refit_params(store, board, model, best), classes, board.metric.name
            except TabduelError:  # a damaged model file must not cost the run its report
                continue
            snippets[name] = Snippet(model.library_params(*given), note + model.snippet(*given))
    return snippets
