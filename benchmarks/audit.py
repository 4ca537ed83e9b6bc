"""What the audit finds in real tables, untouched and with traps planted in them.

    python benchmarks/audit.py untouched DATA [--half development|held-out] [--only NAME ...]
    python benchmarks/audit.py planted DATA [--half development|held-out] [--only TRAP ...]
    python benchmarks/audit.py speed FOLDER

DATA holds the benchmark suite as suite/<suite>/<dataset>.parquet, and the files of RAW in raw/.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from reading import write_table
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from tabduel.metrics import choose_metric
from tabduel.papers.grinsztajn.catalogue import LEAKS
from tabduel.study.audit.findings import with_experiments
from tabduel.tables.loading import load_table
from tabduel.tables.options import Source, TableOptions
from tabduel.tables.prepare import audited, prepare_task, split_task
from tabduel.tables.splits.folds import Splitter
from tabduel.tables.table import Finding

RAW = {
    "bank-full.csv.gz": "y",
    "MagicTelescope.csv.gz": "BinaryClass",
    "diamonds.csv.gz": "price",
    "default-of-credit-card-clients.csv.gz": "last",
    "agaricus-lepiota.data": "first",
    "adult.data.gz": "last",
    "poker-hand-training-true.data": "last",
    "forest-cover-kaggle-train.csv.gz": "Cover_Type",
    "gesture-phase.csv.gz": "last",
    "Churn_Modelling.csv": "Exited",
    "Telco-Customer-Churn.csv": "Churn",
    "titanic.arff": "survived",
    "Metro_Interstate_Traffic_Volume.csv.gz": "traffic_volume",
    "mammography.csv": "last",
    "horse-colic.csv": "column_24",
    "phoneme.csv": "last",
}
PLANTED_IN = {
    "development": [
        "reg_num/Ailerons",
        "reg_cat/diamonds",
        "reg_num/elevators",
        "clf_num/heloc",
        "clf_num/pol",
    ],
    "held-out": [
        *("reg_cat/Bike_Sharing_Demand", "reg_cat/particulate-matter-ukair-2017"),
        *("reg_num/MiamiHousing2016", "reg_num/cpu_act", "reg_num/house_16H", "reg_num/houses"),
        *("reg_num/sulfur", "reg_num/wine_quality", "clf_num/MagicTelescope"),
        *("clf_num/bank-marketing", "clf_cat/default-of-credit-card-clients"),
    ],
}
ROWS, FRESH = 3000, 1000  # the fresh rows follow the table's own


def findings_of(source: Source, target: str, problem: str | None) -> tuple[Finding, ...]:
    options = TableOptions(problem=problem)
    task = prepare_task(source, target, options, seed=0, max_rows=lambda _: None)
    metric = choose_metric(None, bool(task.table.schema.classes))
    return with_experiments(task, options, metric, None).table.findings


def problem_of(suite: str) -> str:
    return "classification" if suite.startswith("clf") else "regression"


def tables(data: Path, half: str | None) -> Iterator[tuple[Path, str, str | None]]:
    """Every other dataset, by name, is for development, and so is the raw bank file."""
    files = sorted(data.glob("suite/*/*.parquet"))
    development = {*sorted({file.stem for file in files})[::2], "bank-full"}
    listed = [(file, "last", problem_of(file.parent.name)) for file in files]
    listed += [(data / "raw" / name, target, None) for name, target in RAW.items()]
    for each in listed:
        if half in (
            None,
            "development" if each[0].name.split(".")[0] in development else "held-out",
        ):
            yield each


def untouched(data: Path, half: str | None, only: list[str]) -> None:
    counts: dict[str, list[str]] = defaultdict(list)
    for file, target, problem in tables(data, half):
        if only and file.name.split(".")[0] not in only:
            continue
        name, start = f"{file.parent.name}/{file.name.split('.')[0]}", time.process_time()
        findings = findings_of(file, target, problem)
        known = " (a known leak)" if file.stem in LEAKS else ""
        print(f"{name}{known}: {time.process_time() - start:.1f} s of CPU", flush=True)
        counts["tables"].append(name)
        for each in findings:
            if each.undermines or each.consequence or each.kind == "duplicates":
                counts[each.kind + "!" * each.undermines].append(name)
                print(f"  {'!' if each.undermines else ' '} {each.kind}: {each.message}")
    for kind, names in sorted(counts.items()):
        print(f"{kind}: {len(names)} in {len(set(names))} tables")


# A trap changes a frame of ROWS + FRESH rows. It returns the frame, and the columns and rows that
# the audit's second score leaves out.
Planted = tuple[pd.DataFrame, list[str], pd.Series | None]
Trap = Callable[[pd.DataFrame, np.random.Generator], Planted]


def shifted(frame: pd.DataFrame, amount: np.ndarray, flipped: np.ndarray) -> pd.DataFrame:
    """A quantity moves by `amount` standard deviations, and a class is `flipped`."""
    y = frame["y"]
    return frame.assign(y=y ^ flipped if y.dtype == bool else y + amount * y.std())


def entity(frame: pd.DataFrame, rng: np.random.Generator, prefix: str = "") -> Planted:
    """150 entities of 20 rows, each with its own level or leaning. The fresh rows have others."""
    which = np.concatenate([rng.integers(150, size=ROWS), rng.integers(150, 450, size=FRESH)])
    codes = pd.Series(rng.choice(90_000, 450, replace=False)[which])
    effect = rng.normal(size=450)[which]
    pulled = (rng.random(len(frame)) < 0.6 * np.abs(effect)) & (frame["y"] != (effect > 0))
    frame = shifted(frame, 0.8 * effect, pulled)
    return frame.assign(trap=(prefix + codes.astype(str)) if prefix else codes), [], None


def drift(frame: pd.DataFrame, rng: np.random.Generator) -> Planted:
    """From seven tenths of the table on, the target behaves otherwise, ever more so."""
    late = np.sqrt(np.clip(np.arange(len(frame)) / ROWS - 0.7, 0, 0.3) / 0.3)
    return shifted(frame, 1.2 * late, rng.random(len(frame)) < 0.4 * late), [], None


def dated_drift(frame: pd.DataFrame, rng: np.random.Generator) -> Planted:
    """The target keeps moving with a date, and the table's rows are shuffled."""
    days = np.concatenate([rng.random(ROWS), 1 + 0.2 * rng.random(FRESH)])
    wave = np.sin(2 * np.pi * days / 0.4) > 0
    frame = shifted(frame, 6 * days, wave & (rng.random(len(frame)) < 0.6))
    return frame.assign(trap=pd.Timestamp("2020") + pd.to_timedelta(1000 * days, "D")), [], None


