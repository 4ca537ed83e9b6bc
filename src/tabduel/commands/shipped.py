"""The model that a run hands back, loaded from its folder."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from tabduel.analysis.base_rates import at_true_rates, over_representation
from tabduel.analysis.comparison import require_results
from tabduel.analysis.ensemble import Weights
from tabduel.analysis.recipe import Recipe
from tabduel.analysis.scoreboard import Candidate, Scoreboard
from tabduel.errors import InputError, TabduelError, unknown_name
from tabduel.models.predictor import Predictor
from tabduel.models.registry import get_model, is_plugin
from tabduel.store.store import Store

ROWS_PER_CHUNK = 50_000


def require_trust(models: Iterable[str], trust: Iterable[str]) -> None:
    """A run never imports a module that it names, unless the user has named it too."""
    trusted = {trust} if isinstance(trust, str) else set(trust)
    for name in models:
        if is_plugin(name) and name not in trusted:
            raise InputError(
                f"This run uses the plug-in {name}, and loading it runs its code; "
                f"if you trust the run, add --trust {name}."
            )


def load_predictor(board: Scoreboard, member: Candidate, fold: int) -> Predictor:
    saved = board.store.saved_model(board.key(member, fold))
    try:
        return Predictor.from_bytes(get_model(member.model), saved)
    except TabduelError:
        raise
    except Exception as error:  # each library fails in its own way on another version's file
        made_with = ", ".join(f"{name} {seen[-1]}" for name, seen in board.store.versions().items())
        raise TabduelError(
            f"The saved {member.model} cannot be loaded ({type(error).__name__}); "
            f"install the versions that made it: {made_with}."
        ) from error


def predict_in_chunks(predictor: Predictor, features: pd.DataFrame) -> np.ndarray:
    starts = range(0, len(features), ROWS_PER_CHUNK)
    return np.concatenate(
        [predictor.predict(features.iloc[n : n + ROWS_PER_CHUNK]) for n in starts]
    )


def _blend(members: Iterable[tuple[Predictor, float]], features: pd.DataFrame) -> np.ndarray:
    """Of one fold's models. Those with the same encoding have the same encoder."""
    encoded, parts = {}, []
    for predictor, weight in members:
        encoder = predictor.encoder
        if encoder.encoding not in encoded:
            encoded[encoder.encoding] = encoder.transform(features)
        parts.append(weight * predictor.predict_encoded(encoded[encoder.encoding]))
    return np.sum(parts, axis=0)


class ShippedModel:
    """The run's ensemble, or one model's best configuration, averaged over the folds' fits."""

    def __init__(self, store: Store, model: str | None = None, trust: Iterable[str] = ()) -> None:
        if store.study["command"] != "compare":
            raise InputError(f"{store.folder} keeps no models; name a run of compare.")
        self.board = Scoreboard(store, store.task(features=False))
        require_results(self.board)
        self.schema = self.board.task.table.schema
        self.weights = self._choose(Recipe.of(self.board), model)
        require_trust({member.model for member in self.weights}, trust)

    @staticmethod
    def _choose(recipe: Recipe, model: str | None) -> Weights:
        if not recipe.weights:
            raise InputError("This run could save none of its models; trials.csv gives the cause.")
        if model in (None, "ensemble"):
            return recipe.weights
        if model not in recipe.best:
            raise unknown_name("saved model", model, ["ensemble", *recipe.best])
        return {recipe.best[model]: 1.0}

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        """Probabilities, rows × classes, or values, for rows typed by `schema.features`."""
        classes, folds = len(self.schema.classes), self.board.folds
        total = np.zeros((len(features), classes) if classes else len(features))
        for fold in folds if len(features) else ():  # memory holds one fold's models
            members = [(load_predictor(self.board, m, fold), w) for m, w in self.weights.items()]
            for start in range(0, len(features), ROWS_PER_CHUNK):
                rows = slice(start, start + ROWS_PER_CHUNK)
                total[rows] += _blend(members, features.iloc[rows]) / len(folds)
        if classes and self.board.store.note("sample"):
            return at_true_rates(total, over_representation(self.board.task))
        return total
