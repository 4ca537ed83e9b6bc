"""The figures of a benchmark."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from tabduel.analysis.benchmark.across import Across
from tabduel.analysis.benchmark.result import Benchmark
from tabduel.analysis.blends import ORDERS
from tabduel.papers.grinsztajn import catalogue
from tabduel.papers.shwartz_ziv import datasets as shwartz_ziv
from tabduel.reporting.drawing import (
    FAMILY_COLOURS,
    INK,
    Figure,
    category,
    colour,
    layer,
    logarithmic,
    model_colours,
    panel,
    quantity,
)
from tabduel.reporting.format import counted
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


def _colours(result: Benchmark, ensembles: Iterable[str] = ()) -> dict[str, str]:
    models = [(entry.model, entry.family) for entry in result.leaderboard]
    return model_colours([*models, *((name, "ensemble") for name in ensembles)])


def _suite_figure(
    result: Benchmark, curves: pd.DataFrame, x: str, x_title: str, line: str, band: tuple[str, str]
) -> Figure:
    """Numerical beside categorical, classification above regression."""
    panels, colours = [], _colours(result)
    for suite, title in SUITES.items():
        rows = curves[curves.suite == suite]
        if rows.empty:
            continue
        y_title = f"Normalised test {MEASURES.get(suite[:3], 'score')}"
        scores = {"y": quantity(line, y_title), "color": colour("model", colours)}
        placed = scores | {"x": logarithmic(x, x_title, rows[x])}
        ribbon = placed | {"y": quantity(band[0], y_title), "y2": {"field": band[1]}}
        first = rows.groupby("model").head(1)
        layers = [
            layer("area", ribbon, opacity=0.12),
            layer("line", placed, strokeWidth=2),
            layer("circle", placed, first, size=45, opacity=1),
        ]
        if x == "iteration":  # where a curve starts with the default alone
            layers.insert(0, layer("rule", scores, first, strokeDash=[2, 3], opacity=0.8))
        tasks = counted(result.runs[result.runs.suite == suite].task.nunique(), "task")
        panels.append(panel(rows, *layers, title=f"{title} ({tasks})", height=260))
    return Figure(panels, colours)


def _task_figure(result: Benchmark, suite: str) -> Figure:
    curves = _thinned(result.task_curves[result.task_curves.task.str.startswith(f"{suite}/")], 14)
    encoding = {
        "x": logarithmic("iteration", "Iterations", curves.iteration),
        "y": quantity("score", f"Test {MEASURES.get(suite[:3], 'loss')}", tickCount=4),
        "color": colour("model", _colours(result)),
    }
    panels = [
        panel(
            rows,
            layer("line", encoding, strokeWidth=1.5),
            layer("circle", encoding, rows[rows.iteration == 1], size=25, opacity=1),
            title=task.removeprefix(f"{suite}/"),
            height=120,
        )
        for task, rows in curves.groupby("task")
    ]
    return Figure(panels, _colours(result), small=True)


def _subset_figure(subsets: pd.DataFrame) -> Figure:
    colours = dict(zip(ORDERS, (INK, FAMILY_COLOURS["other"], "#9aa3b1"), strict=True))
    encoding = {
        "x": category("size", sorted(set(subsets["size"].tolist())), "Members", labelOverlap=True),
        "y": quantity("score", tickCount=4),
        "color": colour("order", colours),
    }
    panels = [
        panel(
            rows,
            layer("line", encoding, point=True),
            title=task.removeprefix(f"{shwartz_ziv.SUITE}/"),
            height=120,
        )
        for task, rows in subsets.groupby("task")
    ]
    return Figure(panels, colours, small=True)


def _importance_figure(result: Benchmark) -> Figure:
    top, colours = result.importance.groupby("model").head(6), _colours(result)
    scale = {"domain": [0, float(top.importance.max())]}
    x = quantity("importance", None, scale, format="%", tickCount=4)
    panels = [
        panel(
            rows,
            layer(
                "bar", {"x": x, "y": category("parameter", rows.parameter)}, color=colours[model]
            ),
            title=model,
            height=120,
        )
        for model, rows in top.groupby("model")
    ]
    return Figure(panels)


def _rank_figure(result: Benchmark, across: Across) -> Figure:
    """A critical-difference diagram: models whose bars overlap cannot be told apart."""
    half, ranks = across.test.critical_difference / 2, across.test.ranks
    rows = pd.DataFrame(
        {"model": ranks.index, "rank": ranks, "low": ranks - half, "high": ranks + half}
    )
    shared = {
        "y": category("model", ranks.index, labelLimit=190),
        "color": colour("model", _colours(result, result.ensembles.scores.model)),
    }
    rank, low = (quantity(x, "Mean rank (1 is best)", tickMinStep=1) for x in ("rank", "low"))
    bars = layer("rule", shared | {"x": low, "x2": {"field": "high"}}, strokeWidth=3, opacity=0.5)
    dots = layer("circle", shared | {"x": rank}, size=110, opacity=1)
    return Figure([panel(rows, bars, dots, height=26 * len(rows))])


# An extension can leave a run without one of these.
OPTIONAL_FIGURES = {"iterations", "time", "expectation", "importance", "subsets", "ranks", "probes"}


def figures(result: Benchmark) -> dict[str, Figure]:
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
        drawn["subsets"] = _subset_figure(result.ensembles.subsets)
    if result.across:
        drawn["ranks"] = _rank_figure(result, result.across)
    if result.why and result.why.normalised is not None:
        drawn["probes"] = paper_figure(result.why, result.why.normalised)
    return drawn