def near_duplicates(frame: pd.DataFrame, rng: np.random.Generator) -> Planted:
    """A third of the cases thrice, with noise of 1% of each finely measured column's spread."""
    copies = frame.iloc[rng.permutation(ROWS) % (ROWS // 3)].copy()
    for name, column in frame.drop(columns="y").select_dtypes("number").items():
        if column.nunique() > 20:
            copies[name] = copies[name] + 0.01 * column.std() * rng.normal(size=ROWS)
    return pd.concat([copies, frame[ROWS:]], ignore_index=True), [], None


def leak_with_blanks(frame: pd.DataFrame, rng: np.random.Generator) -> Planted:
    leak = (1.2 * frame["y"]).mask(rng.random(len(frame)) < 0.3)
    return frame.assign(trap=leak), ["trap"], None


def leak_in_a_pair(frame: pd.DataFrame, rng: np.random.Generator) -> Planted:
    start = 10 * frame["y"].std() * rng.normal(size=len(frame))
    return frame.assign(trap=start, end=start + frame["y"]), ["trap", "end"], None


def dominant(frame: pd.DataFrame, rng: np.random.Generator) -> Planted:
    """A new column moves a quantity by twice its spread, or flips a third of the classes."""
    cause = rng.normal(size=len(frame))
    return shifted(frame, 2 * cause, cause > 0.43).assign(trap=cause), ["trap"], None


def sentinel_target(frame: pd.DataFrame, rng: np.random.Generator) -> Planted:
    coded = pd.Series(rng.random(len(frame)) < 0.03)
    return frame.assign(y=frame["y"].mask(coded, -9999)), [], coded


def outlier_target(frame: pd.DataFrame, rng: np.random.Generator) -> Planted:
    """Two values with the decimal point three places off."""
    slips = pd.Series(frame.index.isin(rng.choice(np.flatnonzero(frame["y"][:ROWS]), 2)))
    return frame.assign(y=frame["y"].mask(slips, 1000 * frame["y"])), [], slips


def in_a_column(frame: pd.DataFrame, cells: np.ndarray, value: float) -> Planted:
    numbers = frame.drop(columns="y").select_dtypes("number")
    name = numbers.nunique().idxmax()
    far = value * 10 ** max(0, np.ceil(np.log10(numbers[name].abs().max())) - 3)
    column = numbers[name].astype(float).mask(cells, np.sign(far) * (abs(far) - 1))
    return frame.drop(columns=name).assign(trap=column), [], None


TRAPS: dict[str, tuple[Trap, str]] = {  # each with the kind of finding that names it
    "entity-number": (entity, "group"),
    "entity-text": (lambda frame, rng: entity(frame, rng, "K"), "group"),
    "drift-in-file": (drift, "drift"),
    "drift-by-date": (dated_drift, "drift"),
    "near-duplicates": (near_duplicates, "near-duplicates"),
    "leak-with-blanks": (leak_with_blanks, "leak"),
    "leak-in-a-pair": (leak_in_a_pair, "leak"),
    "dominant": (dominant, "dominant"),
    "sentinel-target": (sentinel_target, "sentinel"),
    "outlier-target": (outlier_target, "outlier"),
    "sentinel-column": (lambda f, rng: in_a_column(f, rng.random(len(f)) < 0.05, -1e4), "sentinel"),
    "outlier-column": (lambda f, rng: in_a_column(f, f.index == 7, 1.234e6), "outlier"),
}


def on_fresh_rows(frame: pd.DataFrame, columns: list[str], rows: pd.Series | None) -> float:
    """The score of another learner, trained on the table, on the rows that follow it."""
    frame = frame.drop(columns=columns)[~rows] if rows is not None else frame.drop(columns=columns)
    inputs, y, own = frame.drop(columns="y"), frame["y"].to_numpy(), frame.index < ROWS
    for name, column in inputs.items():
        if column.dtype.kind == "M":
            inputs[name] = column.astype("int64")
        elif column.dtype.kind not in "biuf":
            inputs[name] = column.astype("category")
    classify = y.dtype == bool
    learner = HistGradientBoostingClassifier if classify else HistGradientBoostingRegressor
    model = learner(early_stopping=True, tol=0, random_state=0).fit(inputs[own], y[own])
    predicted = (model.predict_proba if classify else model.predict)(inputs[~own])
    return choose_metric(None, classify).score(
        y[~own].astype(int if classify else float), predicted
    )


def planted(data: Path, half: str | None, only: list[str]) -> None:
    names = PLANTED_IN[half or "held-out"]
    for title, (trap, kind) in TRAPS.items():
        if only and title not in only:
            continue
        ratios = {}
        for seed, name in enumerate(names):
            frame = pd.read_parquet(data / f"suite/{name}.parquet").drop_duplicates()
            frame = frame.sample(ROWS + FRESH, random_state=0, ignore_index=True)
            y = frame.pop(frame.columns[-1])
            frame["y"] = y == y[0] if name.startswith("clf") else y.astype(float)
            if name.startswith("clf") and title.endswith("-target"):
                continue
            frame, columns, rows = trap(frame, np.random.default_rng(seed))
            column = "y" if title.endswith("-target") else "trap" if "trap" in frame else None
            found = [
                each.consequence
                for each in findings_of(frame[:ROWS], "y", problem_of(name))
                if each.kind == kind and (column is None or column in each.option)
            ]
            ratios[name] = np.nan
            if found and found[0]:
                quoted = found[0].as_run if kind == "near-duplicates" else found[0].otherwise
                ratios[name] = quoted / on_fresh_rows(frame, columns, rows)
        quoted = pd.Series(ratios)
        close = (quoted - 1).abs() <= 0.25
        print(
            f"{title}: found {quoted.count()} of {len(quoted)}, {close.sum()} within 25% of fresh "
            f"rows (ratios {quoted.min():.2f} to {quoted.max():.2f})",
            quoted[~close].round(2).to_dict() or "",
            flush=True,
        )


def speed(folder: Path, *_: object) -> None:
    """CPU seconds for each stage of `inspect` on a million rows, which it writes into `folder`."""
    path, options = folder / "million.csv", TableOptions()
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_table(path, 1_000_000)
    times = [time.process_time()]
    loaded = load_table(path, "y", options)
    times.append(time.process_time())
    splitter = Splitter(*audited(loaded.table, options), None, np.random.default_rng(0))
    times.append(time.process_time())
    task = split_task("", loaded, splitter, options)
    times.append(time.process_time())
    with_experiments(task, options, choose_metric(None, True), None)
    times.append(time.process_time())
    print(pd.Series(np.diff(times), ["reading", "checks", "folds", "quick fits"]).round(1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["untouched", "planted", "speed"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--half", choices=["development", "held-out"])
    parser.add_argument("--only", nargs="+", default=[])
    given = parser.parse_args()
    with threadpool_limits(1):
        {"untouched": untouched, "planted": planted, "speed": speed}[given.what](
            given.data, given.half, given.only
        )
