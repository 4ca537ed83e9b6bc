"""The figures in docs/tabnet.md. Run with OMP_NUM_THREADS=1.

python benchmarks/tabnet.py synthetic
python benchmarks/tabnet.py mushroom|tables|pretraining|gaps --data FOLDER
python benchmarks/tabnet.py poker|mushroom-preset|pretraining-preset --data FOLDER --device cuda
PYTHONPATH=FOLDER_WITH_PYTORCH_TABNET python benchmarks/tabnet.py speed

With `--log FILE`, each finished fit is kept there and a second run skips it.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import xgboost
from scipy import io, stats
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.metrics import mean_squared_error, roc_auc_score
from sklearn.model_selection import train_test_split

from tabduel.models import TabNetClassifier, TabNetPretrainer, TabNetRegressor
from tabduel.models.networks.tabnet.presets import preset
from tabduel.tables.synthetic import SETS, synthetic

Figures = dict[str, float]
Parts = tuple[pd.DataFrame, pd.DataFrame, np.ndarray, np.ndarray]  # X, test X, y, test y


def common(seed: int) -> dict:
    return {"random_state": seed, "device": OPTIONS.device}


def _split(X: pd.DataFrame, y: np.ndarray) -> Parts:
    return tuple(train_test_split(X, y, test_size=0.2, random_state=0))


def load(name: str, folder: Path) -> Parts:
    """Adult has its own test file; the others give up a fixed random fifth."""
    if name == "adult":
        options = {"skipinitialspace": True, "na_values": "?"}
        test = pd.read_csv(folder / "adult.test.gz", **options)
        train = pd.read_csv(folder / "adult.data.gz", names=list(test), **options)
        y, test_y = (part.pop("Y").str.startswith(">").to_numpy(int) for part in (train, test))
        return train, test, y, test_y
    if name == "sarcos":
        values = io.loadmat(folder / "sarcos_inv_test.mat")["sarcos_inv_test"]
        return _split(pd.DataFrame(values[:, :21]), values[:, 21:])
    if name == "mushroom":
        X = pd.read_csv(folder / "agaricus-lepiota.data", na_values="?")
        return _split(X, X.pop("edibility").to_numpy())
    X = pd.read_csv(folder / "forest-cover-kaggle-train.csv.gz").drop(columns="Id")
    return _split(X, X.pop("Cover_Type").to_numpy())


def hand_classes(cards: np.ndarray) -> np.ndarray:
    """By the rules of poker, from rows of five suits and ranks in turn. An ace is 1."""
    suits, ranks = cards[:, ::2], np.sort(cards[:, 1::2], axis=1)
    pairs = ((ranks[:, :, None] == ranks[:, None]).sum(axis=(1, 2)) - 5) // 2  # of equal ranks
    flush, royal = np.ptp(suits, axis=1) == 0, (ranks == [1, 10, 11, 12, 13]).all(axis=1)
    straight = royal | ((pairs == 0) & (np.ptp(ranks, axis=1) == 4))
    best_first = [flush & royal, flush & straight, pairs == 6, pairs == 4, flush, straight]
    return np.select([*best_first, pairs == 3, pairs == 2, pairs == 1], range(9, 0, -1))


def dealt(hands: int) -> np.ndarray:
    deck = np.random.default_rng(0).random((hands, 52)).argsort(axis=1)[:, :5]
    return np.stack([deck // 13 + 1, deck % 13 + 1], axis=2).reshape(hands, 10)


# The preset's architecture and decay, otherwise trained as our defaults are.
REGULARISED = {
    **{key: preset("poker-hand")[key] for key in ("n_steps", "n_shared", "n_independent")},
    **{"lambda_sparse": 1e-6, "virtual_batch_size": 1024, "decay_rate": 0.95},
    **{"cat_emb_dim": 8, "max_epochs": 700, "patience": 700},
}
POKER = {
    "regularised": REGULARISED,
    "no-weight-decay": REGULARISED | {"weight_decay": 0.0},
    "one-number-a-level": REGULARISED | {"cat_emb_dim": 1},
    "preset": preset("poker-hand") | {"early_stopping": False},  # as in the paper's last fit
}


def fit_poker(name: str, seed: int, folder: Path) -> Figures:
    """Every column is a category. The test is on 200,000 fresh hands."""
    X = pd.read_csv(folder / "poker-hand-training-true.data", header=None)
    y, test = X.pop(10).to_numpy(), dealt(200_000)
    assert (hand_classes(X.to_numpy()) == y).all()
    model = TabNetClassifier(**POKER[name], **common(seed))
    started = time.monotonic()
    model.fit(X.astype("category"), y)
    return {
        "seconds": time.monotonic() - started,
        "training rows": model.score(X.astype("category"), y),
        "fresh hands": model.score(pd.DataFrame(test).astype("category"), hand_classes(test)),
    }


def fit_synthetic(name: str, seed: int, folder: Path) -> Figures:
    train, test = synthetic(name, seed=2 * seed), synthetic(name, seed=2 * seed + 1)
    model = TabNetClassifier(random_state=seed).fit(train.features, train.target)
    shares, relevant = model.explain(test.features).to_numpy(), test.relevant.to_numpy()
    # Of a row's k true features, how many are among its k largest shares, and above zero?
    rank = stats.rankdata(-shares, method="max", axis=1)
    count = relevant.sum(axis=1, keepdims=True)
    return {
        "auc": roc_auc_score(test.target, model.predict_proba(test.features)[:, 1]),
        "best possible": roc_auc_score(test.target, test.probability),
        "true share": (shares * relevant).sum(axis=1).mean(),
        "recovery": ((relevant & (rank <= count)) / count).sum(axis=1).mean(),
        "x11 share": shares[:, -1].mean(),
    }


def fit_mushroom(name: str, seed: int, folder: Path) -> Figures:
    X, test_X, y, test_y = load("mushroom", folder)
    settings = preset("mushroom") if name == "preset" else {}
    model = TabNetClassifier(**settings, **common(seed)).fit(X, y)
    importances = model.feature_importances_
    return {
        "accuracy": model.score(test_X, test_y),
        "odor share": importances["odor"],
        "odor rank": importances.rank(ascending=False)["odor"],
    }


def _xgboost(parts: Parts, classify: bool, seed: int) -> np.ndarray:
    """Test predictions. As for TabNet, a fifth of the training rows stops training early."""
    X, test_X, y, _ = parts
    kinds = {name: X[name].astype("category").dtype for name in X.select_dtypes("str")}
    labels, coded = np.unique(y, return_inverse=True)
    target, strata = (coded, coded) if classify else (y, None)
    X, stop_X, target, stop_target = train_test_split(
        X.astype(kinds), target, test_size=0.2, random_state=seed, stratify=strata
    )
    model = (xgboost.XGBClassifier if classify else xgboost.XGBRegressor)(
        n_estimators=1000,
        learning_rate=0.1,
        early_stopping_rounds=20,
        enable_categorical=True,
        n_jobs=1,
    )
    model.fit(X, target, eval_set=[(stop_X, stop_target)], verbose=False)
    predicted = model.predict(test_X.astype(kinds))
    return labels[predicted] if classify else predicted


def fit_table(name: str, seed: int, folder: Path) -> Figures:
    """Accuracy, or for Sarcos the mean squared error over its seven torques."""
    X, test_X, y, test_y = parts = load(name, folder)
    classify = y.ndim == 1
    estimator = (TabNetClassifier if classify else TabNetRegressor)(random_state=seed)
    figures = {}
    for model, predict in {
        "tabnet": lambda: estimator.fit(X, y).predict(test_X),
        "xgboost": lambda: _xgboost(parts, classify, seed),
    }.items():
        start, predicted = time.process_time(), predict()
        score = np.mean(predicted == test_y) if classify else mean_squared_error(test_y, predicted)
        figures |= {model: score, f"{model} seconds": time.process_time() - start}
    return figures


def fit_pretraining(name: str, seed: int, folder: Path) -> Figures:
    """Both arms share the labelled rows, the early-stopping rows and the head's first weights."""
    X, test_X, y, test_y = load("forest-cover", folder)
    few, _, few_y, _ = train_test_split(X, y, train_size=1000, random_state=seed, stratify=y)
    first, then = {"max_epochs": 50}, {}
    if name == "preset":  # the paper fine-tunes on batches of one virtual batch
        then = preset("forest-cover") | {"batch_size": 512, "max_epochs": 1000, "patience": 200}
        first = {key: each for key, each in then.items() if key in TabNetPretrainer().get_params()}
        first |= {"batch_size": 2048, "max_epochs": 600, "patience": 50}
    pretrainer = TabNetPretrainer(**first, **common(seed)).fit(X)
    supervised, pretrained = (
        TabNetClassifier(**then, **common(seed)).fit(few, few_y, start).score(test_X, test_y)
        for start in (None, pretrainer)
    )
    return {"supervised": supervised, "pretrained": pretrained, "gain": pretrained - supervised}


