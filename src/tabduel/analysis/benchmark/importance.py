"""Which hyperparameters matter: a forest and a line that predict a run's score from them."""

import json

import numpy as np
import pandas as pd

FEWEST_DRAWS = 20  # distinct configurations; every task sees the same ones
MOST_RUNS_PER_TREE = 3000
COLUMNS = ["model", "parameter", "importance", "coefficient"]


def _features(params: pd.Series) -> pd.DataFrame:
    """Numbers as ranks, which suits any scale; all else one-hot. Fixed parameters are left out."""
    positions, distinct = pd.factorize(params)
    drawn = pd.DataFrame([json.loads(each) for each in distinct], dtype=object)
    blocks = []
    for name, values in drawn.items():
        spelt = values.map(str)
        if spelt.nunique() < 2:
            continue
        if all(type(value) in (int, float) and value == value for value in values):
            blocks.append(values.astype(float).rank(pct=True))
        else:
            two = spelt.nunique() == 2
            blocks.append(pd.get_dummies(spelt, name, "=", drop_first=two, dtype=float))
    return pd.concat(blocks, axis=1).iloc[positions] if blocks else pd.DataFrame()


def _for_model(model: str, runs: pd.DataFrame) -> pd.DataFrame | None:
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.linear_model import Ridge

    features = _features(runs.params)
    if runs.config.nunique() < FEWEST_DRAWS or features.empty:
        return None
    score = runs.score - runs.groupby("task").score.transform("mean")
    sample = min(len(runs), MOST_RUNS_PER_TREE)
    forest = RandomForestRegressor(30, min_samples_leaf=5, max_samples=sample, random_state=0)
    values = features.to_numpy()
    importance = forest.fit(values, score).feature_importances_
    line = Ridge().fit((values - values.mean(axis=0)) / values.std(axis=0), score)
    table = pd.DataFrame(
        dict(zip(COLUMNS, (model, features.columns, importance, line.coef_), strict=True))
    )
    return table.iloc[np.argsort(-importance, kind="stable")]


def hyperparameter_importance(runs: pd.DataFrame) -> pd.DataFrame:
    """Per model with enough draws, pooled over tasks, on scores less their task's mean."""
    tables = [_for_model(model, each) for model, each in runs[runs.config > 0].groupby("model")]
    found = [table for table in tables if table is not None]
    return pd.concat(found, ignore_index=True) if found else pd.DataFrame(columns=COLUMNS)
