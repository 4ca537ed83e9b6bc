"""The configurations that compete on one view of a comparison, and how to choose among them."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from tabduel.metrics import METRICS, Metric, RowWeights
from tabduel.store.records import (
    ALL_ROWS,
    AS_IS,
    DECLINED,
    SCORED,
    SHORTENED,
    UNSAVED,
    Candidate,
    Key,
    Predictions,
    Status,
)
from tabduel.store.results import Results
from tabduel.store.spec import CompareSpec
from tabduel.store.state import Setup
from tabduel.tables.table import Split

BAGGED_FOLDS = 10
CACHED_PREDICTIONS = 256


def saved_folds(setup: Setup, split: Split) -> int:
    """Later folds steady the scores, but their models would add little to the one handed back."""
    return max(setup.folds or len(split.folds), BAGGED_FOLDS)


class Scoreboard:
    """`validation`, `test` and the like have a row per candidate and a column per fold."""

    def __init__(
        self, results: Results[CompareSpec], view: str = AS_IS, trials: float = math.inf
    ) -> None:
        """Only each model's first `trials` configurations compete."""
        self.results, self.task, self.view = results, results.task, view
        self.metric = METRICS[results.spec.metric]
        self.folds = range(len(self.task.split.folds))
        self.saved_folds = self.folds[: saved_folds(results.state.setup, self.task.split)]
        self.fits = results.fits_of(view)
        self.families: dict[str, str] = dict(zip(self.fits.model, self.fits.family, strict=True))
        scored = self.fits[self.fits.status.isin(SCORED) & (self.fits.config < trials)]
        scored = scored[scored.fold < len(self.folds)]
        # A configuration that lacks a fold does not compete.
        scored = scored[
            scored.groupby(["model", "config"]).fold.transform("size") == len(self.folds)
        ]

        def by_fold(column: str) -> pd.DataFrame:
            wide = scored.pivot(index=["model", "config"], columns="fold", values=column)
            return wide.reindex(columns=self.folds)

        self.validation, self.test = by_fold("validation"), by_fold("test")
        self.fit_seconds, self.predict_seconds = by_fold("fit_seconds"), by_fold("predict_seconds")
        self.truncated, self._params = by_fold("status") == Status.TRUNCATED, by_fold("params")
        self.models: list[str] = list(scored.model.unique())
        self.candidates = [Candidate(model, int(config)) for model, config in self.validation.index]
        self.cut_short = set(compress(self.candidates, self.truncated.any(axis=1)))
        self._losses = self.metric.loss(self.validation.to_numpy(float))
        self._predictions = lru_cache(CACHED_PREDICTIONS)(results.predictions)
        self.lengths = {  # of the shortened candidates, as a share of their full length
            Candidate(fit.model, fit.config): int(found[1]) / 100
            for fit in scored.itertuples()
            if (found := re.match(rf"{SHORTENED} (\d+)%", fit.note))
        }
        self.unsaveable = set(scored.model[[UNSAVED in note for note in scored.note]])

    @property
    def contending(self) -> list[str]:
        """The families with a result, bar the baselines."""
        return sorted({self.families[model] for model in self.models} - {"baseline"}, reverse=True)

    @property
    def unfinished(self) -> set[str]:
        """The models that did not compete for lack of time, rather than failing or declining."""
        hopeless = {
            fit.model
            for fit in self.fits.itertuples()
            if fit.status == Status.FAILED or fit.note.startswith(DECLINED)
        }
        return self.families.keys() - self.models - hopeless

    def models_of(self, family: str) -> list[str]:
        return [model for model in self.models if self.families[model] == family]

    def ranked(self, models: Iterable[str], fold: int | None = None) -> list[Candidate]:
        """Best first, on one fold's validation rows. Ties go to the earlier configuration.

        Without `fold` it ranks on all folds together, which must never lead to a quoted score.
        """
        wanted = set(models)
        loss = self._losses.mean(axis=1) if fold is None else self._losses[:, fold]
        ranked = (self.candidates[at] for at in np.argsort(loss, kind="stable"))
        return [candidate for candidate in ranked if candidate.model in wanted]

    def champions(self, models: Sequence[str]) -> list[Candidate]:
        """Each fold's best candidate, chosen on that fold's validation rows alone."""
        return [self.ranked(models, fold)[0] for fold in self.folds]

    def params(self, candidate: Candidate, fold: int) -> dict:
        return json.loads(self._params.at[tuple(candidate), fold])

    def has_derived_columns(self, candidate: Candidate) -> bool:
        return bool(self.params(candidate, 0).get("derived"))

    def champion_params(self, model: str) -> list[dict]:
        """Without derived columns, which would hide what the model itself can learn."""
        picks = (min(self.ranked([model], f), key=self.has_derived_columns) for f in self.folds)
        chosen = (self.params(pick, fold) for fold, pick in enumerate(picks))
        return [{name: each for name, each in own.items() if name != "derived"} for own in chosen]

    def at(self, table: pd.DataFrame, picks: Sequence[Candidate]) -> np.ndarray:
        """One of the tables' values for each fold's pick."""
        return np.array([table.at[tuple(pick), fold] for fold, pick in enumerate(picks)])

    def key(self, candidate: Candidate, fold: int) -> Key:
        return Key(self.task.name, self.view, *candidate, fold)

    def keys(self, candidates: Iterable[Candidate]) -> set[Key]:
        """Of their fits whose models are worth saving."""
        return {self.key(candidate, fold) for candidate in candidates for fold in self.saved_folds}

    def refit_key(self, candidate: Candidate) -> Key:
        return Key(
            self.task.name, ALL_ROWS, *candidate, self.folds[self.results.state.setup.folds - 1]
        )

    def refits(self) -> dict[Candidate, Any]:
        """The stored row of each refit that ran to its end and is saved."""
        fits = self.results.fits_of(ALL_ROWS)
        ended = fits[fits.status == Status.OK].itertuples()
        rows = {Candidate(fit.model, fit.config): fit for fit in ended}
        return {
            each: fit for each, fit in rows.items() if self.refit_key(each) in self.results.saved
        }

    def predictions(self, candidate: Candidate, fold: int) -> Predictions:
        return self._predictions(self.key(candidate, fold))

    def test_predictions(self, picks: Sequence[Candidate]) -> list[np.ndarray]:
        return [self.predictions(pick, fold).test for fold, pick in enumerate(picks)]

    def rows(self, part: str) -> list[np.ndarray]:
        """Each fold's "validation" or "test" rows."""
        return [getattr(fold, part) for fold in self.task.split.folds]

    def targets(self, part: str) -> list[np.ndarray]:
        return [self.task.table.target[rows] for rows in self.rows(part)]

    def row_weights(self, part: str) -> list[RowWeights]:
        return [self.task.table.weights_at(rows) for rows in self.rows(part)]

    def score(
        self, predictions: Sequence[np.ndarray], part: str = "test", metric: Metric | None = None
    ) -> float:
        """The mean over folds."""
        score = (metric or self.metric).score
        return float(
            np.mean(list(map(score, self.targets(part), predictions, self.row_weights(part))))
        )

    @property
    def held_out(self) -> str:
        """The part of each fold that may shape the model handed back: never a `--test` file."""
        return "validation" if self.task.split.fixed_test else "test"


def finished_board(results: Results[CompareSpec]) -> Scoreboard:
    """The scoreboard of a run that must have a result."""
    board = Scoreboard(results)
    if not board.models:
        raise results.no_result()
    return board
