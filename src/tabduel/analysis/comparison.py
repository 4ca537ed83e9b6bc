"""Everything that `compare` has to say, worked out from the store."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from tabduel.analysis import importance
from tabduel.analysis.blends import Blend, blends
from tabduel.analysis.curves import search_curve
from tabduel.analysis.ensemble import Ensemble, ensemble_within_folds
from tabduel.analysis.gap import DEFAULT_MARGIN, Gap
from tabduel.analysis.importance import Importance
from tabduel.analysis.leaderboard import Entry, all_metrics, leaderboard
from tabduel.analysis.recipe import Recipe, is_forward, sound_refits
from tabduel.analysis.recommendation import Recommendation, recommend
from tabduel.analysis.scoreboard import Candidate, Scoreboard
from tabduel.analysis.verdict import FAMILIES, Verdict, decide, gap_between
from tabduel.analysis.why.answer import Answer
from tabduel.analysis.why.one_table import answer_for_table
from tabduel.analysis.why.probe_scores import NOTE
from tabduel.errors import TabduelError
from tabduel.metrics import Metric
from tabduel.store.effort import Effort
from tabduel.store.store import Store
from tabduel.tables.table import Task

ALL = "all"  # the ensemble across families
PRETRAINING_PAIR = ("tabnet-pretrained", "tabnet")


@dataclass(frozen=True)
class Comparison:
    task: Task  # without its features
    metric: Metric
    search: str
    budget: Effort
    sample: int | None  # the rows used, if the budget did not allow all
    verdict: Verdict
    recommendation: Recommendation
    leaderboard: list[Entry]
    ensembles: dict[str, Ensemble]
    blends: list[Blend]
    ensemble_metrics: dict[str, float | None]
    recipe: Recipe
    refitted: list[Candidate]  # its members that `predict` also has a refit of
    outdated: list[Candidate]  # in time order, those saved without the latest rows
    curves: pd.DataFrame
    fits: pd.DataFrame
    versions: dict[str, list[str]]
    why: Answer | None
    importance: Importance | None
    pretraining: Gap | None  # of pretrained over plain TabNet, both at their default

    @classmethod
    def of(cls, store: Store) -> Self:
        board = Scoreboard(store, store.task(features=False))
        require_results(board)
        margin = store.note("margin", DEFAULT_MARGIN)
        pools = {ALL: board.models} | {family: board.models_of(family) for family in FAMILIES}
        ensembles = {
            name: ensemble_within_folds(board, pool) for name, pool in pools.items() if pool
        }
        verdict, entries = decide(board, margin), leaderboard(board)
        curves = pd.concat([search_curve(board, model) for model in board.models])
        recipe, explained = Recipe.of(board), store.note(importance.NOTE)
        refitted = sound_refits(board)
        current = explained and explained["recipe"] == recipe.to_json()
        return cls(
            task=board.task,
            metric=board.metric,
            search=store.study["search"],
            budget=Effort.load(store),
            sample=store.note("sample"),
            verdict=verdict,
            recommendation=recommend(board, verdict, entries, ensembles[ALL], curves, margin),
            leaderboard=entries,
            ensembles=ensembles,
            blends=_blends(board),
            ensemble_metrics=all_metrics(board, ensembles[ALL].predictions),
            recipe=recipe,
            refitted=sorted(refitted & recipe.weights.keys()),
            outdated=sorted(recipe.members - refitted) if is_forward(store) else [],
            curves=curves,
            fits=board.fits,
            versions=store.versions(),
            why=answer_for_table(board, plan) if (plan := store.note(NOTE)) else None,
            # An extended run has other models than those that were explained.
            importance=Importance.of(explained, board.task.split.repeats) if current else None,
            pretraining=_pretraining(board, margin),
        )


def _blends(board: Scoreboard) -> list[Blend]:
    members = {
        model: [board.predictions(pick, fold) for fold, pick in enumerate(board.champions([model]))]
        for model in board.models
    }
    return blends(board.task, board.metric, members, board.families)


def _pretraining(board: Scoreboard, margin: float) -> Gap | None:
    pair = [Candidate(model, 0) for model in PRETRAINING_PAIR]
    if not set(pair) <= set(board.ranked(PRETRAINING_PAIR)):
        return None
    pretrained, plain = (board.test_predictions([each] * len(board.folds)) for each in pair)
    return gap_between(board, pretrained, plain, margin)


def require_results(board: Scoreboard) -> None:
    if not board.models:
        raise no_results(board.store, board.fits)


def no_results(store: Store, fits: pd.DataFrame) -> TabduelError:
    failed = fits[fits.status == "failed"]
    if failed.empty:
        return TabduelError("No model has finished all its folds; run again with a larger --time.")
    model, note = failed.iloc[0][["model", "note"]]
    return TabduelError(
        f"No model finished all its folds: {model} failed ({note}); mend that or choose other "
        f"--models. {store.folder / 'trials.csv'} lists every cause."
    )
