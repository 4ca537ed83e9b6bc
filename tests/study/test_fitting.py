import time
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from fakes import TASK, churn, five_folds, job
from scipy import stats

from tabduel.metrics import METRICS
from tabduel.models.registry import get_model
from tabduel.models.space import Choice, LogNormal, LogUniform, Rounded, Uniform
from tabduel.models.trees.lightgbm import LightGBM
from tabduel.study.arm import Arm
from tabduel.study.fitting import run_fit
from tabduel.study.sampling import unit_draw
from tabduel.tables.loading import load_table
from tabduel.tables.options import TableOptions
from tabduel.tables.table import Task


@pytest.mark.parametrize("name", ["linear", "xgboost", "catboost", "mlp"])
def test_a_test_cell_and_test_labels_change_nothing_that_is_fitted(name):
    table = load_table(churn(300), "churn", TableOptions()).table
    split, model = five_folds(300), get_model(name)
    spoilt = replace(table, features=table.features.copy(), target=table.target.copy())
    spoilt.features.loc[0, "age"] = 1e9
    spoilt.target[split.folds[0].test] ^= 1
    fits = []
    for label, each in (("clean", table), ("spoilt", spoilt)):
        task = Task(label, each, split)
        arm = Arm(task, "", model, model.space("compact"), METRICS["log_loss"], 0)
        fits.append(run_fit(task, arm.job(0, 0, arm.params(0, 0)), nullcontext))
    clean, changed = (fit.predictions for fit in fits)
    np.testing.assert_array_equal(clean.validation, changed.validation)
    np.testing.assert_allclose(clean.test[1:], changed.test[1:], atol=1e-6)
    assert fits[0].test < fits[1].test


def test_a_slow_import_takes_nothing_from_a_fits_turn(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    monkeypatch.setattr(time, "time", lambda: clock.now)
    monkeypatch.setattr(LightGBM, "warm_up", lambda _: setattr(clock, "now", 5.0))
    assert run_fit(TASK, replace(job("lightgbm"), turn=1, end=9), nullcontext).status == "ok"
    assert run_fit(TASK, replace(job("lightgbm"), turn=-1), nullcontext).status == "truncated"


UNITS = [unit_draw(0, "model", config, "parameter") for config in range(4000)]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Uniform(2, 5), stats.uniform(2, 3)),
        (LogUniform(1e-5, 0.7), stats.loguniform(1e-5, 0.7)),
        (LogNormal(0.01, 10), stats.lognorm(np.log(10), scale=0.01)),
    ],
)
def test_draws_follow_their_distribution(ours, theirs):
    assert stats.kstest([ours.ppf(unit) for unit in UNITS], theirs.cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("distribution", "shares"),
    [(Choice([0, 1, 2], [7, 2, 1]), [0.7, 0.2, 0.1]), (Rounded(Uniform(0, 2)), [0.25, 0.5, 0.25])],
)
def test_weights_and_the_half_weight_of_rounded_ends(distribution, shares):
    counts = np.bincount([distribution.ppf(unit) for unit in UNITS])
    np.testing.assert_allclose(counts / len(UNITS), shares, atol=0.025)
