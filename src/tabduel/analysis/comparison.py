"""Everything that `compare` has to say, worked out from a run's results."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from tabduel.analysis.base_rates import over_representation
from tabduel.analysis.blends import Blend, blends
from tabduel.analysis.constant import constant_predictions
from tabduel.analysis.contestants import contestant
from tabduel.analysis.coverage import Coverage
from tabduel.analysis.curves import search_curve
from tabduel.analysis.decision import Decision
from tabduel.analysis.diagnostics import by_period
from tabduel.analysis.ensemble import Ensemble, ensemble_within_folds
from tabduel.analysis.gap import Gap
from tabduel.analysis.importance import Importance
from tabduel.analysis.leaderboard import Entry, all_metrics, leaderboard
from tabduel.analysis.other_families import Standing, standings
from tabduel.analysis.recipe import current_recipe, sound_refits
from tabduel.analysis.recommendation import Recommendation, recommend
from tabduel.analysis.scoreboard import Scoreboard, finished_board
from tabduel.analysis.verdict import Verdict, decide, gap_between
from tabduel.analysis.why.answer import Answer
from tabduel.analysis.why.one_table import answer_for_table
from tabduel.metrics import Metric
from tabduel.store.records import DECLINED, Candidate
from tabduel.store.results import Results
from tabduel.store.spec import CompareSpec
from tabduel.store.state import Effort, Recipe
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
    over_represented: list[float] | None  # each class in that sample
    verdict: Verdict
    other_families: dict[str, Standing]
    recommendation: Recommendation
    leaderboard: list[Entry]
    constant: dict[str, float | None]  # a constant guess's scores, by metric
    ensembles: dict[str, Ensemble]
    blends: list[Blend]
    ensemble_metrics: dict[str, float | None]
    recipe: Recipe
    refitted: list[Candidate]  # its members that `predict` also has a refit of
    outdated: list[Candidate]  # in time order, those saved without the latest rows
    unsaveable: list[str]  # the models that competed, but that `predict` cannot use
    by_period: pd.DataFrame | None  # in time order: each ensemble's scores, and a "constant"
    curves: pd.DataFrame
    fits: pd.DataFrame
    versions: dict[str, list[str]]
    why: Answer | None
    importance: Importance | None
    pretraining: Gap | None  # of pretrained over plain TabNet, both at their default
    decision: Decision | None  # for two classes
    coverage: Coverage | None  # for regression, given enough rows
    display_names: dict[str, str]  # for every model in `fits`; most are the model's own name
    unfinished: list[str]  # the models that did not compete for lack of time
    declined: dict[str, str]  # the models that would not take the table, with words to follow "as"
    weight: str | None  # the column that weights the rows in every score

    @classmethod
    def of(cls, results: Results[CompareSpec]) -> Self:
        board, state = finished_board(results), results.state
        explained, contestants = (
            state.explanation,
            {f: contestant(board, f) for f in board.contending},
        )
        # The score that stands for `predict` is of the models that it can use.
        usable = [each for each in board.models if each not in board.unsaveable]
        ensembles = {ALL: ensemble_within_folds(board, usable or board.models)} | contestants
        if state.setup.contestant_size == 1:  # a lone champion is no ensemble
            ensembles |= {f: ensemble_within_folds(board, board.models_of(f)) for f in contestants}
        (verdict, gap), constant = (
            decide(board, contestants),
            all_metrics(board, constant_predictions(board)),
        )
        advice = recommend(board, verdict, gap, ensembles[ALL], constant[board.metric.name] or 0.0)
        curves = pd.concat([search_curve(board, model) for model in board.models])
        recipe, refitted = current_recipe(board), sound_refits(board)
        if explained and any(
            recipe.blends.get(n) != each for n, each in explained.recipe.blends.items()
        ):  # the run has been extended since
            explained = None
        classes = len(board.task.table.schema.classes)
        return cls(
            task=board.task,
            metric=board.metric,
            search=results.spec.search,
            budget=state.search_effort,
            sample=state.setup.sample,
            over_represented=over_representation(results),
            verdict=verdict,
            other_families=standings(board, contestants),
            recommendation=advice,
            leaderboard=leaderboard(board),
            constant=constant,
            ensembles=ensembles,
            blends=_blends(board),
            ensemble_metrics=all_metrics(board, ensembles[ALL].predictions),
            recipe=recipe,
            refitted=sorted(refitted & recipe.weights().keys()),
            outdated=sorted(recipe.candidates - refitted) if results.spec.order_by else [],
            unsaveable=sorted(board.unsaveable),
            by_period=by_period(
                board,
                {name: each.predictions for name, each in ensembles.items()}
                | {"constant": constant_predictions(board)},
            ),
            curves=curves,
            fits=board.fits,
            versions=results.versions,
            why=answer_for_table(Scoreboard(results.with_first_folds()), state.probes)
            if state.probes
            else None,
            importance=Importance.of(
                explained, board.task.split.first(len(board.saved_folds)).repeats
            )
            if explained
            else None,
            pretraining=_pretraining(board),
            decision=Decision.of(board, recipe.weights(), ensembles[ALL], contestants)
            if classes == 2
            else None,
            coverage=None if classes else Coverage.of(board, ensembles[ALL].by_fold),
            display_names=results.display_names,
            unfinished=sorted(board.unfinished),
            declined=_declined(board),
            weight=results.spec.weight,
        )


def _blends(board: Scoreboard) -> list[Blend]:
    members = {
        model: [board.predictions(pick, fold) for fold, pick in enumerate(board.champions([model]))]
        for model in board.models
    }
    return blends(board.task, board.metric, members, board.families)


def _declined(board: Scoreboard) -> dict[str, str]:
    notes = zip(board.fits.model, board.fits.note, strict=True)
    return {
        model: note.removeprefix(DECLINED) for model, note in notes if note.startswith(DECLINED)
    }


def _pretraining(board: Scoreboard) -> Gap | None:
    pair = [Candidate(model, 0) for model in PRETRAINING_PAIR]
    if not set(pair) <= set(board.ranked(PRETRAINING_PAIR)):
        return None
    pretrained, plain = (board.test_predictions([each] * len(board.folds)) for each in pair)
    return gap_between(board, pretrained, plain)
