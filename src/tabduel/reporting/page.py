"""Render a template as one offline HTML file."""

from typing import Any

import jinja2
import pandas as pd

import tabduel
from tabduel.reporting import format as formats
from tabduel.reporting import why_charts, why_sentences
from tabduel.reporting.drawing import inline_svg

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("tabduel.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"why": why_sentences, "why_charts": why_charts}
_templates.filters |= {
    "number": formats.number,
    "fixed": formats.fixed,
    "duration": formats.duration,
    "counted": formats.counted,
    "listed": formats.listed,
    "svg": inline_svg,
}


def render(template: str, **context: Any) -> str:
    return _templates.get_template(template).render(version=tabduel.__version__, **context)


def setbacks(fits: pd.DataFrame) -> list[dict[str, Any]]:
    """The fits that are not plainly ok, counted by model and status, with one cause each."""
    groups = fits[fits.note != ""].groupby(["model", "status"]).note
    return groups.agg(count="size", note="first").reset_index().to_dict("records")
