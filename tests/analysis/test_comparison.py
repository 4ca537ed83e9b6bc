"""The analysis of a store whose fits are made up."""

from dataclasses import replace

import numpy as np
import pytest
from fakes import five_folds, store_with, task_for

from tabduel.analysis import diagnostics
from tabduel.analysis.base_rates import over_representation
from tabduel.analysis.comparison import Comparison
from tabduel.analysis.ensemble import greedy_weights
from tabduel.analysis.fairness import Handicap
from tabduel.decisions.rates import at_true_rates
from tabduel.reporting import sentences
from tabduel.reporting.caveats import caveats
from tabduel.store.records import DECLINED, SHORTENED, UNSAVED
from tabduel.store.state import Effort, Setup

ROWS = 5000
TARGET = np.random.default_rng(0).normal(size=ROWS)
NOISE = np.random.default_rng(1).normal(size=(4, ROWS))


def off_by(size, source=0):
    return lambda fold, rows: TARGET[rows] + size * NOISE[source, rows]


@pytest.fixture
def analyse(tmp_path):
    def run(contestants):
        with store_with(tmp_path / "run", task_for(TARGET), "rmse", contestants) as store:
            return Comparison.of(store.results())

    return run


@pytest.mark.parametrize(
    ("trees", "networks", "outcome"), [(1, 1.5, "trees"), (1.5, 1, "networks"), (1, 1.005, "tie")]
)
def test_the_verdict_and_its_sign(analyse, trees, networks, outcome):
    result = analyse(
        {
            ("t", "trees", 0, 1): off_by(trees),
            ("n", "networks", 0, 1): off_by(networks),
            ("linear", "baseline", 0, 1): off_by(0.1),  # the best, but of neither family
        }
    )
    assert result.verdict.outcome == outcome
    assert result.verdict.difference == pytest.approx(networks - trees, rel=0.03)
    ahead = "trees" if trees < networks else "networks"
    assert f"{ahead} score 1.0" in sentences.evidence(result).replace("0.99", "1.0")


def test_test_rows_choose_nothing(analyse):
    folds = task_for(TARGET).split.folds

    def perfect_on_test_only(fold, rows):
        return TARGET[rows] + (0 if rows[0] == folds[fold].test[0] else 50)

    result = analyse({("t", "trees", 0, 1): off_by(1), ("t", "trees", 1, 1): perfect_on_test_only})
    (entry,) = result.leaderboard
    assert entry.default == entry.tuned == entry.ensembled == result.ensembles["all"].score


def test_each_fold_chooses_its_own_configuration(analyse):
    def good_in(folds):
        return lambda fold, rows: off_by(1 if fold in folds else 3)(fold, rows)

    result = analyse(
        {("t", "trees", 0, 1): good_in({0, 1}), ("t", "trees", 1, 1): good_in({2, 3, 4})}
    )
    assert result.leaderboard[0].tuned == pytest.approx(1, rel=0.03)
    assert result.leaderboard[0].default == pytest.approx(2.2, rel=0.03)


def test_a_configuration_that_lacks_a_fold_does_not_compete(analyse):
    def lacking(fold, rows):
        return None if fold == 4 else TARGET[rows]

    result = analyse({("t", "trees", 0, 1): off_by(1), ("n", "networks", 0, 1): lacking})
    assert [entry.model for entry in result.leaderboard] == ["t"]
    assert (result.verdict.outcome, result.verdict.interval) == ("undecided", None)
    assert sentences.headline(result) == "No verdict: networks have no result"


def test_independent_errors_average_out_in_the_ensemble(analyse):
    result = analyse({("t", "trees", 0, 1): off_by(1, 0), ("n", "networks", 0, 1): off_by(1, 1)})
    assert result.ensembles["all"].score == pytest.approx(0.5**0.5, rel=0.03)
    assert result.recommendation.ensemble_interval[0] > 0.2


def test_greedy_weights_approach_inverse_variance():
    weights = greedy_weights(NOISE[:2] * np.array([[1], [2]]), np.square)
    np.testing.assert_allclose(weights, [0.8, 0.2], atol=0.03)


