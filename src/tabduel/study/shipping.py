"""From a run's saved fits to the model that it hands back."""

from collections.abc import Iterable
from functools import cached_property, partial

import numpy as np
import pandas as pd

from tabduel.analysis.base_rates import over_representation
from tabduel.analysis.coverage import held_out_rows
from tabduel.analysis.decision import shipped_threshold
from tabduel.analysis.ensemble import calibration
from tabduel.analysis.recipe import current_recipe, fit_weights
from tabduel.analysis.scoreboard import finished_board
from tabduel.decisions.intervals import Intervals
from tabduel.errors import InputError, unknown_name
from tabduel.fitted.member import (
    Member,
    installed_versions,
    require_same_predictions,
    require_trust,
)
from tabduel.fitted.model import FittedModel
from tabduel.fitted.reasons import typical_row
from tabduel.models.registry import is_plugin
from tabduel.store.records import ALL_ROWS, Key
from tabduel.store.spec import CompareSpec
from tabduel.store.state import ENSEMBLE, Weights
from tabduel.store.store import Store
from tabduel.tables.new_rows import Novelties

ROWS_TO_CHECK = 200


class SavedModels:
    """A comparison's saved fits. `trust` names the plug-ins that may be imported."""

    def __init__(self, store: Store, trust: str | Iterable[str] = ()) -> None:
        if not isinstance(store.spec, CompareSpec):
            raise InputError(f"{store.folder} keeps no models; name a run of compare.")
        self.store, self.trust = store, trust if isinstance(trust, str) else list(trust)
        self.board = finished_board(store.results())
        self.recipe = current_recipe(self.board)

    @cached_property
    def features(self) -> pd.DataFrame:
        return self.board.results.features()

    def weights(self, name: str | None = None) -> Weights:
        """Of the blend that `--model` names."""
        if not self.recipe.blends:
            raise InputError("This run could save none of its models; trials.csv gives the cause.")
        by_display_name = {
            shown: model for model, shown in self.board.results.display_names.items()
        }
        if (name := name or ENSEMBLE) not in self.recipe.blends:
            name = by_display_name.get(name, name)
        if name not in self.recipe.blends:
            raise unknown_name("saved model", name, self.recipe.blends)
        return self.recipe.weights(name)

    def member(self, key: Key, weight: float = 1.0) -> Member:
        """Under other libraries, or as a plug-in, it must first repeat its stored predictions."""
        require_trust([key.model], self.trust)
        made_with = self.store.versions(key)
        member = Member.load(key.model, weight, self.store.saved_model(key), made_with)
        if is_plugin(key.model) or installed_versions([key.model]).items() - made_with.items():
            rows = self.board.task.split.folds[key.fold].test[:ROWS_TO_CHECK]
            now = member.predictor.predict(self.features.iloc[rows])
            before = self.store.predictions(key).test[:ROWS_TO_CHECK]
            require_same_predictions(key.model, now, before, made_with)
        return member

    def model(self, name: str | None = None) -> FittedModel:
        return self.blend(name or ENSEMBLE, self.weights(name))

    def blend(self, name: str, weights: Weights, refits_only: bool = False) -> FittedModel:
        board, schema, calibrate = self.board, self.board.task.table.schema, None
        fits = fit_weights(board, weights, refits_only)
        training = self._training_rows(fits)
        if not schema.classes:
            held = held_out_rows(board, self.features, [weights] * len(board.folds))
            calibrate = partial(Intervals.fit, held)
        return FittedModel(
            name=name,
            schema=schema,
            members=[self.member(key, weight) for key, weight in fits.items()],
            power=calibration(board, weights, board.folds, board.held_out),
            seen=Novelties.summarize(training),
            typical=typical_row(training, schema.roles),
            over_represented=over_representation(board.results),
            threshold=shipped_threshold(board, weights),
            calibrate=calibrate,
        )

    def _training_rows(self, fits: Iterable[Key]) -> pd.DataFrame:
        split, used = self.board.task.split, np.zeros(len(self.features), bool)
        for key in fits:
            used[split.learnable() if key.view == ALL_ROWS else split.folds[key.fold].train] = True
        return self.features[used]
