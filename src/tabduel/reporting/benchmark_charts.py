"""The figures of a benchmark."""

from collections.abc import Iterable
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from tabduel.analysis.benchmark.across import Across
from tabduel.analysis.benchmark.result import Benchmark
from tabduel.analysis.blends import ORDERS
from tabduel.papers.grinsztajn import catalogue
from tabduel.papers.shwartz_ziv import datasets as shwartz_ziv
from tabduel.reporting.drawing import FAMILY_COLOURS, INK, log_ticks, model_colours
from tabduel.reporting.why_charts import paper_figure

SUITES = catalogue.SUITES | {shwartz_ziv.SUITE: "The datasets of Shwartz-Ziv and Armon"}
MEASURES = {"clf": "accuracy", "reg": "R²"}  # by how a suite's name starts
POINTS_PER_LINE = 40
ITERATIONS = "Search iterations"


def _thinned(curves: pd.DataFrame, points: int) -> pd.DataFrame:
    """Enough iterations for a logarithmic axis. Each curve keeps its last."""
    steps = np.geomspace(1, curves.iteration.max(), points).round()
    last = curves.iteration.diff(-1) != -1
    return curves[curves.iteration.isin(steps) | last]


def _colour(result: Benchmark, ensembles: Iterable[str] = ()) -> alt.Color:
    models = [(entry.model, entry.family) for entry in result.leaderboard]
    scale = model_colours([*models, *((name, "ensemble") for name in ensembles)])
    return alt.Color("model:N", scale=scale).legend(columns=5, symbolOpacity=1, symbolType="circle")


def _log_axis(field: str, title: str | None, values: pd.Series) -> alt.X:
    low, high = values.min(), max(values.max(), 2 * values.min())
    scale = alt.Scale(type="log", domain=[low, high], nice=False)
    axis = alt.Axis(values=log_ticks(low, high), format=",~g", labelOverlap=True)
    return alt.X(f"{field}:Q", title=title, scale=scale, axis=axis)


def _suite_figure(
    result: Benchmark, curves: pd.DataFrame, x: str, x_title: str, line: str, band: tuple[str, str]
) -> Any:
    """Numerical beside categorical, classification above regression."""
    panels = []
    for suite, title in SUITES.items():
        rows = curves[curves.suite == suite]
        if rows.empty:
            continue
        tasks = result.runs[result.runs.suite == suite].task.nunique()
        y_title = f"Normalised test {MEASURES.get(suite[:3], 'score')}"
        base = alt.Chart(rows).encode(x=_log_axis(x, x_title, rows[x]), color=_colour(result))
        low, y = (alt.Y(f"{each}:Q", title=y_title).scale(zero=False) for each in (band[0], line))
        first = alt.Chart(rows.groupby("model").head(1)).encode(color=_colour(result))
        layers = [
            base.mark_area(opacity=0.12).encode(y=low, y2=f"{band[1]}:Q"),
            base.mark_line(strokeWidth=2).encode(y=y),
            first.mark_circle(size=45, opacity=1).encode(x=_log_axis(x, x_title, rows[x]), y=y),
        ]
        if x == "iteration":  # where a curve starts with the default alone
            layers.insert(0, first.mark_rule(strokeDash=[2, 3], opacity=0.8).encode(y=y))
        title = f"{title} ({tasks} task{'s' * (tasks > 1)})"
        panels.append(alt.layer(*layers).properties(width=370, height=260, title=title))
    return alt.concat(*panels, columns=2, spacing=30)


def _task_figure(result: Benchmark, suite: str) -> Any:
    rows = _thinned(result.task_curves[result.task_curves.task.str.startswith(f"{suite}/")], 14)
    rows = rows.assign(task=rows.task.str.removeprefix(f"{suite}/"))
    score = MEASURES.get(suite[:3], "loss")
    base = alt.Chart().encode(
        x=_log_axis("iteration", None, rows.iteration),
        y=alt.Y("score:Q", title=None).scale(zero=False).axis(tickCount=4),
        color=_colour(result),
    )
    defaults = base.mark_circle(size=25, opacity=1).transform_filter("datum.iteration == 1")
    panel = alt.layer(base.mark_line(strokeWidth=1.5), defaults, data=rows)
    return (
        panel.properties(width=160, height=120)
        .facet(alt.Facet("task:N", title=None), columns=4)
        .resolve_scale(y="independent")
        .properties(title=f"{SUITES[suite]}: test {score} against iterations")
    )


