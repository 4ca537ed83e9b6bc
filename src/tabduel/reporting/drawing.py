"""The look of every chart. Charts are Vega-Lite specifications, written as plain dicts.

A figure is a set of panels that each fit a phone, so that a page can wrap them rather than
shrink them.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import vl_convert
from markupsafe import Markup

from tabduel.reporting.format import fixed

Spec = dict[str, Any]
Colours = Mapping[str, str]  # by the label that each stands for

WIDTH, SMALL_WIDTH = 380, 185  # of a panel with its axes: a phone holds one, or two small ones
GUTTER = 12
INK, MUTED, GRID, ACCENT = "#1c2430", "#5d6878", "#e8ebf0", "#2563a8"
FAMILY_COLOURS = {
    "trees": "#1b7f5c",
    "networks": "#6a4bc4",
    "foundation": "#0b7fab",
    "baseline": "#7a8494",
    "other": "#c2660a",
}
# Greens and yellows for trees; purples, blues and pinks for networks.
SHADES = {
    "trees": ("#14694a", "#5cb85c", "#c99700", "#17a5a5", "#8a6d3b", "#9db800"),
    "networks": ("#5b3bb8", "#d1499b", "#3b8beb", "#b08ae8", "#1f3a93", "#e8828a", "#8c1d5b"),
    "foundation": ("#0b7fab", "#6cc3e0"),
    "baseline": ("#7a8494", "#39414d"),
    "other": ("#e07b00", "#b3261e", "#000000"),
    "ensemble": (INK,),
}
# Nine steps of Matplotlib's viridis, from light to dark.
HEAT = "#fde725 #addc30 #5ec962 #28ae80 #21918c #2c728e #3b528b #472d7b #440154".split()  # noqa: SIM905
CONFIG: Spec = {
    "font": "Helvetica, Arial, sans-serif",
    "aria": False,  # a label on every mark would double the page's size
    "view": {"stroke": None},
    "axis": {
        "labelColor": MUTED,
        "titleColor": MUTED,
        "labelFontSize": 13,
        "titleFontSize": 13,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "titleLimit": 280,
        "gridColor": GRID,
        "domain": False,
        "ticks": False,
        "labelPadding": 6,
        "labelLimit": 140,
    },
    "legend": {
        "labelFontSize": 13,
        "labelColor": INK,
        "title": None,
        "orient": "bottom",
        "columns": 5,
        "symbolOpacity": 1,
        "symbolSize": 100,
        "symbolType": "circle",
    },
    "title": {"color": INK, "anchor": "start", "offset": 10},
}


@dataclass(frozen=True)
class Figure:
    panels: Sequence[Spec]
    legend: Colours = field(default_factory=dict)
    small: bool = False

    @cached_property
    def svgs(self) -> list[Markup]:
        """One for each panel. A page sets them out, and writes the legend itself."""
        width, font_size = (SMALL_WIDTH, 12) if self.small else (WIDTH, 14)
        size = {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}}
        title = CONFIG["title"] | {"limit": width - 10, "fontSize": font_size}
        return [
            _svg(each | size, {"legend": {"disable": True}, "title": title}) for each in self.panels
        ]

    def sheet(self) -> Markup:
        """The panels in rows above their legend, for a file of its own."""
        columns = 4 if self.small else 2
        rows = [self.svgs[start : start + columns] for start in range(0, len(self.svgs), columns)]
        if self.legend:
            unseen = layer("circle", {"color": colour("label", self.legend)}, size=0)
            labels = panel(pd.DataFrame({"label": list(self.legend)}), unseen, height=1)
            rows.append([_svg(labels | {"width": 1}, {})])
        placed, width, top = [], 0.0, 0.0
        for row in rows:
            widths, heights = zip(*map(_size, row), strict=True)
            lefts = np.cumsum([0, *np.add(widths, GUTTER)])
            placed += [
                f'<g transform="translate({left} {top})">{svg}</g>'
                for left, svg in zip(lefts, row, strict=False)
            ]
            width, top = max(width, lefts[-1]), top + max(heights) + GUTTER
        return Markup(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{top}" '
            f'viewBox="0 0 {width} {top}"><rect width="100%" height="100%" fill="white"/>'
            f"{''.join(placed)}</svg>"
        )


def _size(svg: str) -> tuple[float, float]:
    width, height = re.findall(r' (?:width|height)="([\d.]+)"', svg[: svg.index(">")])
    return float(width), float(height)


def _svg(chart: Spec, config: Spec) -> Markup:
    """Vega escapes the text in it."""
    spec = chart | {"config": CONFIG | config}
    return Markup(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))


def _data(rows: pd.DataFrame) -> Spec:
    return {"values": rows.astype(object).where(rows.notna(), None).to_dict("records")}


def panel(rows: pd.DataFrame, *layers: Spec, title: str = "", height: int = 220) -> Spec:
    titled = {"title": title} if title else {}
    return {"data": _data(rows), "layer": list(layers), "height": height, **titled}


def layer(mark: str, encoding: Spec, rows: pd.DataFrame | None = None, **style: Any) -> Spec:
    """Without `rows`, it draws its panel's."""
    own = {} if rows is None else {"data": _data(rows)}
    return {"mark": {"type": mark, **style}, "encoding": encoding, **own}


