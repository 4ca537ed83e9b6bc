"""The pretrainer beside scikit-learn's imputers."""

from argparse import Namespace

import numpy as np
from data import load
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.metrics import mean_squared_error
from study import Figures, run

from tabduel.models import TabNetPretrainer


def fit_gaps(name: str, seed: int, options: Namespace) -> Figures:
    """RMSE on a blanked tenth of the test cells, in standard deviations of their columns."""
    X, test_X, _, _ = load(name, options.data)
    X, truth = (((part - X.mean()) / X.std()).to_numpy() for part in (X, test_X))
    blank = np.random.default_rng(seed).random(truth.shape) < 0.1
    imputers = {
        "tabnet": TabNetPretrainer(random_state=seed, device=options.device),
        "median": SimpleImputer(strategy="median"),
        "5 neighbours": KNNImputer(),
    }
    gappy = np.where(blank, np.nan, truth)
    return {
        label: mean_squared_error(truth[blank], imputer.fit(X).transform(gappy)[blank]) ** 0.5
        for label, imputer in imputers.items()
    }


if __name__ == "__main__":
    run(fit_gaps, ["sarcos"], seeds=1)