def _subset_figure(result: Benchmark) -> Any:
    lines = alt.Chart(result.ensembles.subsets).mark_line(point=True)
    colours = alt.Scale(domain=ORDERS, range=[INK, FAMILY_COLOURS["other"], "#9aa3b1"])
    return (
        lines.encode(
            x=alt.X("size:O", title="Members").axis(labelAngle=0),
            y=alt.Y("score:Q", title=None).scale(zero=False).axis(tickCount=4),
            color=alt.Color("order:N", scale=colours),
        )
        .properties(width=160, height=120)
        .facet(alt.Facet("task:N", title=None), columns=4)
        .resolve_scale(y="independent")
    )


def _importance_figure(result: Benchmark) -> Any:
    top = result.importance.groupby("model").head(6)
    bars = alt.Chart(top).mark_bar()
    return (
        bars.encode(
            x=alt.X("importance:Q", title=None, axis=alt.Axis(format="%", tickCount=4)),
            y=alt.Y("parameter:N", title=None, sort="-x"),
            color=_colour(result).legend(None),
        )
        .properties(width=140, height=120)
        .facet(alt.Facet("model:N", title=None), columns=3)
        .resolve_scale(y="independent")
    )


def _rank_figure(result: Benchmark, across: Across) -> Any:
    """A critical-difference diagram: models whose bars overlap cannot be told apart."""
    half, ranks = across.test.critical_difference / 2, across.test.ranks
    rows = pd.DataFrame(
        {"model": ranks.index, "rank": ranks, "low": ranks - half, "high": ranks + half}
    )
    base = alt.Chart(rows.reset_index(drop=True)).encode(
        y=alt.Y("model:N", sort=list(ranks.index), title=None),
        color=_colour(result, result.ensembles.scores.model).legend(None),
    )
    rank, low = (
        alt.X(f"{x}:Q", title="Mean rank (1 is best)").scale(zero=False).axis(tickMinStep=1)
        for x in ("rank", "low")
    )
    bars = base.mark_rule(strokeWidth=3, opacity=0.5).encode(x=low, x2="high:Q")
    return (bars + base.mark_circle(size=110, opacity=1).encode(x=rank)).properties(
        width=640, height=26 * len(rows)
    )


# An extension can leave a run without one of these.
OPTIONAL_FIGURES = {"iterations", "time", "expectation", "importance", "subsets", "ranks", "probes"}


def figures(result: Benchmark) -> dict[str, Any]:
    """By file name."""
    drawn = {}
    if not result.curves.empty:
        curves, shuffled = _thinned(result.curves, POINTS_PER_LINE), ("mean", ("min", "max"))
        for name, rows, x, title, (line, band) in (
            ("iterations", curves, "iteration", ITERATIONS, shuffled),
            ("time", result.time_curves, "seconds", "Seconds of search, per fold", shuffled),
            ("expectation", curves, "iteration", ITERATIONS, ("exact", ("low", "high"))),
        ):
            drawn[name] = _suite_figure(result, rows, x, title, line, band)
    for suite in SUITES:
        if suite in result.suite_verdicts:
            drawn[f"tasks-{suite}"] = _task_figure(result, suite)
    if not result.importance.empty:
        drawn["importance"] = _importance_figure(result)
    if not result.ensembles.subsets.empty:
        drawn["subsets"] = _subset_figure(result)
    if result.across:
        drawn["ranks"] = _rank_figure(result, result.across)
    if result.why:
        drawn["probes"] = paper_figure(result.why)
    return drawn
