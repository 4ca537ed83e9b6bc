"""Did trees lead in 2022, and do they still? From the shipped baselines; nothing is fitted.

python benchmarks/then_and_now.py DATA FOLDER
"""

import sys
from pathlib import Path

import pandas as pd
from development import SUITE

import tabduel
from tabduel.analysis.benchmark.verdict import verdict_over_tasks
from tabduel.papers import dataset_of
from tabduel.reporting import drawing
from tabduel.reporting.exports import write_figures

OLD_TREES = ["random-forest", "xgboost", "hist-gradient-boosting"]
OLD, NEW = [*OLD_TREES, "mlp", "resnet"], ["lightgbm", "catboost", "tabm", "terrace"]
DEVELOPED_ON = {*map(dataset_of, SUITE), "california"}  # which is `houses` with two classes


def duel(runs):
    verdict = verdict_over_tasks(runs)
    champions = runs.loc[runs.groupby(["task", "family"]).validation_loss.idxmin()]
    scores = champions.pivot(index="task", columns="family", values="test")
    points = 100 * (scores.trees - scores.networks)
    low, high = verdict.interval
    figures = {"tasks": len(points), "won": (points > 0).sum(), "median points": points.median()}
    return {"lead": verdict.difference, "low": low, "high": high, **figures}


def searched(data, folder):
    """LightGBM against terrace, before and after a search, on the tasks that have one split."""
    runs = tabduel.benchmark(
        data_dir=data / "suite", out=folder, baselines=True, trials=10
    ).result.runs
    runs = runs[runs.model.isin(["lightgbm", "terrace"]) & (runs.folds == 1)]
    return pd.DataFrame({"defaults": duel(runs[runs.config == 0]), "10 trials": duel(runs)}).T


def figure(runs, duels):
    models = runs.groupby(["model", "family"], as_index=False).score.mean()
    colours = {family: drawing.FAMILY_COLOURS[family] for family in ("trees", "networks")}
    bars = {
        "x": drawing.quantity("score", "Mean normalised score", {"domain": [0, 1]}),
        "y": drawing.category("model", models.sort_values("score").model[::-1]),
        "color": drawing.colour("family", colours),
    }
    at = {"y": drawing.category("duel", duels.index, labelLimit=170)}
    x, ink = drawing.quantity("low", "Trees' lead"), {"color": drawing.INK}
    leads = drawing.panel(
        duels.reset_index(names="duel"),
        drawing.layer("rule", {"x": {"datum": 0}}, color=drawing.MUTED),
        drawing.layer("rule", at | {"x": x, "x2": {"field": "high"}}, size=2, **ink),
        drawing.layer("circle", at | {"x": x | {"field": "lead"}}, size=90, opacity=1, **ink),
        title="The best trees against the best networks",
    )
    scores = drawing.panel(models, drawing.layer("bar", bars), title="Each model at its defaults")
    return drawing.Figure([scores, leads], colours)


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    run = tabduel.benchmark(data_dir=data / "suite", out=folder, baselines=True, trials=1)
    runs = run.result.runs
    duels = {
        "2022": runs[runs.model.isin(OLD)],
        "New networks, 2022's trees": runs[runs.model.isin([*OLD_TREES, "tabm", "terrace"])],
        "Today": runs[runs.model.isin(NEW)],
        "Today, unseen datasets": runs[runs.model.isin(NEW) & ~runs.dataset.isin(DEVELOPED_ON)],
    }
    duels = pd.DataFrame(map(duel, duels.values()), list(duels))
    print(duels.round(2).to_string(), runs.groupby("model").score.mean().round(2), sep="\n")
    print(searched(data, folder / "searched").round(2).to_string())
    write_figures(folder / "figures", {"then-and-now": figure(runs, duels)})
