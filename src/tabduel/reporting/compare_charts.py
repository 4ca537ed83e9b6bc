"""The charts of a comparison."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tabduel.analysis import diagnostics
from tabduel.analysis.comparison import ALL, Comparison
from tabduel.metrics import Metric
from tabduel.reporting.drawing import (
    ACCENT,
    FAMILY_COLOURS,
    INK,
    MUTED,
    Figure,
    category,
    colour,
    layer,
    logarithmic,
    model_colours,
    panel,
    quantity,
)
from tabduel.reporting.glossary import direction


@dataclass(frozen=True)
class IntervalBar:
    """The verdict as the page's style sheet draws it: places in percent of the bar's width."""

    lead: float
    low: float
    high: float
    tie: tuple[float, float]


def interval_bar(result: Comparison) -> IntervalBar | None:
    verdict = result.verdict
    if verdict.difference is None or verdict.interval is None or verdict.margin is None:
        return None
    figures = (verdict.difference, *verdict.interval, -verdict.margin, verdict.margin)
    reach = 1.3 * max(map(abs, figures)) or 1
    lead, low, high, start, end = (round(50 + 50 * each / reach, 1) for each in figures)
    return IntervalBar(lead, low, high, (start, end))


def _score_title(metric: Metric) -> str:
    return f"Test {metric.label} ({direction(metric)})"


def search_figure(result: Comparison) -> Figure:
    """Scores far behind would flatten the others' curves, so they stay in the leaderboard only."""
    losses = np.array([result.metric.loss(entry.tuned) for entry in result.leaderboard])
    limit = max(losses[0] + 4 * (np.median(losses) - losses[0]), 1.1 * losses[0])
    bests = {entry.family: entry for entry in reversed(result.leaderboard)}
    colours = model_colours(
        (entry.model, entry.family)
        for entry, loss in zip(result.leaderboard, losses, strict=True)
        if loss <= limit or entry in (bests.get("trees"), bests.get("networks"))
    )
    curves = result.curves[result.curves.model.isin(list(colours))]
    worst = max(result.metric.loss(e.tuned) for e in result.leaderboard if e.model in colours)
    near = result.metric.loss(curves.score) <= 1.25 * worst
    curves = curves[near | ~curves.model.duplicated(keep="last")]
    panels = []
    for column, title in {
        "trials": "Configurations tried",
        "seconds": "Seconds of compute",
    }.items():
        encoding = {
            "x": logarithmic(column, title, curves[column]),
            "y": quantity("score", _score_title(result.metric)),
            "color": colour("model", colours),
        }
        firsts = layer("circle", encoding, curves[curves.trials == 1], size=55, opacity=1)
        panels.append(panel(curves, layer("line", encoding, strokeWidth=2), firsts))
    return Figure(panels, colours)


def over_time_figure(scores: pd.DataFrame, metric: Metric) -> Figure:
    """`scores` are a comparison's `by_period`."""
    known = {"ensemble": INK, **FAMILY_COLOURS, "constant guess": FAMILY_COLOURS["baseline"]}
    scores = scores.rename(columns={ALL: "ensemble", "constant": "constant guess"})
    colours = {name: known.get(name, FAMILY_COLOURS["other"]) for name in scores}
    rows = scores.iloc[:, ::-1].reset_index(names="period").melt("period", var_name="model")
    encoding = {
        "x": category("period", scores.index.tolist(), "Test period, earliest first"),
        "y": quantity("value", _score_title(metric)),
        "color": colour("model", colours),
    }
    return Figure([panel(rows, layer("line", encoding, strokeWidth=2, point=True))], colours)


def error_figure(result: Comparison) -> Figure:
    """The ensemble's errors on test rows."""
    table, folds = result.task.table, result.task.split.folds
    rows = np.concatenate([fold.test for fold in folds])
    predicted = np.concatenate(result.ensembles[ALL].predictions)
    draw = _class_errors if table.schema.classes else _regression_errors
    return draw(table.target[rows], predicted, table.weights_or_ones[rows])


def _class_errors(target: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> Figure:
    def shares(column: str, title: str | None) -> dict:
        return quantity(column, title, {"domain": [0, 1]}, format="%")

    axes = {
        "x": shares("predicted", "Predicted probability"),
        "y": shares("observed", "How often it came true"),
    }
    ideal = pd.DataFrame({"predicted": [0, 1], "observed": [0, 1]})
    calibration = panel(
        diagnostics.calibration(target, predicted, weight),
        layer("line", axes, ideal, color=MUTED, strokeDash=[4, 4], strokeWidth=1),
        layer("line", axes, color=ACCENT, point={"color": ACCENT}),
        title="Do its probabilities come true?",
    )
    colours = {"precision": FAMILY_COLOURS["other"], "recall": INK}
    rates = {
        "x": shares("threshold", "Threshold on the probability"),
        "y": shares("value", None),
        "color": colour("variable", colours),
    }
    thresholds = panel(
        diagnostics.by_threshold(target, predicted, weight).melt("threshold").dropna(),
        layer("line", rates),
        title="Precision and recall by threshold",
    )
    return Figure([calibration, thresholds], colours)


def _regression_errors(target: np.ndarray, predicted: np.ndarray, weight: np.ndarray) -> Figure:
    error, x = "Actual minus predicted", quantity("predicted", "Prediction", tickCount=4)
    edges = (("p5", "p95"), ("p25", "p75"))
    bands = [{"x": x, "y": quantity(low, error), "y2": {"field": high}} for low, high in edges]
    spread = panel(
        diagnostics.residual_bands(target, predicted, weight),
        *(layer("area", band, color=ACCENT, opacity=0.18) for band in bands),
        layer("line", {"x": x, "y": quantity("median", error)}, color=ACCENT),
        title="Errors by prediction",
    )
    bars = {
        "x": quantity("start", error, tickCount=4),
        "x2": {"field": "end"},
        "y": quantity("share", "Share of rows", {"zero": True}, format="%"),
        "y2": {"datum": 0},
    }
    histogram = panel(
        diagnostics.residual_histogram(target, predicted, weight),
        layer("rect", bars, color=ACCENT, stroke="white"),
        title="All errors",
    )
    return Figure([spread, histogram])
