"""The page of a comparison."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tabduel.analysis.comparison import ALL, Comparison
from tabduel.metrics import metrics_for
from tabduel.reporting import compare_charts, explain_outputs, quality, sentences
from tabduel.reporting.caveats import caveats
from tabduel.reporting.exports import Snippet
from tabduel.reporting.format import to_type
from tabduel.reporting.names import for_display
from tabduel.reporting.page import render, setbacks


def comparison_context(result: Comparison) -> dict[str, Any]:
    """What the templates that the page shares with a notebook need."""
    result, table = for_display(result), result.task.table
    to_check = [each for each in table.findings if each.undermines or each.consequence]
    return {
        "result": result,
        "table": table,
        "metric": result.metric,
        "score": result.ensembles[ALL].score,
        "say": sentences,
        "quality": quality,
        "charts": compare_charts,
        "explain": explain_outputs,
        "caveats": caveats(result),
        "to_check": sorted(to_check, key=lambda each: not each.undermines),
        "families": {entry.model: entry.family for entry in result.leaderboard},
        "other_metrics": [
            each for each in metrics_for(bool(table.schema.classes)) if each is not result.metric
        ],
    }


def compare_page(result: Comparison, snippets: Mapping[str, Snippet], folder: Path) -> str:
    table, advice = result.task.table, result.recommendation
    shares: dict[str, float] = defaultdict(float)
    for member, weight in result.recipe.weights().items():
        shares[result.display_names[member.model]] += weight
    classes = table.schema.classes
    counts = np.bincount(table.target, minlength=len(classes)).tolist() if classes else []
    return render(
        "compare.html",
        **comparison_context(result),
        smaller=[each for each in (advice.best, advice.family) if each in result.recipe.blends],
        split=result.task.split,
        shares=sorted(shares.items(), key=lambda share: -share[1]),
        class_counts=list(zip(classes, counts, strict=True)),
        setbacks=setbacks(for_display(result).fits),
        snippets=snippets,
        folder=to_type(folder),
    )