def quantity(column: str, title: str | None = None, scale: Spec | None = None, **axis: Any) -> Spec:
    scale, axis = {"zero": False} | (scale or {}), {"tickCount": 5, "labelOverlap": True} | axis
    return {"field": column, "type": "quantitative", "title": title, "scale": scale, "axis": axis}


def logarithmic(column: str, title: str | None, values: pd.Series) -> Spec:
    low = float(values.min())
    high = max(float(values.max()), 2 * low)
    steps = (1, 2, 5) if high < 300 * low else (1,)
    ticks = (step * 10.0**power for power in range(-3, 8) for step in steps)
    within = [tick for tick in ticks if low / 1.001 <= tick <= high * 1.001] or [low, high]
    scale = {"type": "log", "domain": [low / 1.1, high * 1.1], "nice": False}
    return quantity(column, title, scale, values=within, format=",.3~r", tickCount=len(within))


def category(column: str, order: Iterable[Any], title: str | None = None, **axis: Any) -> Spec:
    scale, axis = {"domain": list(order)}, {"labelAngle": 0} | axis
    return {"field": column, "type": "ordinal", "title": title, "scale": scale, "axis": axis}


def colour(column: str, colours: Colours) -> Spec:
    scale = {"domain": list(colours), "range": list(colours.values())}
    return {"field": column, "type": "nominal", "scale": scale, "title": None}


def model_colours(families: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A colour per (model, family), in its family's hues."""
    pairs = sorted({(model, each if each in SHADES else "other") for model, each in families})
    return {
        model: shades[position % len(shades)]
        for family, shades in SHADES.items()
        for position, model in enumerate(model for model, each in pairs if each == family)
    }


def colour_bands(values: pd.Series, percent: bool = False) -> tuple[pd.Series, dict[str, str]]:
    """Each value's band, and the bands' colours. They are equally wide, with round edges."""
    values = values.astype(float) * (100 if percent else 1)
    low, high = values.min(), values.max()
    least = max(high - low, 1e-6 * abs(high), 1e-12) / (len(HEAT) - 1)
    power = int(np.floor(np.log10(least)))
    step = next(each * 10.0**power for each in (1, 2, 5, 10) if each * 10.0**power >= least)
    first = np.floor(low / step)
    count = int(np.clip(np.ceil(high / step) - first, 1, len(HEAT)))
    decimals = max(0, -int(np.floor(np.log10(step) + 1e-9)))
    edges = [fixed((first + n) * step, decimals) for n in range(count + 1)]
    labels = [f"{start} to {end}{'%' * percent}" for start, end in pairwise(edges)]
    bands = (np.floor(values / step) - first).clip(0, count - 1).astype(int)
    shades = np.linspace(0, len(HEAT) - 1, count).round().astype(int)
    return bands.map(labels.__getitem__), dict(zip(labels, (HEAT[n] for n in shades), strict=True))
