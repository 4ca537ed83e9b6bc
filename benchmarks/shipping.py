"""The exported model's size, loss and speed, beside XGBoost, AutoGluon and an earlier tabduel.

    python benchmarks/shipping.py DATA FOLDER EARLIER_PYTHON PEER_PYTHON fit
    python benchmarks/shipping.py DATA FOLDER EARLIER_PYTHON PEER_PYTHON measure

DATA holds the files of `TABLES`. EARLIER_PYTHON has tabduel 0.3.0, and PEER_PYTHON has AutoGluon:
see autogluon/duel.py. Each learns from three quarters of a table. `measure` wants an idle machine.
"""

import json
import shutil
import subprocess
import sys
import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import KFold, train_test_split

import tabduel

TABLES = {  # file, and columns that name a row; the target is last
    "telco": ("raw/Telco-Customer-Churn.csv", ["customerID"]),
    "churn": ("raw/Churn_Modelling.csv", ["RowNumber", "CustomerId"]),
    "heloc": ("suite/clf_num/heloc.parquet", []),
    "abalone": ("suite/reg_cat/abalone.parquet", []),
}
REGRESSION, BATCH = {"abalone"}, 100_000
PEER = Path(__file__).parent / "autogluon"


def call(*command):
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


def fit(data, folder, name, earlier, peer):
    file, dropped = TABLES[name]
    table = (pd.read_parquet if file.endswith("parquet") else pd.read_csv)(data / file)
    table = table.drop(columns=dropped).replace(" ", None)
    train, test = train_test_split(table, test_size=0.25, random_state=0)
    target, problem = table.columns[-1], "regression" if name in REGRESSION else "classification"
    folder.mkdir(parents=True, exist_ok=True)
    train.to_csv(folder / "train.csv", index=False)
    test.to_csv(folder / "test.csv", index=False)
    options = [f"--target={target}", f"--problem={problem}", "--trials=2", "--jobs=1"]
    for python, run in ((sys.executable, "run"), (earlier, "earlier")):
        call(
            python,
            "-m",
            "tabduel",
            "compare",
            folder / "train.csv",
            *options,
            "--out",
            folder / run,
        )
    if not (folder / "peer" / "predictions.csv").exists():
        call(
            peer,
            PEER / "peer.py",
            folder,
            folder / "peer",
            target,
            problem,
            "medium_quality",
            120,
            1,
        )


def row_seconds(predictors, rows):
    """The median for one warm row, with the predictors taking turns."""
    timings = [
        [
            timeit.timeit(lambda p=p, row=row: p(row), number=1)
            for p, row in zip(predictors, each, strict=True)
        ]
        for each in zip(*rows, strict=True)
    ]
    return np.median(timings[10:], axis=0)


def command_seconds(*command):
    return min(timeit.repeat(lambda: call(*command), number=1, repeat=3))


def snippet_ratios(run, X, y, loss):
    """Each snippet's loss in five-fold cross-validation, over its model's in the leaderboard."""
    tuned, ratios = run.leaderboard.set_index("model").tuned, {}
    for name, booster in json.loads((run.path / "summary.json").read_text())["boosters"].items():
        losses = []
        for learn, held in KFold(5, shuffle=True, random_state=0).split(X):
            scope = {"X": X.iloc[learn], "y": y.iloc[learn]}
            exec(booster["code"], scope)
            new = {"X": X.iloc[held], "y": y.iloc[held]}
            exec(booster["code"].partition("model = ")[0], new)  # its lines that prepare the rows
            losses.append(loss(y.iloc[held], scope["model"], new["X"]))
        ratios[name] = round(np.mean(losses) / tuned[name], 3)
    return ratios


def measure(folder, name, earlier, peer):
    train, test = (pd.read_csv(folder / f"{part}.csv") for part in ("train", "test"))
    method = "predict" if name in REGRESSION else "predict_proba"
    rows, truth = test.iloc[:, :-1], test.iloc[:, -1]

    def loss(y, model, X):
        metric = root_mean_squared_error if name in REGRESSION else log_loss
        return metric(y, getattr(model, method)(X))

    copy = tabduel.load(shutil.copytree(folder / "run", folder / "copy"))
    whole, compact = folder / "whole.tabduel", folder / "compact.tabduel"
    sizes = [copy.export(path, compact=path == compact, quiet=True) for path in (whole, compact)]
    expected = copy.predict(rows, quiet=True).iloc[:, -1]
    shutil.rmtree(copy.path)
    predict = ["-m", "tabduel", "predict"]
    output = [folder / "test.csv", "--out", folder / "predictions.csv"]
    call(sys.executable, *predict, whole, *output)
    difference = np.abs(pd.read_csv(folder / "predictions.csv").iloc[:, -1] - expected).max()

    models = [tabduel.load_model(path) for path in (whole, compact)]
    words = dict.fromkeys(rows.select_dtypes(exclude="number"), "category")
    typed, y = pd.concat([train, test]).iloc[:, :-1].astype(words), train.iloc[:, -1]
    y = y if name in REGRESSION else y.rank(method="dense").astype(int) - 1
    booster = xgboost.XGBRegressor if name in REGRESSION else xgboost.XGBClassifier
    booster = booster(enable_categorical=True).fit(typed[: len(train)], y)
    singles = [[each.iloc[[n]] for n in range(210)] for each in (rows, rows, typed[len(train) :])]
    one = row_seconds([getattr(each, method) for each in (*models, booster)], singles)

    batch, batches = rows.sample(BATCH, replace=True, random_state=0), []
    for model in models:
        started = time.perf_counter()
        getattr(model, method)(batch)
        batches.append(time.perf_counter() - started)
    batches.append(float(call(peer, PEER / "batch.py", folder, BATCH)))
    now = command_seconds(sys.executable, *predict, compact, *output)
    before = command_seconds(earlier, *predict, folder / "earlier", *output)
    return {
        "largest difference from the run": difference,
        "fits: whole, compact": [each.fits for each in sizes],
        "MB: whole, compact": [round(each.size / 1e6, 2) for each in sizes],
        "compact members": sizes[1].weights,
        "compact loss over whole": round(
            loss(truth, models[1], rows) / loss(truth, models[0], rows), 4
        ),
        "ms a row: whole, compact, XGBoost": (1000 * one).round(2).tolist(),
        "s a batch: whole, compact, AutoGluon": np.round(batches, 2).tolist(),
        "s a command: compact, earlier": [round(now, 2), round(before, 2)],
        "snippets over leaderboard": snippet_ratios(
            tabduel.load(folder / "run"), typed[: len(train)], y, loss
        ),
    }


if __name__ == "__main__":
    data, top, earlier, peer, step, *names = sys.argv[1:]
    for name in names or TABLES:
        if step == "fit":
            fit(Path(data), Path(top, name), name, earlier, peer)
        else:
            for figure, value in measure(Path(top, name), name, earlier, peer).items():
                print(f"{name}: {figure}: {value}", flush=True)