def fit_gaps(name: str, seed: int, folder: Path) -> Figures:
    """RMSE on a blanked tenth of the test cells, in standard deviations of their columns."""
    X, test_X, _, _ = load(name, folder)
    X, truth = (((part - X.mean()) / X.std()).to_numpy() for part in (X, test_X))
    blank = np.random.default_rng(seed).random(truth.shape) < 0.1
    imputers = {
        "tabnet": TabNetPretrainer(random_state=seed),
        "median": SimpleImputer(strategy="median"),
        "5 neighbours": KNNImputer(),
    }
    gappy = np.where(blank, np.nan, truth)
    return {
        label: mean_squared_error(truth[blank], imputer.fit(X).transform(gappy)[blank]) ** 0.5
        for label, imputer in imputers.items()
    }


def speed(pairs: int = 5, epochs: int = 8) -> None:
    """Whole fits on 10,240 rows of Syn2, in turn, at pytorch-tabnet's default architecture."""
    from pytorch_tabnet.tab_model import TabNetClassifier as Peer

    table = synthetic("syn2", rows=10_240)
    X, y = table.features.to_numpy(np.float32), table.target
    design = {"n_d": 8, "n_a": 8, "n_steps": 3, "n_shared": 2, "n_independent": 2}
    design |= {"gamma": 1.3, "lambda_sparse": 1e-3}
    run = {"batch_size": 1024, "virtual_batch_size": 128, "max_epochs": epochs}
    fits = (
        lambda: Peer(**design, verbose=0, device_name="cpu").fit(X, y, patience=0, **run),
        lambda: TabNetClassifier(**design, **run, early_stopping=False).fit(X, y),
    )
    seconds = np.zeros((pairs + 1, 2, 2))  # pair × library × clock; the first pair warms up
    for pair, library in product(range(pairs + 1), range(2)):
        start = np.array([time.process_time(), time.perf_counter()])
        with warnings.catch_warnings(action="ignore"):
            fits[library]()
        seconds[pair, library] = np.array([time.process_time(), time.perf_counter()]) - start
    for clock, (peer, ours) in zip(("CPU", "wall"), seconds[1:].T, strict=True):
        ratios = peer / ours
        print(
            f"{clock}: pytorch-tabnet {np.median(peer):.2f} s, tabduel {np.median(ours):.2f} s,",
            f"ratio {np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})",
        )


