"""TabNet beside XGBoost on real tables, without tuning."""

import time
from argparse import Namespace

import numpy as np
import xgboost
from data import Parts, load
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import train_test_split
from study import Figures, run

from tabduel.models import TabNetClassifier, TabNetRegressor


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


def fit_table(name: str, seed: int, options: Namespace) -> Figures:
    """Accuracy, or for Sarcos the mean squared error over its seven torques."""
    X, test_X, y, test_y = parts = load(name, options.data)
    classify = y.ndim == 1
    estimator = (TabNetClassifier if classify else TabNetRegressor)(
        random_state=seed, device=options.device
    )
    figures = {}
    for model, predict in {
        "tabnet": lambda: estimator.fit(X, y).predict(test_X),
        "xgboost": lambda: _xgboost(parts, classify, seed),
    }.items():
        start, predicted = time.process_time(), predict()
        score = np.mean(predicted == test_y) if classify else mean_squared_error(test_y, predicted)
        figures |= {model: score, f"{model} seconds": time.process_time() - start}
    return figures


if __name__ == "__main__":
    run(fit_table, ["adult", "forest-cover", "sarcos"], seeds=1)
