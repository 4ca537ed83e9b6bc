"""Test loss beside AutoGluon's, at equal time and cores, on tables that the portfolio never saw.

    python -m venv peer
    peer/bin/pip install -c constraints.txt \\
        'autogluon.tabular[lightgbm,catboost,xgboost,fastai,ray]'
    python benchmarks/autogluon/duel.py DATA FOLDER peer/bin/python

DATA holds the files of `TABLES`. A quarter of each table is kept from all three contestants, which
run one after the other. A contestant whose folder is complete is not run again.
"""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import GroupShuffleSplit

from tabduel.tables.io.reading import read_table
from tabduel.tables.options import ReadOptions

SECONDS, CORES = 120, 2
PRESETS = ("medium_quality", "best_quality")
CLASSES, NUMBERS = "classification", "regression"
TABLES = {  # file, problem, target (by default the last column), and leaks or identifiers to drop
    "titanic": ("raw/titanic.arff", CLASSES, "survived", ["boat", "body"]),
    "telco": ("raw/Telco-Customer-Churn.csv", CLASSES, "Churn", ["customerID"]),
    "bioresponse": ("suite/clf_num/Bioresponse.parquet", CLASSES, None, []),
    "gesture": ("raw/gesture-phase.csv.gz", CLASSES, None, []),
    "adult": ("raw/adult.data.gz", CLASSES, None, []),
    "miami": ("suite/reg_num/MiamiHousing2016.parquet", NUMBERS, None, []),
    "traffic": ("raw/Metro_Interstate_Traffic_Volume.csv.gz", NUMBERS, "traffic_volume", []),
    "diamonds": ("raw/diamonds.csv.gz", NUMBERS, "price", []),
}


def write_split(data, folder, file, target, dropped):
    """Clean CSV files, so that neither side gains by its reader. Copies of a row stay together."""
    frame = read_table(Path(data, file), ReadOptions()).frame.drop(columns=dropped)
    frame = frame.map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
    frame, target = frame.replace("?", None), target or frame.columns[-1]
    if "date_time" in frame:  # day first, which pandas would misread
        frame["date_time"] = pd.to_datetime(frame.date_time, dayfirst=True)
    copies = pd.util.hash_pandas_object(frame.drop(columns=target), index=False)
    splitter = GroupShuffleSplit(1, test_size=0.25, random_state=0)
    train, test = next(splitter.split(frame, groups=copies))
    folder.mkdir(parents=True, exist_ok=True)
    frame.iloc[np.random.default_rng(0).permutation(train)].to_csv(
        folder / "train.csv", index=False
    )
    frame.iloc[test].drop(columns=target).to_csv(folder / "test.csv", index=False)
    frame.iloc[test][[target]].to_csv(folder / "truth.csv", index=False)
    return target


def commands(contestant, tables, out, target, problem, peer):
    if contestant in PRESETS:
        script = Path(__file__).with_name("peer.py")
        return [[peer, script, tables, out, target, problem, contestant, SECONDS, CORES]]
    tabduel, run = [sys.executable, "-m", "tabduel"], out / "run"
    options = [f"--target={target}", f"--problem={problem}", f"--time={SECONDS}", f"--jobs={CORES}"]
    return [
        [*tabduel, "compare", tables / "train.csv", *options, "--out", run],
        [*tabduel, "predict", run, tables / "test.csv", "--out", out / "predictions.csv"],
    ]


def run_once(out, steps):
    """The seconds that the steps took, from start-up to the last prediction."""
    if not (out / "seconds").exists():
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        started = time.perf_counter()
        with (out / "log").open("w") as log:
            for step in steps:
                subprocess.run(list(map(str, step)), stdout=log, stderr=log, check=True)
        (out / "seconds").write_text(f"{time.perf_counter() - started:.0f}")
    return int((out / "seconds").read_text())


def test_loss(tables, out, target, problem):
    truth, predicted = (
        pd.read_csv(tables / "truth.csv")[target],
        pd.read_csv(out / "predictions.csv"),
    )
    if problem == NUMBERS:
        return root_mean_squared_error(truth, predicted[target])
    probabilities = predicted[[f"p_{label}" for label in sorted(truth.unique())]]
    return log_loss(truth, probabilities.div(probabilities.sum(axis=1), axis=0))


if __name__ == "__main__":
    data, folder, peer = sys.argv[1:]
    ratios = []
    for name, (file, problem, target, dropped) in TABLES.items():
        tables = Path(folder, name)
        target, losses = write_split(data, tables, file, target, dropped), {}
        for contestant in ("tabduel", *PRESETS):
            out = tables / contestant
            seconds = run_once(out, commands(contestant, tables, out, target, problem, peer))
            losses[contestant] = test_loss(tables, out, target, problem)
            print(f"{name}, {contestant}: {losses[contestant]:.5g} in {seconds} s", flush=True)
        ratios.append(losses["tabduel"] / min(map(losses.get, PRESETS)))
        print(f"{name}: ratio {ratios[-1]:.3f}", flush=True)
    print(f"geometric mean {gmean(ratios):.3f}, median {np.median(ratios):.3f}")