# Per study: one fit, its tables, and the default number of seeds.
STUDIES: dict[str, tuple[Callable[[str, int, Path], Figures], list[str], int]] = {
    "synthetic": (fit_synthetic, list(SETS), 3),
    "mushroom": (fit_mushroom, ["defaults"], 5),
    "mushroom-preset": (fit_mushroom, ["preset"], 5),
    "poker": (fit_poker, list(POKER), 1),
    "tables": (fit_table, ["adult", "forest-cover", "sarcos"], 1),
    "pretraining": (fit_pretraining, ["defaults"], 5),
    "pretraining-preset": (fit_pretraining, ["preset"], 5),
    "gaps": (fit_gaps, ["sarcos"], 1),
}


def run_study(study: str, seeds: int | None, folder: Path, log: Path | None) -> None:
    fit, tables, default_seeds = STUDIES[study]
    done = json.loads(log.read_text()) if log and log.exists() else {}
    for name in [OPTIONS.only] if OPTIONS.only else tables:
        keys = [f"{study}/{name}/{seed}" for seed in range(seeds or default_seeds)]
        for seed, key in enumerate(keys):
            if key not in done:
                done[key] = fit(name, seed, folder)
            if log:
                log.write_text(json.dumps(done, indent=1, default=float))
        figures = pd.DataFrame([done[key] for key in keys])
        margin = figures.sem() * stats.t.ppf(0.975, len(keys) - 1)
        summary = pd.DataFrame({"mean": figures.mean(), "± 95%": margin}).T.dropna()
        print(f"\n{name}, by seed\n{pd.concat([figures, summary]).round(4)}", flush=True)


def parsed() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Measure TabNet.")
    parser.add_argument("study", choices=[*STUDIES, "speed"])
    parser.add_argument("--data", type=Path, default=Path(), help="the folder of raw tables")
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--log", type=Path, help="a JSON file of finished fits, to resume from")
    parser.add_argument("--device", default="cpu", help="for the studies of presets")
    parser.add_argument("--only", help="one of the study's tables or variants")
    return parser.parse_args()


if __name__ == "__main__":
    OPTIONS = parsed()
    torch.set_num_threads(1)
    if OPTIONS.study == "speed":
        speed()
    else:
        run_study(OPTIONS.study, OPTIONS.seeds, OPTIONS.data, OPTIONS.log)
