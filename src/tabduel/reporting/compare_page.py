"""The page of a comparison."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from tabduel.analysis.comparison import Comparison
from tabduel.metrics import metrics_for
from tabduel.reporting import compare_charts, explain_outputs, sentences
from tabduel.reporting.caveats import caveats
from tabduel.reporting.exports import Snippet
from tabduel.reporting.format import to_type
from tabduel.reporting.page import render, setbacks


def compare_page(result: Comparison, snippets: Mapping[str, Snippet], folder: Path) -> str:
    table = result.task.table
    shares: dict[str, float] = defaultdict(float)
    for member, weight in result.recipe.weights().items():
        shares[member.model] += weight
    classes = table.schema.classes
    counts = np.bincount(table.target, minlength=len(classes)).tolist() if classes else []
    return render(
        "compare.html",
        result=result,
        table=table,
        split=result.task.split,
        say=sentences,
        caveats=caveats(result),
        charts=compare_charts,
        explain=explain_outputs,
        families={entry.model: entry.family for entry in result.leaderboard},
        other_metrics=[m for m in metrics_for(bool(classes)) if m is not result.metric],
        shares=sorted(shares.items(), key=lambda share: -share[1]),
        class_counts=list(zip(classes, counts, strict=True)),
        setbacks=setbacks(result.fits),
        snippets=snippets,
        folder=to_type(folder),
    )
