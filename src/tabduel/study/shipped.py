"""The model that a run hands back, loaded from its folder."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from tabduel.analysis.base_rates import at_true_rates, over_representation
from tabduel.analysis.comparison import require_results
from tabduel.analysis.ensemble import Weights
from tabduel.analysis.recipe import Recipe, fits_to_blend
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.errors import InputError, TabduelError, unknown_name
from tabduel.models.plugin import source_digest
from tabduel.models.predictor import Predictor
from tabduel.models.registry import get_model, is_plugin
from tabduel.store.records import Key
from tabduel.store.snapshot import digest
from tabduel.store.store import Store

ROWS_PER_CHUNK = 50_000
ROWS_TO_CHECK = 1000


def require_trust(models: Iterable[str], trust: Iterable[str]) -> None:
    """A run never imports a module that it names, unless the user has named it too."""
    trusted = {trust} if isinstance(trust, str) else set(trust)
    for name in models:
        if is_plugin(name) and name not in trusted:
            raise InputError(
                f"This run uses the plug-in {name}, and loading it runs its code; "
                f"if you trust the run, add --trust {name}."
            )


def _require_unchanged(store: Store, key: Key, predictor: Predictor) -> None:
    """A plug-in's file may be edited, as long as its saved fits still predict what they did."""
    if not is_plugin(key.model) or source_digest(key.model) == store.note("plugins")[key.model]:
        return
    task = store.task()
    rows = task.table.features.iloc[task.split.folds[key.fold].test[:ROWS_TO_CHECK]]
    before = store.predictions(key).test[:ROWS_TO_CHECK]
    if not np.allclose(predictor.predict(rows), before, rtol=1e-5, atol=1e-5 * before.std()):
        raise InputError(
            f"The code of {key.model} has changed, and its saved fits no longer predict what they "
            "did; restore its file, or run compare again with a new --out."
        )


def load_predictor(store: Store, key: Key) -> Predictor:
    saved = store.saved_model(key)
    try:
        predictor = Predictor.from_bytes(get_model(key.model), saved)
        _require_unchanged(store, key, predictor)
        return predictor
    except TabduelError:
        raise
    except Exception as error:  # each library fails in its own way on another version's file
        made_with = ", ".join(f"{name} {seen[-1]}" for name, seen in store.versions().items())
        raise TabduelError(
            f"The saved {key.model} cannot be loaded ({type(error).__name__}); "
            f"install the versions that made it: {made_with}."
        ) from error


def predict_in_chunks(
    store: Store, keys: Iterable[Key], features: pd.DataFrame
) -> Iterator[tuple[slice, np.ndarray]]:
    """Each chunk's predictions, fits × rows. Fits with equal encoders share their encoded rows."""
    predictors = [load_predictor(store, key) for key in keys]
    digests = [digest(*each.encoder.state().values()) for each in predictors]
    encoders = {name: each.encoder for name, each in zip(digests, predictors, strict=True)}
    for start in range(0, len(features), ROWS_PER_CHUNK):
        rows = slice(start, start + ROWS_PER_CHUNK)
        inputs = {name: each.transform(features.iloc[rows]) for name, each in encoders.items()}
        pairs = zip(digests, predictors, strict=True)
        yield rows, np.stack([each.predict_encoded(inputs[name]) for name, each in pairs])


class ShippedModel:
    """The run's ensemble, or one model's best configuration, averaged over its saved fits."""

    def __init__(self, store: Store, model: str | None = None, trust: Iterable[str] = ()) -> None:
        if store.study["command"] != "compare":
            raise InputError(f"{store.folder} keeps no models; name a run of compare.")
        self.board = Scoreboard(store, store.task(features=False))
        require_results(self.board)
        self.schema = self.board.task.table.schema
        self.weights = self._choose(Recipe.of(self.board), model)
        require_trust({member.model for member in self.weights}, trust)
        self.fits = fits_to_blend(self.board, self.weights)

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
        classes = len(self.schema.classes)
        total = np.zeros((len(features), classes) if classes else len(features))
        for group in filter(None, self.fits):  # memory holds one group's models
            for rows, predicted in predict_in_chunks(self.board.store, group, features):
                total[rows] += np.tensordot(list(group.values()), predicted, axes=1)
        if classes and self.board.store.note("sample"):
            return at_true_rates(total, over_representation(self.board.task))
        return total
