"""What a run hands back: which configurations, with what weights, from which saved fits."""

from collections.abc import Callable

from tabduel.analysis.contestants import shipped_contestant
from tabduel.analysis.ensemble import PER_MODEL, final_weights
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.store.records import Candidate, Key
from tabduel.store.state import ENSEMBLE, Recipe, Weights

FEWEST_BAGGED = 3  # folds, for a member without a refit


def choose_recipe(board: Scoreboard, usable: Callable[[Candidate], bool]) -> Recipe:
    ranked = ([each for each in board.ranked([model]) if usable(each)] for model in board.models)
    shortlists = [each[:PER_MODEL] for each in ranked if each]
    if not shortlists:
        return Recipe({})
    ensemble = final_weights(board, [candidate for each in shortlists for candidate in each])
    families = {family: shipped_contestant(board, family, usable) for family in board.contending}
    alone = {best.model: {best: 1.0} for best, *_ in shortlists}
    return Recipe.of(
        {ENSEMBLE: ensemble} | {name: each for name, each in families.items() if each} | alone
    )


def recipe_from_saved_models(board: Scoreboard) -> Recipe:
    return choose_recipe(board, lambda candidate: board.keys([candidate]) <= board.results.saved)


def current_recipe(board: Scoreboard) -> Recipe:
    """The recipe that the run ended with or, if it was interrupted, one from what it saved."""
    return board.results.state.recipe or recipe_from_saved_models(board)


def to_refit(board: Scoreboard, recipe: Recipe) -> list[Candidate]:
    """The ensemble's members, heaviest first. In time order, then every other candidate too."""
    weights = recipe.weights()
    members = sorted(weights, key=weights.__getitem__, reverse=True)
    others = sorted(recipe.candidates) if board.results.spec.order_by else []
    return list(dict.fromkeys([*members, *others]))


def sound_refits(board: Scoreboard) -> set[Candidate]:
    """Nothing validates a refit. But on rows that it saw, it must match a fit that saw none."""
    loss, rule = board.metric.loss, board.results.state.setup.refits
    table = board.test if rule.judged_on_test else board.validation
    return {
        member
        for member, refit in board.refits().items()
        if member in table.index
        and loss(refit.test if rule.judged_on_test else refit.validation)
        <= (1 + rule.slack) * loss(table.at[tuple(member), refit.fold])
    }


def _bagged_folds(board: Scoreboard, weight: float, refitted: bool) -> list[int]:
    """A light member gets few, as each adds to the time of every prediction."""
    folds, most = list(board.saved_folds), board.results.state.setup.most_bagged
    if most is None:
        return folds
    count = max(int(weight * most), 0 if refitted else FEWEST_BAGGED)
    return (folds[::-1] if board.results.spec.order_by else folds)[:count]  # there, the latest


def fit_weights(board: Scoreboard, weights: Weights, refits_only: bool = False) -> dict[Key, float]:
    """Each saved fit's weight. With `refits_only`, a member's sound refit stands alone."""
    refitted = sound_refits(board)
    share = 1.0 if refits_only else board.results.state.setup.refits.share
    fits = {}
    for member, weight in weights.items():
        folds = _bagged_folds(board, weight, member in refitted)
        to_refit = (share if folds else 1) * weight if member in refitted else 0
        fits[board.refit_key(member)] = to_refit
        for fold in folds:
            fits[board.key(member, fold)] = (weight - to_refit) / len(folds)
    return {key: weight for key, weight in fits.items() if weight}
