"""What people and programs read of comparisons whose fits are made up."""

import html
import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from fakes import store_with, task_for
from rich.console import Console

from tabduel.analysis import diagnostics
from tabduel.analysis.comparison import Comparison
from tabduel.decisions.costs import Costs
from tabduel.reporting import quality, sentences
from tabduel.reporting.compare_page import compare_page
from tabduel.reporting.exports import comparison_summary
from tabduel.reporting.notebook import run_html
from tabduel.reporting.page import setbacks
from tabduel.reporting.terminal import print_comparison
from tabduel.store.records import SHORTENED
from tabduel.tables.table import Consequence, Finding

ROWS = 2000
TARGET, NOISE = np.random.default_rng(0).normal(size=(2, ROWS))
HOSTILE = "<script>[red]x</script>"


def off_by(size):
    return lambda fold, rows: TARGET[rows] + size * NOISE[rows]


def analysed(folder, trees, networks, task=None, metric="rmse"):
    contestants = {("t", "trees", 0, 1): trees, ("n", "networks", 0, 1): networks}
    with store_with(folder, task or task_for(TARGET), metric, contestants) as store:
        return Comparison.of(store.results())


def in_terminal(result, folder):
    console = Console(file=io.StringIO(), width=1000)
    print_comparison(result, folder, console)
    return console.file.getvalue()


def as_text(page):
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", "", page, flags=re.DOTALL))


@pytest.mark.parametrize(
    ("trees", "networks", "gist"),
    [
        (0.4, 0.5, "networks had 25% more error than trees. That is more than chance."),
        (0.6, 0.4, "trees had 50% more error than networks. That is more than chance."),
        (0.5, 0.502, "networks had 0.40% more error than trees. That is more than chance, but"),
        (2, 3, "a guess that ignores every column does as well or better"),
    ],
)
def test_the_gist_gives_the_lead_as_a_share(tmp_path, trees, networks, gist):
    assert gist in sentences.gist(analysed(tmp_path, off_by(trees), off_by(networks)))


def classified(folder, missed_every, costs=None):
    """A quarter of the rows are positive. The model is sure of most, and misses the others."""
    target = (np.arange(ROWS) % 4 == 0).astype(int)
    chance = np.where(np.arange(ROWS) % missed_every == 0, 0.3, 0.05 + 0.9 * target)

    def predict(fold, rows):
        return np.c_[1 - chance[rows], chance[rows]]

    task = task_for(target, ("no", HOSTILE))
    contestants = {("t", "trees", 0, 1): predict, ("n", "networks", 0, 1): predict}
    with store_with(folder, task, "log_loss", contestants) as store:
        store.update(costs=costs)
        return Comparison.of(store.results())


def test_everyday_measures_of_a_classifier(tmp_path):
    result = classified(tmp_path, missed_every=20)  # a fifth of the positives
    assert list(map(str, quality.everyday_measures(result))) == [
        "Rows that get the right label: 95%, against 75% for a constant guess.",
        f"{HOSTILE!r} rows found in the 20% that it ranks highest: 80%, against 20% for a "
        "constant guess.",
    ]
    assert "poor rule" not in in_terminal(result, tmp_path)


def test_a_poor_rule_is_named_until_costs_give_a_threshold(tmp_path):
    result = classified(tmp_path / "plain", missed_every=4)  # every positive
    page = compare_page(result, {}, tmp_path)
    assert "it finds only 0% of" in as_text(page).partition("Trees or networks?")[0]
    assert "Which rows to act on" in page
    assert "<script" not in page

    result = classified(tmp_path / "costed", missed_every=4, costs=Costs(2, 18))
    said = "cost 0 a row, where saying '<script>[red]x</script>' for every row costs 1.50"
    for shown in (in_terminal(result, tmp_path), as_text(compare_page(result, {}, tmp_path))):
        assert all(each in shown for each in (said, "likelier class would cost 4.50", "of 10%"))
        assert "poor rule" not in shown
    summary = json.loads(json.dumps(comparison_summary(result, {}), allow_nan=False))
    assert (summary["threshold"], summary["decision"]["costs"]["miss"]) == (0.1, 18)
    assert summary["decision"]["cost_per_row"]["saving"]["difference"] == pytest.approx(1.5)


