"""The interval, on simulated learners whose true gap is known."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from fakes import five_folds, task_for
from scipy import special, stats

from tabduel.analysis.gap import REUSED_ROWS, Gap, paired_gap
from tabduel.metrics import METRICS
from tabduel.tables.splits.folds import Splitter

RUNS = 400


def duel(seed, name, rows, training_noise, handicap=0.0):
    """Two learners that know the true logit, up to noise per row and a slip per fit."""
    rng = np.random.default_rng(seed)
    metric, split, signal = METRICS[name], five_folds(rows), rng.normal(0, 1.5, rows)
    if metric.classification:
        target = (rng.random(rows) < special.expit(signal)).astype(int)
    else:
        target = signal + rng.normal(size=rows)

    def learner(extra):
        for fold in split.folds:
            spread = 0.3 + extra + training_noise * rng.random()
            guess = signal[fold.test] + rng.normal(0, spread, len(fold.test))
            yield special.expit(np.c_[-guess, guess]) if metric.classification else guess

    return paired_gap(metric, target, split, list(learner(0)), list(learner(handicap)))


@pytest.mark.parametrize(
    ("name", "rows", "training_noise"),
    [
        ("log_loss", 8000, 0.8),
        ("log_loss", 500, 0),
        ("accuracy", 2000, 0.3),
        ("auc", 300, 0.3),
        ("rmse", 8000, 0.5),
        ("r2", 500, 0),
    ],
)
def test_equal_learners_get_a_winner_in_at_most_about_one_run_in_twenty(name, rows, training_noise):
    outcomes = Counter(duel(seed, name, rows, training_noise).outcome for seed in range(RUNS))
    assert outcomes["first"] + outcomes["second"] <= 0.06 * RUNS


def test_rows_alone_would_name_a_winner_far_too_often():
    gaps = [duel(seed, "log_loss", 8000, 0.8) for seed in range(100)]
    assert sum(abs(gap.difference) > gap.over_rows for gap in gaps) > 30


@pytest.mark.parametrize("name", ["log_loss", "rmse"])
def test_a_planted_gap_is_found(name):
    outcomes = Counter(duel(seed, name, 8000, 0.2, handicap=0.4).outcome for seed in range(100))
    assert outcomes["first"] >= 95
    assert not outcomes["second"]


def errors(rows=100):
    rng = np.random.default_rng(0)
    return rng.normal(size=rows), rng.normal(size=rows)


def gap_in_mae(split, first, second):
    per_fold = ([each[fold.test] for fold in split.folds] for each in (first, second))
    return paired_gap(METRICS["mae"], np.zeros(len(first)), split, *per_fold)


def test_the_interval_matches_the_t_tests():
    first, second = errors(5000)
    split, leads = five_folds(5000), np.abs(second) - np.abs(first)
    over_rows = stats.ttest_1samp(leads, 0).confidence_interval()
    over_folds = stats.ttest_1samp(leads.reshape(5, -1).mean(axis=1), 0).confidence_interval()
    gap = gap_in_mae(split, first, second)
    assert gap.difference == pytest.approx(leads.mean())
    assert 2 * gap.over_rows == pytest.approx(REUSED_ROWS**0.5 * np.ptp(over_rows), rel=0.002)
    forward = gap_in_mae(replace(split, folds_are_units=True), first, second)
    assert 2 * forward.reach == pytest.approx(max(np.ptp(over_rows), np.ptp(over_folds)), rel=0.002)


def least_squares_duel(seed, kind, folds, signal):
    """Two equal learners, each with ten columns of its own. Rows of a group share an error."""
    rng, rows = np.random.default_rng(seed), 3000 if kind == "test" else 500
    x, group = rng.normal(size=(rows, 20)), np.arange(rows) // 10
    if kind == "group":
        x = (x + rng.normal(size=(rows, 20))[group]) / 2**0.5
    y = (
        signal * x.sum(axis=1)
        + rng.normal(size=rows)
        + (kind == "group") * rng.normal(size=rows)[group]
    )
    splitter = Splitter(task_for(y).table, np.arange(rows), None, rng)
    split = {
        "random": splitter.at_random,
        "group": lambda: splitter.by_group("g", group),
        "time": lambda: splitter.forward("t", np.arange(rows)),
        "test": lambda: splitter.against_test(500),
    }[kind]().first(folds)

    def learner(own):
        for fold in split.folds:
            seen = own[fold.train]
            yield own[fold.test] @ np.linalg.solve(seen.T @ seen, seen.T @ y[fold.train])

    return paired_gap(
        METRICS["rmse"], y, split, *(list(learner(own)) for own in np.hsplit(x, 2)), 0
    )


@pytest.mark.parametrize("signal", [0, 0.15])
@pytest.mark.parametrize(
    ("kind", "folds"),
    [("time", 5), *((kind, n) for kind in ("random", "group", "test") for n in (3, 5, 20))],
)
def test_equal_trained_learners_rarely_get_a_winner_in_any_kind_of_split(kind, folds, signal):
    outcomes = Counter(least_squares_duel(seed, kind, folds, signal).outcome for seed in range(150))
    assert outcomes["first"] + outcomes["second"] <= stats.binom(150, 0.05).ppf(0.95)


def test_the_chances_sum_to_one_and_match_the_interval():
    assert Gap(3, 2, margin=1).chances() == pytest.approx([0.975, 0, 0.025], abs=1e-4)
    assert Gap(0, 1, margin=1).chances() == pytest.approx([0.025, 0.025, 0.95])
    assert Gap(0, 0, margin=0).chances() == (0, 0, 1)


def test_copies_within_a_group_and_repeated_folds_add_no_evidence():
    first, second = errors()
    plain = gap_in_mae(five_folds(100), first, second)
    grouped = five_folds(1000, units=np.arange(1000) // 10)
    assert gap_in_mae(grouped, first.repeat(10), second.repeat(10)).over_rows == pytest.approx(
        plain.over_rows
    )
    thrice = replace(five_folds(100), folds=five_folds(100).folds * 3, repeats=3)
    assert gap_in_mae(thrice, first, second).over_rows == pytest.approx(plain.over_rows)


@pytest.mark.parametrize(
    ("difference", "reach", "outcome"),
    [(0, 0, "tie"), (0.6, 0.3, "tie"), (0.8, 0.3, "first"), (-3, 2, "second"), (2, 3, "undecided")],
)
def test_outcomes_at_a_margin_of_one(difference, reach, outcome):
    assert Gap(difference, reach, margin=1).outcome == outcome


def test_repeats_of_a_few_groups_name_a_winner_no_more_often():
    once = five_folds(400, units=np.arange(400) // 80)
    split, wins = replace(once, folds=once.folds * 3, repeats=3), 0
    for seed in range(600):
        rng = np.random.default_rng(seed)
        first, second = 5 + rng.normal(size=(2, 5)).repeat(80, axis=1) + rng.normal(size=(2, 400))
        wins += gap_in_mae(split, first, second).outcome in ("first", "second")
    assert wins <= 0.07 * 600
