"""The files beside the page: the summary, tables and figures."""

import io
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow
import vl_convert
from pyarrow import csv as arrow_csv

from tabduel.analysis.comparison import ALL, Comparison
from tabduel.analysis.decision import Decision
from tabduel.files import write_whole
from tabduel.reporting import quality, sentences, why_sentences
from tabduel.reporting.caveats import caveats
from tabduel.reporting.drawing import Figure
from tabduel.store.state import Weights
from tabduel.tables.io.writing import without_formulas


class Snippet(NamedTuple):
    """A booster's best configuration, in its own library's terms."""

    params: dict[str, Any]
    code: str


def _named(weights: Weights) -> dict[str, float]:
    return {str(member): weight for member, weight in weights.items()}


def _decision_summary(decision: Decision) -> dict[str, Any]:
    summary: dict[str, Any] = asdict(decision) | {
        "costs": decision.costs and decision.costs._asdict()
    }
    if cost := decision.cost_per_row:
        for name, gap in {"saving": cost.saving, "trees_lead": cost.trees_lead}.items():
            figures = gap and {"difference": gap.difference, "interval": gap.interval}
            summary["cost_per_row"][name] = figures
    return summary


def comparison_summary(result: Comparison, snippets: Mapping[str, Snippet]) -> dict[str, Any]:
    table = result.task.table
    return {
        "metric": result.metric.name,
        "verdict": asdict(result.verdict)
        | {"text": f"{sentences.headline(result)}. {sentences.evidence(result)}"},
        "other_families": {name: asdict(each) for name, each in result.other_families.items()},
        "caveats": caveats(result),
        "findings": [asdict(finding) for finding in table.findings],
        "recommendation": asdict(result.recommendation)
        | {"text": sentences.recommendation(result)},
        "score": result.ensembles[ALL].score,
        "constant": result.constant[result.metric.name],
        "threshold": result.decision and result.decision.threshold,
        "decision": result.decision and _decision_summary(result.decision),
        "coverage": result.coverage and asdict(result.coverage),
        "display_names": result.display_names,
        "beside_headline": [
            asdict(each) | {"text": quality.expect_worse(each)}
            for each in quality.beside_headline(result)
        ],
        "leaderboard": [asdict(entry) for entry in result.leaderboard],
        "ensembles": [
            {"name": name, "score": ensemble.score, "weights": _named(ensemble.weights)}
            for name, ensemble in result.ensembles.items()
        ]
        + [{"name": b.name, "score": b.score, "weights": b.weights} for b in result.blends],
        "predict_weights": _named(result.recipe.weights()),
        "refitted": list(map(str, result.refitted)),
        "boosters": {name: each._asdict() for name, each in snippets.items()},
        "budget": asdict(result.budget),
        "pretraining": (gap := result.pretraining)
        and {"gain": gap.difference, "interval": gap.interval},
        "table": {
            "name": result.task.name,
            "rows": len(table.target),
            "sample": result.sample,
            "target": table.schema.target,
            "weight": result.weight,
            "classes": table.schema.classes,
            "positive_class": table.schema.classes[1] if len(table.schema.classes) == 2 else None,
            "columns": {column.name: column.role for column in table.schema.columns},
            "split": sentences.split_in_words(result.task.split),
        },
        **why_sentences.summary(result.why, result.metric, result.verdict.outcome),
    }


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    text = json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False)
    write_whole(folder / "summary.json", f"{text}\n".encode())


def write_csv(path: Path, table: pd.DataFrame) -> None:
    buffer = io.BytesIO()  # Arrow writes the benchmark's 400,000 fits much faster than pandas
    arrow_csv.write_csv(
        pyarrow.Table.from_pandas(without_formulas(table), preserve_index=False), buffer
    )
    write_whole(path, buffer.getvalue())


def write_figures(folder: Path, figures: Mapping[str, Figure]) -> None:
    """Each as SVG, PNG and PDF."""
    for name, figure in figures.items():
        svg = figure.sheet()
        write_whole(folder / f"{name}.svg", svg.encode())
        write_whole(folder / f"{name}.png", vl_convert.svg_to_png(svg, scale=2))
        write_whole(folder / f"{name}.pdf", vl_convert.svg_to_pdf(svg))