def test_people_see_a_display_name_and_programs_the_models_own(tmp_path):
    contestants = {("t", "trees", 0, 1): off_by(0.5), ("mine:Net", "networks", 0, 1): off_by(0.4)}
    with store_with(tmp_path, task_for(TARGET), "rmse", contestants) as store:
        store.update(display_names={"mine:Net": "Fancy <Net>"})
        result = Comparison.of(store.results())
    page = as_text(compare_page(result, {}, tmp_path)).replace("--model mine:Net", "")
    for shown in (page, in_terminal(result, tmp_path)):
        assert "Fancy <Net>" in shown
        assert "mine:Net" not in shown
        assert f"held the true value in {result.coverage.covered:.1%}" in shown
    assert comparison_summary(result, {})["leaderboard"][0]["model"] == "mine:Net"


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_in_the_error_charts_a_weight_of_two_is_a_row_given_twice(classes):
    rng = np.random.default_rng(0)
    target, predicted = rng.normal(size=(2, 9))  # so few that they share one bin
    summaries = [diagnostics.residual_bands]
    if classes:
        target, predicted = rng.integers(classes, size=9), rng.dirichlet(np.ones(classes), 9)
        summaries = [diagnostics.calibration, diagnostics.by_threshold]
    weight = 1 + np.arange(9) % 2
    twice = np.repeat(np.arange(9), weight)
    for summary in summaries:
        repeated = summary(target[twice], predicted[twice], np.ones(len(twice)))
        np.testing.assert_allclose(summary(target, predicted, weight), repeated)


def test_a_rare_class_is_not_rounded_away():
    assert "99.97%, against 99.8%" in str(quality.Measure("Right", 0.9997, 0.998))


def test_a_worse_score_on_new_rows_stands_beside_the_headline_one(tmp_path):
    worse = Consequence("rmse", 0.35, 3.06, f"on new values of {HOSTILE}", beside_headline=True)
    findings = (
        Finding("group", HOSTILE, f"{HOSTILE} repeats.", f"--group '{HOSTILE}'", True, worse),
        Finding("dominant", "x", "x tells most.", consequence=Consequence("rmse", 1, 2, "alone")),
    )
    task = task_for(TARGET)
    task = replace(task, table=replace(task.table, findings=findings))
    result = analysed(tmp_path, off_by(0.35), off_by(0.5), task)
    summary = json.loads(json.dumps(comparison_summary(result, {}), allow_nan=False))
    (beside,) = summary["beside_headline"]
    assert (beside["as_run"], beside["otherwise"]) == (0.35, 3.06)
    assert summary["score"] == pytest.approx(0.35, rel=0.05)
    assert all(part in beside["text"] for part in (HOSTILE, "3.06", "0.350"))
    assert beside["text"] in in_terminal(result, tmp_path)
    for page in (compare_page(result, {}, tmp_path), run_html(result, tmp_path)):
        first_screen = as_text(page).partition("Trees or networks?")[0]
        assert all(each in first_screen for each in (beside["text"], "x tells most.", "--group"))
        assert "<script" not in page
        assert "Error over time" not in page


def test_folds_in_time_order_give_the_error_over_time(tmp_path):
    def worsening(fold, rows):
        return TARGET[rows] + 0.1 * (fold + 1)

    contestants = {("t", "trees", 0, 1): worsening}
    with store_with(tmp_path, task_for(TARGET), "rmse", contestants) as store:
        results = store.results()
        result = Comparison.of(replace(results, spec=replace(results.spec, order_by="day")))
    assert list(result.by_period["all"]) == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5], rel=1e-3)
    assert list(result.by_period["constant"]) == pytest.approx([1] * 5, rel=0.1)
    assert "Error over time" in compare_page(result, {}, tmp_path)


def test_a_shortened_configuration_is_no_setback(tmp_path):
    fits = analysed(tmp_path, off_by(0.4), off_by(0.5)).fits
    fits.loc[fits.index[0], "note"] = f"{SHORTENED} 25% of its length"
    assert setbacks(fits) == {"rows": [], "skipped": 0, "shortened": 1}