def test_a_contestant_is_the_mean_of_its_best_five_without_the_clearly_worse(analyse):
    noise = np.random.default_rng(2).normal(size=(9, ROWS))
    sizes = {"trees": [1] * 6, "networks": [1, 1, 9]}
    result = analyse(
        {
            (
                family[0],
                family,
                config,
                1,
            ): lambda _, rows, e=size * noise[config + 6 * (family != "trees")]: (
                TARGET[rows] + e[rows]
            )
            for family, each in sizes.items()
            for config, size in enumerate(each)
        }
    )
    scores = [result.verdict.sides[family].score for family in sizes]
    assert scores == pytest.approx([5**-0.5, 2**-0.5], rel=0.03)
    assert scores == [result.ensembles[family].score for family in sizes]


def test_the_recommendation_ignores_test_rows_and_stands_beside_a_constant(analyse):
    folds = task_for(TARGET).split.folds

    def good_on_test_only(fold, rows):
        return off_by(0.1 if rows[0] == folds[fold].test[0] else 0.6, 1)(fold, rows)

    result = analyse(
        {("t", "trees", 0, 9): off_by(0.5), ("n", "networks", 0, 1): good_on_test_only}
    )
    assert (result.recommendation.model, result.recommendation.best) == ("ensemble", "t")
    assert result.constant["rmse"] == pytest.approx(1, rel=0.03)


def test_nothing_is_recommended_that_loses_to_a_constant(analyse):
    result = analyse({("t", "trees", 0, 1): off_by(2), ("n", "networks", 0, 1): off_by(3)})
    assert result.recommendation.model is None
    assert sentences.headline(result).startswith("Use neither")


def test_a_real_lead_inside_the_margin_is_called_small(analyse):
    result = analyse({("t", "trees", 0, 1): off_by(0.5), ("n", "networks", 0, 1): off_by(0.503)})
    assert "the lead is small" in sentences.headline(result)
    assert result.verdict.chances["tie"] > 0.99


def test_an_open_verdict_says_how_many_rows_would_settle_it(analyse):
    result = analyse(
        {("t", "trees", 0, 1): off_by(0.5, 0), ("n", "networks", 0, 1): off_by(0.5, 1)}
    )
    advice, (low, high) = result.recommendation, result.verdict.interval
    assert (result.verdict.outcome, advice.settled_by) == ("undecided", "rows")
    assert advice.rows_needed > ROWS
    assert advice.largest_cost == pytest.approx(min(-low, high))


@pytest.mark.parametrize(
    ("seconds", "change", "cause", "budget"),
    [
        ((1, 1), {}, None, None),
        ((1, 3), {}, None, None),  # the leader won with less
        ((3, 1), {}, "compute", 150),
        ((1, 1), {"status": "truncated"}, "truncated", 180),
        ((1, 1), {"note": f"{SHORTENED} 25% of its length"}, "shortened", 360),
    ],
)
def test_an_unfair_duel_names_no_winner(tmp_path, seconds, change, cause, budget):
    contestants = {
        ("t", "trees", 0, seconds[0]): off_by(0.3),
        ("n", "networks", 0, seconds[1]): off_by(0.6),
    }
    with store_with(tmp_path, task_for(TARGET), "rmse", contestants) as store:
        store.update(search_effort=Effort(seconds=60, workers=1, spent=60))
        results = store.results()
        for column, value in change.items():
            results.fits.loc[results.fits.model == "n", column] = value
        result = Comparison.of(results)
    verdict = result.verdict
    assert (verdict.outcome, verdict.fair) == (("undecided", False) if cause else ("trees", True))
    if cause:
        assert verdict.handicap == Handicap("networks", cause, budget)
        assert "--time" in sentences.evidence(result)


