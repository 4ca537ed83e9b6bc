"""Render a template as one offline HTML file."""

import math
import re
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

import tabduel
from tabduel.reporting import format as formats
from tabduel.reporting import glossary, why_charts, why_sentences
from tabduel.store.records import SHORTENED


def _marking_options(sentence: str) -> Markup:
    """Set command-line options as code, which also keeps each on one line."""
    escaped = str(escape(sentence))  # as Markup, it would escape the tags put into it too
    return Markup(re.sub(r"(?<= )--[a-z][a-z-]+(?: \d(?:\.?\w)*)?", r"<code>\g<0></code>", escaped))


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("tabduel.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"glossary": glossary, "why": why_sentences, "why_charts": why_charts}
_templates.filters |= {
    "number": formats.number,
    "fixed": formats.fixed,
    "percent": lambda value: f"{value:.1f}%" if math.isfinite(value) else "–",
    "duration": formats.duration,
    "counted": formats.counted,
    "listed": formats.listed,
    "options": _marking_options,
    "capitalised": glossary.capitalised,
}


def render(template: str, **context: Any) -> str:
    return _templates.get_template(template).render(version=tabduel.__version__, **context)


def setbacks(fits: pd.DataFrame) -> dict[str, Any]:
    """The fits that are not plainly ok, by model and status with one cause each.

    A timed search skips some draws and shortens some configurations as a matter of course, so
    those are only counted.
    """
    noted = fits[fits.note != ""]
    skipped = (noted.status == "skipped") & (noted.config > 0)
    shortened = (noted.status == "ok") & noted.note.str.startswith(SHORTENED)
    groups = noted[~(skipped | shortened)].groupby(["model", "status"])
    return {
        "rows": groups.note.agg(fits="size", note="first").reset_index().to_dict("records"),
        "skipped": int(skipped.sum()),
        "shortened": len(noted[shortened].drop_duplicates(["task", "model", "config"])),
    }
