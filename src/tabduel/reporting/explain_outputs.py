"""Column importance as charts and in words."""

import pandas as pd

from tabduel.analysis.importance import Importance
from tabduel.metrics import Metric
from tabduel.reporting.drawing import (
    ACCENT,
    FAMILY_COLOURS,
    INK,
    Figure,
    category,
    colour,
    colour_bands,
    layer,
    panel,
    quantity,
)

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


def importance_figure(importance: Importance, metric: Metric, families: dict[str, str]) -> Figure:
    columns = importance.ranked()[:SHOWN]
    shown = importance.table[importance.table.column.isin(columns)]
    reach = pd.concat([shown.importance, shown.low, shown.high, pd.Series([0.0])])
    scale = {"domain": [float(reach.min()), float(reach.max())]}
    title, y = f"Harm to {metric.label} when shuffled", category("column", columns)
    bars = {"x": quantity("importance", title, scale, tickCount=3), "y": y}
    intervals = {"x": quantity("low", title, scale, tickCount=3), "x2": {"field": "high"}, "y": y}
    panels = [
        panel(
            rows,
            layer("bar", bars, color=FAMILY_COLOURS.get(families.get(model, ""), ACCENT)),
            layer("rule", intervals, color=INK),
            title=model,
            height=21 * len(columns),
        )
        for model, rows in shown.groupby("model", sort=False)
    ]
    return Figure(panels)


def heat_map(importance: Importance, shares: pd.DataFrame, title: str) -> Figure:
    """`shares` has a row per step or per table row, and a column per table column."""
    heaviest = set(shares.mean().nlargest(SHOWN).index)
    columns = [name for name in importance.ranked() if name in heaviest]
    cells = [(n, name, share) for name in columns for n, share in enumerate(shares[name], start=1)]
    rows = pd.DataFrame(cells, columns=["number", "column", "share"])
    rows["band"], colours = colour_bands(rows.share, percent=True)
    encoding = {
        "x": category("number", range(1, len(shares) + 1), title, labelOverlap=True),
        "y": category("column", columns),
        "color": colour("band", colours),
    }
    cells_layer = layer("rect", encoding, stroke="white", strokeWidth=0.5)
    return Figure([panel(rows, cells_layer, height=21 * len(columns))], colours)