@pytest.mark.parametrize(
    ("family", "status", "note", "fair"),
    [
        ("networks", "skipped", "", False),
        ("trees", "skipped", "", True),  # the leader won without it
        ("networks", "failed", "", True),  # more time would not help
        ("networks", "skipped", DECLINED + "it takes no weights", True),
    ],
)
def test_no_family_loses_before_its_models_have_competed(tmp_path, family, status, note, fair):
    contestants = {
        ("t", "trees", 0, 1): off_by(0.3),
        ("n", "networks", 0, 1): off_by(0.6),
        ("absent", family, 0, 0): off_by(0.1),
    }
    with store_with(tmp_path, task_for(TARGET), "rmse", contestants) as store:
        store.update(search_effort=Effort(seconds=60, workers=1, spent=60))
        results = store.results()
        results.fits.loc[results.fits.model == "absent", ["status", "note"]] = status, note
        result = Comparison.of(results)
    assert (result.verdict.outcome, result.verdict.fair) == ("trees" if fair else "undecided", fair)
    assert ("some of the networks did not finish" in sentences.evidence(result)) != fair


@pytest.mark.parametrize(
    ("competed", "first", "fair"), [("nop", "n", True), ("no", "n", False), ("nop", "z", False)]
)
def test_three_models_with_the_first_choice_stand_for_a_family(tmp_path, competed, first, fair):
    contestants = {(name, "networks", 0, 1): off_by(0.6) for name in competed + "z"}
    contestants["t", "trees", 0, 1] = off_by(0.3)
    with store_with(tmp_path, task_for(TARGET), "rmse", contestants) as store:
        store.update(
            search_effort=Effort(seconds=60, workers=1, spent=60),
            setup=replace(store.state.setup, portfolio=(("t", {}), (first, {}))),
        )
        results = store.results()
        results.fits.loc[results.fits.model == "z", "status"] = "skipped"
        assert Comparison.of(results).verdict.fair == fair


def test_no_winner_rests_on_one_mistyped_target(tmp_path):
    target = np.where(np.arange(ROWS) == 77, 1e6, TARGET)
    polluted = {("t", "trees", 0, 1): off_by(100), ("n", "networks", 0, 1): off_by(300)}
    with store_with(tmp_path, task_for(target), "rmse", polluted) as store:
        verdict = Comparison.of(store.results()).verdict
    assert verdict.interval[0] > 0
    assert (verdict.outcome, verdict.rests_on_few_rows) == ("undecided", True)


def test_precision_and_recall_by_threshold():
    positive = np.array([0.1, 0.4, 0.6, 0.9])
    table = diagnostics.by_threshold(
        np.array([0, 1, 0, 1]), np.c_[1 - positive, positive], np.ones(4)
    )
    at = table.set_index("threshold")
    assert at.loc[[0.0, 0.4, 0.5, 0.7]].to_numpy().tolist() == [
        [0.5, 1],
        [2 / 3, 1],
        [0.5, 0.5],
        [1, 0.5],
    ]
    assert np.isnan(at.precision[0.95])


def test_true_probabilities_are_calibrated():
    rng = np.random.default_rng(0)
    positive = rng.random(50_000)
    table = diagnostics.calibration(
        (rng.random(50_000) < positive) * 1, np.c_[1 - positive, positive], np.ones(50_000)
    )
    np.testing.assert_allclose(table.observed, table.predicted, atol=0.02)


def test_the_probabilities_of_a_sample_are_put_back_to_the_tables_rates(tmp_path):
    target = np.r_[np.arange(100) % 2, np.zeros(900, int)]  # 5% positive, but half of the sample
    task = replace(task_for(target, classes=(0, 1)), split=five_folds(100))
    with store_with(tmp_path, task, "log_loss", {}) as store:
        store.update(setup=Setup(sample=100))
        ratios = over_representation(store.results())
    corrected = at_true_rates(np.array([[0.5, 0.5], [0, 1]]), ratios)
    np.testing.assert_allclose(corrected, [[0.95, 0.05], [0, 1]])


def test_the_ensembles_score_leaves_out_a_model_that_predict_cannot_use(tmp_path):
    contestants = {("t", "trees", 0, 1): off_by(1), ("mine:Net", "networks", 0, 1): off_by(0.1)}
    with store_with(tmp_path, task_for(TARGET), "rmse", contestants) as store:
        results = store.results()
        results.fits.loc[results.fits.model == "mine:Net", "note"] = f"{UNSAVED} (TypeError)"
        result = Comparison.of(results)
    assert result.ensembles["all"].score == pytest.approx(1, rel=0.03)
    assert any("mine:Net competed but could not be saved" in each for each in caveats(result))
