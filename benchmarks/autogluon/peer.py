"""AutoGluon's side of `duel.py`. It runs in AutoGluon's own environment, which has no Ray."""

import sys
from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor

tables, out, target, problem, preset, seconds, cores = sys.argv[1:]
train, test = (pd.read_csv(Path(tables, f"{part}.csv")) for part in ("train", "test"))
classify = problem == "classification"
kind = "regression" if not classify else "binary" if train[target].nunique() == 2 else "multiclass"
predictor = TabularPredictor(
    target, kind, "log_loss" if classify else "root_mean_squared_error", Path(out, "models")
).fit(train, presets=preset, time_limit=int(seconds), num_cpus=int(cores), num_gpus=0)
if classify:
    predicted = predictor.predict_proba(test).add_prefix("p_")
else:
    predicted = predictor.predict(test).to_frame(target)
predicted.to_csv(Path(out, "predictions.csv"), index=False)
