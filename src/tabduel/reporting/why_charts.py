"""The charts of `why`."""

import json
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from tabduel.analysis.why.answer import Answer
from tabduel.metrics import Metric
from tabduel.reporting.drawing import MUTED, model_colours
from tabduel.reporting.format import number
from tabduel.store.state import Surfaces

AXES = {
    "rotation": ("", "datum.value ? 'rotated' : 'as they are'"),
    "rotation_after_removal": ("", "datum.value ? 'rotated' : 'as they are'"),
    "smoothing": ("Squared length scale of the kernel", "datum.value"),
    "addition": ("Columns, with noise added", "'×' + datum.value"),
    "removal": ("Weakest columns removed", "format(datum.value, '.0%')"),
    "kept": ("Weakest columns removed", "format(datum.value, '.0%')"),
}
PAPER_TITLES = {
    "smoothing": "Smoothing the training targets",
    "addition": "Adding uninformative columns",
    "removal": "Removing columns",
    "kept": "Kept columns, and removed ones alone (dashed)",
    "rotation": "Rotation",
    "rotation_after_removal": "Rotation, after removing half the columns",
}


def _by_level(answer: Answer, name: str, rows: pd.DataFrame, y_title: str) -> Any:
    """`rows` has a level, model, value, low and high, and may mark rows as `dashed`."""
    title, labels = AXES[name]
    axis = alt.Axis(
        values=sorted(set(rows.level)), labelExpr=labels, grid=False, title=title or None
    )
    base = alt.Chart(rows.assign(dashed=rows.get("dashed", False))).encode(
        x=alt.X("level:Q", axis=axis, scale=alt.Scale(zero=False, nice=False, padding=24)),
        color=alt.Color("model:N", scale=model_colours(answer.families.items())).legend(
            symbolOpacity=1
        ),
        detail="dashed:N",
    )
    value, low = (
        alt.Y(f"{each}:Q", title=y_title).scale(zero=False).axis(tickCount=5)
        for each in ("value", "low")
    )
    dashes = alt.when("datum.dashed").then(alt.value([5, 4])).otherwise(alt.value([1, 0]))
    return alt.layer(
        base.mark_area(opacity=0.12).encode(y=low, y2="high:Q"),
        base.mark_line(strokeWidth=2).encode(y=value, strokeDash=dashes),
        base.mark_circle(size=45, opacity=1).encode(y=value),
    )


def cost_chart(answer: Answer, name: str, metric: Metric) -> Any:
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
    title = f"Cost in {metric.label}{', points' if unit > 1 else ''}"
    zero = (
        alt.Chart(pd.DataFrame({"value": [0]}))
        .mark_rule(color=MUTED)
        .encode(alt.Y("value:Q", title=title))
    )
    return (zero + _by_level(answer, name, table, title)).properties(width=330, height=170)


def paper_figure(answer: Answer) -> Any:
    """Normalised scores by level, with their range over shuffles of the search order."""
    if answer.normalised is None:
        return None
    table = answer.normalised.rename(columns={"mean": "value", "min": "low", "max": "high"})
    table = table.assign(
        dashed=table.probe == "removed", probe=table.probe.replace("removed", "kept")
    )
    panels = [
        _by_level(answer, name, rows, "Normalised test score").properties(
            width=360, height=200, title=title
        )
        for name, title in PAPER_TITLES.items()
        if len(rows := table[table.probe == name])
    ]
    return alt.concat(*panels, columns=2, spacing=30)


def surface_chart(surfaces: Surfaces, legend: str) -> Any:
    """Each axis is spaced by rank, so that every cell stands for as many rows."""
    rows = [
        (model, i, j, value)
        for model, values in surfaces.values.items()
        for (i, j), value in np.ndenumerate(values)
    ]

    def axis(position: int) -> alt.Axis:
        labels = json.dumps([number(value, 3) for value in surfaces.grid[position]])
        ticks = list(range(1, len(surfaces.grid[position]), 7))
        title = surfaces.columns[position]
        return alt.Axis(values=ticks, labelExpr=f"{labels}[datum.value]", labelAngle=0, title=title)

    colours = alt.Color("value:Q", scale=alt.Scale(scheme="viridis"))
    return (
        alt.Chart(pd.DataFrame(rows, columns=["model", "i", "j", "value"]))
        .mark_rect(aria=False, strokeWidth=0.6)
        .encode(
            x=alt.X("i:O", axis=axis(0)),
            y=alt.Y("j:O", axis=axis(1), sort="descending"),
            color=colours.legend(title=legend, orient="right", tickCount=4),
            stroke=alt.Stroke("value:Q", scale=alt.Scale(scheme="viridis"), legend=None),
        )
        .properties(width=310, height=280)
        .facet(alt.Facet("model:N", title=None, sort=list(surfaces.values)), columns=2)
    )
