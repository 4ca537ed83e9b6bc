"""The charts of a comparison."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from tabduel.analysis import diagnostics
from tabduel.analysis.comparison import ALL, Comparison
from tabduel.reporting.drawing import FAMILY_COLOURS, INK, MUTED, log_ticks, model_colours
from tabduel.reporting.format import number

PANEL: dict[str, Any] = {"width": 370, "height": 240}
ACCENT = "#2563a8"


def interval_chart(result: Comparison) -> Any:
    verdict = result.verdict
    if verdict.difference is None or verdict.interval is None or verdict.margin is None:
        return None
    unit = 100 if result.metric.higher_is_better else 1
    lead, low, high, margin = (
        unit * x for x in (verdict.difference, *verdict.interval, verdict.margin)
    )
    reach = 1.45 * max(abs(low), abs(high), margin) or 1
    title = f"Lead in {result.metric.label}{', points' if unit > 1 else ''}"
    scale = alt.Scale(domain=[-reach, reach], nice=False)
    base = alt.Chart(pd.DataFrame([{"lead": lead, "low": low, "high": high, "margin": margin}]))
    base = base.transform_calculate(zero="0", against="-datum.margin")

    axis = alt.Axis(tickCount=7, grid=False, labelExpr="replace(datum.label, '−', '')")

    def x(field: str) -> alt.X:
        return alt.X(f"{field}:Q", scale=scale, title=title, axis=axis)

    def caption(text: str, left: int, align: Any, family: str) -> Any:
        style: Any = {"fontSize": 13, "fontWeight": "bold", "color": FAMILY_COLOURS[family]}
        return base.mark_text(text=text, align=align, x=left, y=10, **style)

    colour, width = FAMILY_COLOURS.get(verdict.outcome, INK), 780
    return alt.layer(
        base.mark_rect(color="#eceff4").encode(x("against"), x2="margin:Q"),
        base.mark_rule(color=MUTED, strokeDash=[3, 3]).encode(x("zero")),
        base.mark_rule(color=colour, strokeWidth=4, strokeCap="round").encode(
            x("low"), x2="high:Q", y=alt.value(52)
        ),
        base.mark_circle(color=colour, size=200, opacity=1, y=52).encode(x("lead")),
        base.mark_text(text=number(abs(lead), 2), y=33, fontSize=13, color=colour).encode(
            x("lead")
        ),
        caption("← networks better", 0, "left", "networks"),
        caption("trees better →", width, "right", "trees"),
    ).properties(width=width, height=76)


def search_chart(result: Comparison) -> Any:
    """Models far behind would flatten the others' curves, so they stay in the leaderboard only."""
    losses = np.array([result.metric.loss(entry.tuned) for entry in result.leaderboard])
    limit = max(losses[0] + 4 * (np.median(losses) - losses[0]), 1.1 * losses[0])
    bests = {entry.family: entry for entry in reversed(result.leaderboard)}
    shown = [
        entry
        for entry, loss in zip(result.leaderboard, losses, strict=True)
        if loss <= limit or entry in (bests.get("trees"), bests.get("networks"))
    ]
    curves = result.curves[result.curves.model.isin([entry.model for entry in shown])]
    better = "higher" if result.metric.higher_is_better else "lower"
    base = alt.Chart(curves).encode(
        y=alt.Y("score:Q", title=f"Test {result.metric.label} ({better} is better)").scale(
            zero=False
        ),
        color=alt.Color("model:N", scale=model_colours((e.model, e.family) for e in shown)).legend(
            columns=8, symbolOpacity=1
        ),
    )

    def panel(field: str, title: str) -> Any:
        low, high = curves[field].min(), max(curves[field].max(), 2 * curves[field].min())
        axis = alt.Axis(values=log_ticks(low, high), format=",~g", title=title)
        scale = alt.Scale(type="log", domain=[low / 1.1, high * 1.1], nice=False)
        placed = base.encode(x=alt.X(f"{field}:Q", scale=scale, axis=axis))
        defaults = placed.mark_circle(size=55, opacity=1).transform_filter("datum.trials == 1")
        return (placed.mark_line(strokeWidth=2) + defaults).properties(**PANEL)

    trials, seconds = (
        panel("trials", "Configurations tried"),
        panel("seconds", "Seconds of compute"),
    )
    return alt.hconcat(trials, seconds, spacing=30)


def diagnostic_chart(result: Comparison) -> Any:
    """The ensemble's errors on test rows."""
    table, folds = result.task.table, result.task.split.folds
    target = np.concatenate([table.target[fold.test] for fold in folds])
    predicted = np.concatenate(result.ensembles[ALL].predictions)
    draw = _classification_panels if table.schema.classes else _regression_panels
    return alt.hconcat(
        *(panel.properties(**PANEL) for panel in draw(target, predicted)), spacing=30
    ).resolve_scale(color="independent")


def _classification_panels(target: np.ndarray, predicted: np.ndarray) -> tuple[Any, Any]:
    unit = alt.Scale(domain=[0, 1])
    shares = alt.Axis(format="%", tickCount=5)
    axes = {
        "x": alt.X("predicted:Q", title="Predicted probability", scale=unit, axis=shares),
        "y": alt.Y("observed:Q", title="How often it came true", scale=unit, axis=shares),
    }
    ideal = alt.Chart(pd.DataFrame({"predicted": [0, 1], "observed": [0, 1]}))
    seen = alt.Chart(diagnostics.calibration(target, predicted), title="Calibration")
    calibration = alt.layer(
        ideal.mark_line(color=MUTED, strokeDash=[4, 4], strokeWidth=1).encode(**axes),
        seen.mark_line(color=ACCENT, point={"color": ACCENT}).encode(**axes),
    )
    rates = diagnostics.by_threshold(target, predicted).melt("threshold").dropna()
    thresholds = alt.Chart(rates, title="Precision and recall by threshold").mark_line()
    return calibration, thresholds.encode(
        x=alt.X("threshold:Q", title="Threshold on the probability", scale=unit, axis=shares),
        y=alt.Y("value:Q", title=None, scale=unit, axis=shares),
        color=alt.Color("variable:N", scale=alt.Scale(range=[ACCENT, "#c2660a"])).legend(
            orient="bottom-left"
        ),
    )


def _regression_panels(target: np.ndarray, predicted: np.ndarray) -> tuple[Any, Any]:
    residual, few = "Actual minus predicted", alt.Axis(tickCount=5)
    bands = alt.Chart(
        diagnostics.residual_bands(target, predicted), title="Residuals by prediction"
    )
    bands = bands.encode(x=alt.X("predicted:Q", title="Prediction", axis=few).scale(zero=False))
    spread = alt.layer(
        *(
            bands.mark_area(color=ACCENT, opacity=0.18).encode(alt.Y(low, title=residual), y2=high)
            for low, high in (("p5:Q", "p95:Q"), ("p25:Q", "p75:Q"))
        ),
        bands.mark_line(color=ACCENT).encode(alt.Y("median:Q", title=residual)),
    )
    counts = alt.Chart(diagnostics.residual_histogram(target, predicted), title="All residuals")
    return spread, counts.mark_rect(color=ACCENT, stroke="white").encode(
        x=alt.X("start:Q", title=residual, axis=few),
        x2="end:Q",
        y=alt.Y("share:Q", title="Share of rows", axis=alt.Axis(format="%", tickCount=5)),
        y2=alt.datum(0),
    )
