"""terrace on the benchmark's datasets that it was not developed on.

    OMP_NUM_THREADS=1 python benchmarks/terrace.py DATA FOLDER catboost|ablation|probes

Each fit uses a task's first split, and stops early on a fifth of its training rows. A loss is the
test log loss or RMSE. Fits that FOLDER holds are not repeated.
"""

import json
import sys
import time
from contextlib import nullcontext
from functools import cache
from multiprocessing import Pool
from pathlib import Path

import pandas as pd
from scipy.stats import gmean

from tabduel.metrics import choose_metric
from tabduel.models.registry import get_model
from tabduel.papers.grinsztajn.tasks import load_tasks, locate
from tabduel.probes.design import design, rank_columns
from tabduel.probes.levels import Setup
from tabduel.probes.view import View
from tabduel.store.snapshot import digest
from tabduel.study.arm import Arm
from tabduel.study.fitting import run_fit

TASKS = [  # every dataset at hand that `development.py` leaves out, with categories if it has any
    "clf_cat/covertype",
    "clf_cat/default-of-credit-card-clients",
    "clf_num/Bioresponse",
    "clf_num/Diabetes130US",
    "clf_num/MagicTelescope",
    "clf_num/MiniBooNE",
    "clf_num/bank-marketing",
    "clf_num/heloc",
    "reg_cat/Brazilian_houses",
    "reg_cat/SGEMM_GPU_kernel_performance",
    "reg_cat/abalone",
    "reg_cat/analcatdata_supreme",
    "reg_cat/diamonds",
    "reg_cat/particulate-matter-ukair-2017",
    "reg_cat/visualizing_soil",
    "reg_num/Ailerons",
    "reg_num/MiamiHousing2016",
    "reg_num/medical_charges",
    "reg_num/nyc-taxi-green-dec-2016",
]
ELECTRICITY = "clf_cat/electricity"  # a development table, which is in no mean
PROBED = [each for each in TASKS if "clf_num" in each and "Bio" not in each]
PROBED += ["reg_num/MiamiHousing2016", "reg_num/nyc-taxi-green-dec-2016"]
PROBED_ROWS = 4000
LEVELS = {"addition": (1, 2), "rotation": (0, 1), "smoothing": (0, 0.25)}
ABLATIONS = {
    "no fine tables": {"tables": 0},
    "nor staircases": {"tables": 0, "steps": 1},
    "no gates": {"gate_floor": 1.0},
    "AdamW for Muon": {"muon": False},
    "one member": {"k": 1},
}
data, folder = map(Path, sys.argv[1:3])


@cache
def task_named(name):
    (task,) = load_tasks(locate([], [name], data / "suite", "medium", False)[0], [], "medium")
    return task


def fit(name, model, changes, view=None, space="compact"):
    """Its validation loss, test loss and CPU seconds."""
    view, model, task = view or View(), get_model(model), task_named(name)
    params = model.with_defaults(model.space(space).default | changes)
    path = folder / f"{digest(name, model.name, params, view.name)}.json"
    if not path.exists():
        metric = choose_metric(None, bool(task.table.schema.classes))
        job = Arm(task, "", model, model.space(space), metric, 0, view).job(0, 0, params)
        model.learner({}, 2, 0).warm_up()
        started = time.process_time()
        done = run_fit(task, job, lambda _: nullcontext())
        assert done.status == "ok", done.note
        path.write_text(json.dumps([done.validation, done.test, time.process_time() - started]))
    return json.loads(path.read_text())


def beside_catboost(name):
    """CatBoost halves its rate until one fit takes as long, and validation rows pick among them."""
    (_, ours, seconds), theirs, rate = fit(name, "terrace", {}), [], 0.06
    while not theirs or (theirs[-1][2] < seconds and rate > 0.005):
        changes = {"learning_rate": rate, "patience": round(3 / rate), "n_estimators": 20_000}
        theirs.append(fit(name, "catboost", changes))
        rate /= 2
    spent = sum(each[2] for each in theirs)
    return {"loss": ours / min(theirs)[1], "seconds": seconds, "CatBoost's seconds": spent}


def ablation(name):
    whole = fit(name, "terrace", {})[1]
    return {part: fit(name, "terrace", changes)[1] / whole for part, changes in ABLATIONS.items()}


def probes(name):
    """The loss at each probe's strongest level, over that at its control."""
    task = task_named(name)
    views = design(task.table.schema, Setup([rank_columns(task, 0, 0, 1)], 0, PROBED_ROWS, False))
    line_up = {
        "terrace": ("terrace", {}, "compact"),
        "no gates": ("terrace", ABLATIONS["no gates"], "compact"),
        "no steps": ("terrace", ABLATIONS["nor staircases"], "compact"),
        "xgboost": ("xgboost", {}, "compact"),
        "mlp": ("mlp", {}, "paper"),
    }
    costs = {}
    for label, (model, changes, space) in line_up.items():
        for probe, levels in LEVELS.items():
            control, changed = (fit(name, model, changes, views[probe][at], space) for at in levels)
            costs[probe, label] = changed[1] / control[1]
    return dict(sorted(costs.items()))


if __name__ == "__main__":
    study = {"catboost": beside_catboost, "ablation": ablation, "probes": probes}[sys.argv[3]]
    names = PROBED if study is probes else [*TASKS, ELECTRICITY]
    folder.mkdir(exist_ok=True)
    with Pool() as pool:
        table = pd.DataFrame(pool.map(study, names, 1), names)
    summary = table.drop(index=ELECTRICITY, errors="ignore").agg([gmean, "median"])
    print(pd.concat([table, summary]).round(3).to_string())
