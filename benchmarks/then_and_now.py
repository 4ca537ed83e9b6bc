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


def baselines(data, folder, trials):
    out = folder / f"{trials}-trials"
    run = tabduel.benchmark(data_dir=data / "suite", out=out, baselines=True, trials=trials)
    return run.result.runs


def among(runs, *models):
    """On the tasks that have them all."""
    runs = runs[runs.model.isin(models)]
    return runs[runs.groupby("task").model.transform("nunique") == len(models)]


def at_defaults(runs):
    return {
        "2022": runs[runs.model.isin(OLD)],
        "New networks, 2022's trees": runs[runs.model.isin([*OLD_TREES, "tabm", "terrace"])],
        "Today": runs[runs.model.isin(NEW)],
        "All nine models": runs,
        "Today, unseen datasets": runs[runs.model.isin(NEW) & ~runs.dataset.isin(DEVELOPED_ON)],
    }


def after_a_search(runs):
    return {
        "2022": among(runs, *OLD_TREES, "mlp"),
        "terrace, 2022's trees": among(runs, *OLD_TREES, "terrace"),
        "Today": among(runs, "lightgbm", "terrace"),
    }


def leads(duels):
    return pd.DataFrame(map(duel, duels.values()), list(duels))


def leads_panel(duels, title):
    rows = duels.set_axis([f"{name} ({count})" for name, count in duels.tasks.items()])
    at = {"y": drawing.category("duel", rows.index, labelLimit=190)}
    x = drawing.quantity("low", "Trees' lead", {"domain": [-1, 1]})
    ink = {"color": drawing.INK}
    return drawing.panel(
        rows.reset_index(names="duel"),
        drawing.layer("rule", {"x": {"datum": 0}}, color=drawing.MUTED),
        drawing.layer("rule", at | {"x": x, "x2": {"field": "high"}}, size=2, **ink),
        drawing.layer("circle", at | {"x": x | {"field": "lead"}}, size=90, opacity=1, **ink),
        title=title,
    )


def figure(runs, duels):
    models = runs.groupby(["model", "family"], as_index=False).score.mean()
    colours = {family: drawing.FAMILY_COLOURS[family] for family in ("trees", "networks")}
    bars = {
        "x": drawing.quantity("score", "Mean normalised score", {"domain": [0, 1]}),
        "y": drawing.category("model", models.sort_values("score").model[::-1]),
        "color": drawing.colour("family", colours),
    }
    scores = drawing.panel(models, drawing.layer("bar", bars), title="Each model at its defaults")
    panels = [leads_panel(each, title) for title, each in duels.items()]
    return drawing.Figure([*panels, scores], colours)


if __name__ == "__main__":
    data, folder = map(Path, sys.argv[1:])
    defaults, searched = baselines(data, folder, 1), baselines(data, folder, 10)
    duels = {
        "At their defaults (tasks)": leads(at_defaults(defaults)),
        "After 10 trials a model (tasks)": leads(after_a_search(searched)),
    }
    before = {"Before those trials": leads(after_a_search(searched[searched.config == 0]))}
    print(pd.concat(duels | before).round(2).to_string())
    write_figures(folder / "figures", {"then-and-now": figure(defaults, duels)})
