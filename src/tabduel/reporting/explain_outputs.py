"""Column importance as charts and in words."""

from typing import Any

import altair as alt
import pandas as pd

from tabduel.analysis.importance import Importance
from tabduel.metrics import Metric
from tabduel.reporting.drawing import FAMILY_COLOURS, INK

SHOWN = 15  # columns
GOOD_AGREEMENT, MOST_MISPLACED = 0.7, 0.25


def trust_in_masks(importance: Importance) -> str | None:
    if importance.misplaced is None:
        return None
    if importance.agreement is None:
        return "There are too few distinct columns to check TabNet's masks against shuffling."
    good = importance.agreement >= GOOD_AGREEMENT and importance.misplaced <= MOST_MISPLACED
    return (
        f"TabNet's masks rank the columns with a correlation of {importance.agreement:.2f} to "
        f"shuffling, and give {importance.misplaced:.0%} of their weight to columns whose "
        "shuffling has no clear cost: "
        + ("they are a fair guide here." if good else "trust shuffling rather than the masks here.")
    )


def importance_chart(importance: Importance, metric: Metric, families: dict[str, str]) -> Any:
    columns, models = importance.ranked()[:SHOWN], list(importance.table.model.unique())
    colours = [FAMILY_COLOURS.get(families.get(model, ""), "#2563a8") for model in models]
    title = f"Cost in {metric.label}"
    base = alt.Chart().encode(y=alt.Y("column:N", sort=columns, title=None))
    bars = base.mark_bar().encode(
        x=alt.X("importance:Q", title=title).axis(tickCount=4),
        color=alt.Color("model:N", scale=alt.Scale(domain=models, range=colours), legend=None),
    )
    intervals = base.mark_rule(color=INK).encode(x=alt.X("low:Q", title=title), x2="high:Q")
    shown = importance.table[importance.table.column.isin(columns)]
    panel = alt.layer(bars, intervals, data=shown).properties(
        width=680 // len(models), height=20 * len(columns)
    )
    return panel.facet(column=alt.Column("model:N", sort=models, title=None))


def heat_map(importance: Importance, shares: pd.DataFrame, title: str) -> Any:
    """`shares` has a row per step or per table row, and a column per table column."""
    heaviest = set(shares.mean().nlargest(SHOWN).index)
    columns = [name for name in importance.ranked() if name in heaviest]
    cells = [(n, name, share) for name in columns for n, share in enumerate(shares[name], start=1)]
    return (
        alt.Chart(pd.DataFrame(cells, columns=["number", "column", "share"]))
        .mark_rect(stroke="white", aria=False)
        .encode(
            x=alt.X("number:O", title=title).axis(labelAngle=0, labelOverlap=True),
            y=alt.Y("column:N", sort=columns, title=None),
            color=alt.Color("share:Q", scale=alt.Scale(scheme="purples", zero=True)).legend(
                format="%", orient="right", tickCount=3, gradientLength=80
            ),
        )
        .properties(width=min(640, 70 * len(shares)), height=20 * len(columns))
    )
