"""The look of every chart, and its export."""

from collections.abc import Iterable
from typing import Any

import altair as alt
import vl_convert
from markupsafe import Markup

INK, MUTED, GRID = "#1c2430", "#5d6878", "#e8ebf0"
FAMILY_COLOURS = {
    "trees": "#1b7f5c",
    "networks": "#6a4bc4",
    "baseline": "#7a8494",
    "other": "#c2660a",
}
# Greens and yellows for trees; purples, blues and pinks for networks.
SHADES = {
    "trees": ("#14694a", "#5cb85c", "#c99700", "#17a5a5", "#8a6d3b", "#9db800"),
    "networks": ("#5b3bb8", "#d1499b", "#3b8beb", "#b08ae8", "#1f3a93", "#e8828a", "#8c1d5b"),
    "baseline": ("#7a8494", "#39414d"),
    "other": ("#e07b00", "#b3261e", "#000000"),
    "ensemble": (INK,),
}
CONFIG = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {
        "labelColor": MUTED,
        "titleColor": MUTED,
        "labelFontSize": 12,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "gridColor": GRID,
        "domain": False,
        "ticks": False,
        "labelPadding": 6,
    },
    "legend": {"labelFontSize": 12, "labelColor": INK, "title": None, "orient": "bottom"},
    "title": {"fontSize": 13, "color": INK, "anchor": "start", "offset": 10},
    "header": {"labelFontSize": 12, "labelColor": INK, "labelFontWeight": "bold", "title": None},
}


def model_colours(families: Iterable[tuple[str, str]]) -> alt.Scale:
    """A colour per (model, family), in its family's hues."""
    domain, colours = [], []
    pairs = sorted(set(families))
    for family, shades in SHADES.items():
        for position, model in enumerate(model for model, each in pairs if each == family):
            domain.append(model)
            colours.append(shades[position % len(shades)])
    return alt.Scale(domain=domain, range=colours)


def log_ticks(low: float, high: float) -> list[float]:
    """Round values for a logarithmic axis."""
    steps = (1, 2, 5) if high < 300 * low else (1,)
    ticks = (step * 10.0**power for power in range(-3, 8) for step in steps)
    return [tick for tick in ticks if low / 1.001 <= tick <= high * 1.001] or [low, high]


def specification(chart: Any) -> dict[str, Any]:
    with alt.data_transformers.disable_max_rows():
        return {**chart.to_dict(validate=False), "config": CONFIG}


def inline_svg(chart: Any) -> Markup:
    """Vega escapes the text in it."""
    return Markup(vl_convert.vegalite_to_svg(specification(chart), allowed_base_urls=[]))
