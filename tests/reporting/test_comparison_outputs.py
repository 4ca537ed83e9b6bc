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

from tabduel.analysis.comparison import Comparison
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


def test_everyday_measures_of_a_classifier(tmp_path):
    target = (np.arange(ROWS) % 4 == 0).astype(int)
    said = np.where(np.arange(ROWS) % 20 == 0, 0, target)  # it misses a fifth of the positives

    def predict(fold, rows):
        return np.c_[0.9 - 0.8 * said[rows], 0.1 + 0.8 * said[rows]]

    result = analysed(tmp_path, predict, predict, task_for(target, ("no", "yes")), "log_loss")
    assert list(map(str, quality.everyday_measures(result))) == [
        "Rows that get the right label: 95%, against 75% for a constant guess.",
        "How often a 'yes' row ranks above a 'no' row: 90%, against 50% for a constant guess.",
    ]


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
