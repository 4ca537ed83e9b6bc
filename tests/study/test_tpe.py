import random

import numpy as np
import pandas as pd
import pytest
from fakes import task_for
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tabduel.metrics import METRICS
from tabduel.models.base import Model
from tabduel.models.encoding import Encoding
from tabduel.models.linear import Linear
from tabduel.models.registry import get_models
from tabduel.models.space import Choice, LogUniform, Space, Uniform
from tabduel.store.records import Status
from tabduel.study.arm import Arm
from tabduel.study.history import History
from tabduel.study.plans import TrialPlan
from tabduel.study.tpe import propose

SPACE = Space(Encoding(), {}, {"x": Uniform(0, 4), "rate": LogUniform(1e-4, 1)})
MODEL = Model("m", "trees", "", Linear, {"compact": SPACE}, lambda *_: 1.0)
TASK = task_for(np.arange(100.0))


def search(trials, workers=1, resumed=(), **settings):
    """Fold k's best x is k. Fits end in a random order."""
    arms = [Arm(TASK, "", MODEL, SPACE, METRICS["rmse"], 0, **settings)]
    history, fits, running, order = (
        History(arms, pd.DataFrame()),
        list(resumed),
        [],
        random.Random(0),
    )
    for fit in resumed:
        history.record(fit)
    plan = TrialPlan(arms, history, trials)
    while True:
        while len(running) < workers and (job := plan.next()):
            running.append(job)
        if not running:
            return sorted(fits, key=lambda fit: fit.key)
        job = running.pop(order.randrange(len(running)))
        fits.append(job.result(Status.OK, validation=abs(job.params.get("x", 9) - job.key.fold)))
        plan.finished(fits[-1])


def test_each_fold_closes_in_on_its_own_optimum():
    tpe, chance = (
        [fit for fit in search(30, tpe=on) if fit.key.config >= 15] for on in (True, False)
    )
    losses = ([fit.validation for fit in fits] for fits in (tpe, chance))
    assert stats.mannwhitneyu(*losses, alternative="less").pvalue < 0.001
    centres = [np.median([fit.params["x"] for fit in tpe if fit.key.fold == k]) for k in range(5)]
    assert centres == sorted(centres)


@pytest.mark.parametrize("pooled", [False, True])
def test_neither_workers_nor_a_resume_changes_or_repeats_a_draw(pooled):
    settings = {"tpe": True, "pooled": pooled}
    alone = search(12, **settings)
    assert search(12, workers=16, resumed=alone[:47], **settings) == alone
    drawn = {fit.params["x"] for fit in alone if fit.key.config >= 8}
    assert len(drawn) == (4 if pooled else 20)


@given(st.floats(0.001, 0.999))
def test_every_drawn_value_maps_back_to_a_unit_that_draws_it(unit):
    for space in (space for model in get_models("all") for space in model.spaces.values()):
        for each in (space.dimensions(True) | space.dimensions(False)).values():
            value = each.ppf(unit)
            assert each.ppf(min(max(each.cdf(value), 1e-6), 1 - 1e-6)) == pytest.approx(value)


def test_it_finds_the_one_good_option_among_unordered_ones():
    space = Space(Encoding(), {}, {"kind": Choice(["a", None, "c", "d", "e"])})
    past = [({"kind": kind}, float(kind != "c")) for kind in ["a", None, "c", "d", "e"] * 4]
    assert {propose(space, True, past, seed)["kind"] for seed in range(5)} == {"c"}
