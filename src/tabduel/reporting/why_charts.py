"""The charts of `why`."""

import json

import numpy as np
import pandas as pd

from tabduel.analysis.why.answer import Answer
from tabduel.metrics import Metric
from tabduel.reporting.drawing import (
    MUTED,
    Figure,
    Spec,
    category,
    colour,
    colour_bands,
    layer,
    model_colours,
    panel,
    quantity,
)
from tabduel.reporting.format import number
from tabduel.store.state import Surfaces

_MIXED = (None, "datum.value ? 'mixed' : 'as they are'")
_REMOVED = ("Weakest columns removed", "format(datum.value, '.0%')")
AXES = {  # each probe's title, and an expression for its labels
    "rotation": _MIXED,
    "rotation_after_removal": _MIXED,
    "smoothing": ("Strength of the blur", "datum.value || 'none'"),
    "addition": ("Columns, with noise added", "'×' + datum.value"),
    "removal": _REMOVED,
    "kept": _REMOVED,
}
PAPER_TITLES = {
    "smoothing": "Smoothing the training targets",
    "addition": "Adding uninformative columns",
    "removal": "Removing columns",
    "kept": "Kept columns, and removed ones alone (dashed)",
    "rotation": "Rotation",
    "rotation_after_removal": "Rotation, after removing half the columns",
}
MOST_LABELS = 5  # of numbers along a surface's axis


def _by_level(answer: Answer, name: str, rows: pd.DataFrame, y_title: str) -> list[Spec]:
    """Layers for `rows` that have a level, model, value, low and high, and may be `dashed`."""
    title, labels = AXES[name]
    levels, scale = sorted(set(rows.level.tolist())), {"nice": False, "padding": 30}
    shared = {
        "x": quantity("level", title, scale, values=levels, labelExpr=labels, grid=False),
        "color": colour("model", model_colours(answer.families.items())),
        "detail": {"field": "dashed"},
    }
    values = shared | {"y": quantity("value", y_title)}
    band = shared | {"y": quantity("low", y_title), "y2": {"field": "high"}}
    dashes = {"condition": {"test": "datum.dashed", "value": [5, 4]}, "value": [1, 0]}
    return [
        layer("area", band, opacity=0.12),
        layer("line", values | {"strokeDash": dashes}, strokeWidth=2),
        layer("circle", values, size=45, opacity=1),
    ]


def cost_figure(answer: Answer, name: str, metric: Metric) -> Figure | None:
    """How much worse than its control each level scores, or None if it has no result."""
    probe, unit = answer.probes[name], 100 if metric.higher_is_better else 1
    rows = [
        (level, model, unit * cost.value, unit * cost.low, unit * cost.high)
        for model, costs in probe.costs.items()
        for level, cost in zip(probe.levels, costs, strict=True)
        if cost
    ]
    if not rows:
        return None
    table = pd.DataFrame(rows, columns=["level", "model", "value", "low", "high"])
    title = f"Harm to {metric.label}{', points' if unit > 1 else ''}"
    zero = layer("rule", {"y": quantity("value", title)}, pd.DataFrame({"value": [0]}), color=MUTED)
    drawn = panel(table, zero, *_by_level(answer, name, table, title), height=170)
    return Figure([drawn], model_colours(answer.families.items()))


def paper_figure(answer: Answer, normalised: pd.DataFrame) -> Figure:
    """Normalised scores by level, with their range over shuffles of the search order."""
    table = normalised.rename(columns={"mean": "value", "min": "low", "max": "high"})
    table = table.assign(
        dashed=table.probe == "removed", probe=table.probe.replace("removed", "kept")
    )
    panels = [
        panel(rows, *_by_level(answer, name, rows, "Normalised test score"), title=title)
        for name, title in PAPER_TITLES.items()
        if len(rows := table[table.probe == name])
    ]
    return Figure(panels, model_colours(answer.families.items()))


def surface_figure(surfaces: Surfaces) -> Figure:
    """A panel per model, all on one colour scale."""
    cells = pd.DataFrame(
        [
            (model, i, j, value)
            for model, values in surfaces.values.items()
            for (i, j), value in np.ndenumerate(values)
        ],
        columns=["model", "i", "j", "value"],
    )
    cells["band"], colours = colour_bands(cells.value, percent=surfaces.label is not None)
    across, up = (
        _surface_axis(column, name, grid)
        for column, name, grid in zip("ij", surfaces.columns, surfaces.grid, strict=True)
    )
    up["scale"]["reverse"] = True
    if isinstance(surfaces.grid[0][0], str):
        across["axis"] |= {"labelAngle": -30, "labelLimit": 100}
    shade = colour("band", colours)  # an outline of the same colour hides the seams
    encoding = {"x": across, "y": up, "color": shade, "stroke": shade}
    panels = [
        panel(rows[["i", "j", "band"]], layer("rect", encoding, strokeWidth=0.6), title=model)
        for model, rows in cells.groupby("model", sort=False)
    ]
    return Figure(panels, colours)


def _surface_axis(column: str, title: str, grid: list[float | str]) -> Spec:
    labels = [each if isinstance(each, str) else number(each, 3) for each in grid]
    count = len(grid) if isinstance(grid[0], str) else min(len(grid), MOST_LABELS)
    ticks = np.linspace(0, len(grid) - 1, count).round().astype(int).tolist()
    label = f"{json.dumps(labels)}[datum.value]"
    return category(column, range(len(grid)), title, values=ticks, labelExpr=label, labelLimit=110)
