import math

import numpy as np

from tabduel.models import MLPRegressor
from tabduel.models.networks import training
from tabduel.models.stopping import EarlyStopping


def run(losses, metrics, patience=2):
    """The rounds that ran, and the best one."""
    stopping = EarlyStopping(patience)
    for loss, metric in zip(losses, metrics, strict=True):
        stopping.record(loss, metric)
        if stopping.is_due:
            break
    return len(stopping.losses), stopping.best_length


def test_it_stops_after_its_patience_and_keeps_the_first_of_equal_rounds():
    assert run([3, 2, 2, 2, 1], [0] * 5) == (4, 2)


def test_a_flat_metric_goes_on_while_the_loss_falls():
    assert run([6, 5, 4, 3, 4, 4, 1], [0.1] * 7) == (6, 4)


def test_a_lucky_early_round_does_not_end_training():
    assert run([6, 5, 4, 3, 2], [0.2, 0.3, 0.3, 0.3, 0.1]) == (5, 5)


def test_a_metric_that_gains_outlasts_the_loss():
    assert run([1, 2, 3, 4, 5, 6, 7], [0.4, 0.3, 0.2, 0.1, 0.2, 0.2, 0]) == (6, 4)


def test_a_network_trains_on_past_an_epoch_whose_held_out_loss_overflows(monkeypatch):
    losses = iter([math.nan, 3, math.inf, 2, 1, math.nan, math.nan])
    monkeypatch.setattr(training, "held_out_losses", lambda *_: (next(losses), 0.0))
    X = np.random.default_rng(0).normal(size=(50, 2))
    learner = MLPRegressor(width=4, patience=2).fit(X, X[:, 0]).learner_
    assert (len(learner.losses), learner.length) == (7, 5)
