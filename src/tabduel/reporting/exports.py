"""The files that programs read: `summary.json` and `trials.csv`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from tabduel.analysis.comparison import Comparison
from tabduel.analysis.ensemble import Weights
from tabduel.reporting import sentences
from tabduel.store.folder import write_whole


def _named(weights: Weights) -> dict[str, float]:
    return {str(member): weight for member, weight in weights.items()}


def comparison_summary(result: Comparison) -> dict[str, Any]:
    table = result.task.table
    return {
        "metric": result.metric.name,
        "verdict": asdict(result.verdict)
        | {"text": f"{sentences.headline(result)}. {sentences.evidence(result)}"},
        "caveats": sentences.caveats(result),
        "findings": [asdict(finding) for finding in table.findings],
        "recommendation": asdict(result.recommendation)
        | {"text": sentences.recommendation(result)},
        "leaderboard": [asdict(entry) for entry in result.leaderboard],
        "ensembles": [
            {"name": name, "score": ensemble.score, "weights": _named(ensemble.weights)}
            for name, ensemble in result.ensembles.items()
        ],
        "predict_weights": _named(result.recipe.weights),
        "budget": result.budget,
        "table": {
            "name": result.task.name,
            "rows": len(table.target),
            "sample": result.sample,
            "target": table.schema.target,
            "classes": table.schema.classes,
            "positive_class": table.schema.classes[1] if len(table.schema.classes) == 2 else None,
            "columns": {column.name: column.role for column in table.schema.columns},
            "split": result.task.split.description,
        },
    }


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    text = json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False)
    write_whole(folder / "summary.json", f"{text}\n".encode())


def write_trials(folder: Path, fits: pd.DataFrame) -> None:
    write_whole(folder / "trials.csv", fits.to_csv(index=False).encode())
