"""Is the duel fair, its interval narrow and honest, and its winner the same at any budget?

    python benchmarks/verdict.py DATA FOLDER duels SECONDS [SEED [TABLE…]]
    python benchmarks/verdict.py DATA FOLDER coverage
    python benchmarks/verdict.py DATA FOLDER show [EARLIER]

DATA holds the files named below. Runs that are complete are not repeated. EARLIER is a folder of
another version's 120 s runs, by the table's name, whose intervals `show` sets beside ours. `show`
also reads a FOLDER of `autogluon/duel.py`, whose runs then serve both.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

TABLES = {  # file, target and further options
    "titanic": ("raw/titanic.arff", "survived", "--drop=boat,body"),
    "phoneme": ("raw/phoneme.csv", "last"),
    "telco": ("raw/Telco-Customer-Churn.csv", "Churn"),
    "gesture": ("raw/gesture-phase.csv.gz", "last"),
    "churn": ("raw/Churn_Modelling.csv", "Exited"),
    "mammography": ("raw/mammography.csv", "last"),
    "forest": ("raw/forest-cover-kaggle-train.csv.gz", "Cover_Type"),
    "magic": ("raw/MagicTelescope.csv.gz", "BinaryClass"),
    "adult": ("raw/adult.data.gz", "last"),
    "bank": ("raw/bank-full.csv.gz", "y"),
    "diamonds": ("raw/diamonds.csv.gz", "price"),
    "taxi": ("suite/reg_num/nyc-taxi-green-dec-2016.parquet", "last"),
}
SAMPLED = [  # big tables, each cut into disjoint samples
    "clf_cat/road-safety",
    "clf_num/Diabetes130US",
    "reg_cat/diamonds",
    "reg_num/medical_charges",
]
SAMPLES, SAMPLE_ROWS = 25, 600


def duels(data, folder, seconds, seed=0, *names):
    for name in names or TABLES:
        (file, target, *options), run = TABLES[name], folder / f"{seconds}s-seed{seed}" / name
        if not (run / "summary.json").exists():
            options += [f"--target={target}", f"--time={seconds}", f"--seed={seed}", f"--out={run}"]
            command = [sys.executable, "-m", "tabduel", "compare", data / file, *options]
            subprocess.run(command, capture_output=True, check=True)


def coverage(data, folder):
    """LightGBM and XGBoost against a ResNet, on ten folds of each sample."""
    from tabduel import TabduelClassifier, TabduelRegressor

    folder.mkdir(exist_ok=True)
    for name in SAMPLED:
        table = pd.read_parquet(data / "suite" / f"{name}.parquet").sample(frac=1, random_state=0)
        estimator = TabduelClassifier if name.startswith("clf") else TabduelRegressor
        for seed in range(SAMPLES):
            path = folder / f"sample-{name.replace('/', '-')}-{seed}.json"
            if not path.exists():
                rows = table.iloc[seed * SAMPLE_ROWS : (seed + 1) * SAMPLE_ROWS]
                model = estimator(models="lightgbm,xgboost,resnet", trials=1, jobs=1, seed=seed)
                verdict = model.fit(rows.iloc[:, :-1], rows.iloc[:, -1]).run_.verdict
                path.write_text(json.dumps([name, verdict.difference, *verdict.interval]))


def described(path, budget, table):
    summary = json.loads(path.read_text())
    verdict = summary["verdict"]
    seconds, scores = (
        [side[figure] for side in verdict["sides"].values()] for figure in ("seconds", "score")
    )
    return {
        "budget": budget,
        "table": table,
        "rows": summary["table"]["rows"],
        "outcome": verdict["outcome"],
        "fair": verdict.get("fair"),
        "truncated": any(side["truncated"] for side in verdict["sides"].values()),
        "compute": min(seconds) / max(seconds),
        "lead": verdict["interval"] and verdict["difference"] / min(scores),
        "half width": verdict["interval"] and np.ptp(verdict["interval"]) / 2 / min(scores),
    }


def show(folder, earlier=None):
    own = [described(p, *p.parts[-3:-1]) for p in sorted(folder.glob("*s-seed*/*/summary.json"))]
    shared = [described(p, p.parts[-3], p.parts[-4]) for p in folder.glob("*/*/run/summary.json")]
    runs = pd.DataFrame(own + shared)
    if len(runs):
        print(runs.sort_values(["budget", "rows"]).round(4).to_string(index=False))
        outcomes = runs.pivot(index="table", columns="budget", values="outcome")
        opposite = (outcomes == "trees").any(axis=1) & (outcomes == "networks").any(axis=1)
        print(outcomes, f"opposite winners: {list(outcomes.index[opposite])}", sep="\n")
    if earlier:
        before = pd.DataFrame(
            described(p, *p.parts[-3:-1]) for p in Path(earlier).glob("*/summary.json")
        )
        now = runs.query("budget == '120s-seed0' and rows < 12_000")
        ratios = now.set_index("table")["half width"] / before.set_index("table")["half width"]
        print(ratios.dropna().round(2), f"geometric mean {np.exp(np.log(ratios).mean()):.3f}")
    samples = [json.loads(path.read_text()) for path in folder.glob("sample-*.json")]
    if samples:
        samples = pd.DataFrame(samples, columns=["table", "gap", "low", "high"])
        mean = samples.groupby("table").gap.transform("mean")
        covered = mean.between(samples.low, samples.high)
        print(covered.groupby(samples.table).agg(["sum", "size"]))
        print(f"{covered.sum()} of {len(covered)} intervals cover their table's mean gap")


if __name__ == "__main__":
    data, folder, step, *arguments = sys.argv[1:]
    if step == "show":
        show(Path(folder), *arguments)
    else:
        {"duels": duels, "coverage": coverage}[step](Path(data), Path(folder), *arguments)
