"""`--weight`, and what a plug-in can ask for or decline."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fakes import churn, five_folds
from sklearn.metrics import log_loss

import tabduel
from tabduel import InputError
from tabduel.analysis.gap import paired_gap
from tabduel.metrics import METRICS
from tabduel.models.networks.training import epoch_order
from tabduel.tables.loading import load_table, with_test_rows
from tabduel.tables.options import TableOptions
from tabduel.tables.table import Fold

QUICK = {"trials": 1, "jobs": 1, "progress": False}


def test_a_run_fits_and_scores_by_weight_and_a_model_that_cannot_declines(tmp_path):
    frame = churn(2010)
    frame["w"] = np.where(frame.churn == "yes", 900, 100) * (frame.index >= 10)
    models = "linear,plugins:Stump,plugins:Watchful"
    run = tabduel.compare(frame, "churn", out=tmp_path, weight="w", models=models, **QUICK)
    result, held_out = run.result, run.held_out
    assert (result.weight, held_out.index.min()) == ("w", 10)
    kept = frame.loc[held_out.index]
    share = np.average(kept.churn == "yes", weights=kept.w)
    assert np.average(held_out.p_yes, weights=kept.w) == pytest.approx(share, abs=0.01)
    for score, guess in [
        (result.ensembles["all"].score, held_out.p_yes),
        (result.leaderboard[0].tuned, held_out.p_yes),
        (result.constant["log_loss"], np.full(len(kept), share)),
    ]:
        assert score == pytest.approx(log_loss(kept.churn, guess, sample_weight=kept.w), abs=1e-4)
    assert len(run.predict(churn(5))) == 5  # without the weights
    skipped = run.trials[run.trials.status == "skipped"].set_index("model").note
    assert skipped.str.endswith("takes no sample_weight").tolist() == [True, True]
    assert result.declined["plugins:Stump"].startswith("its rows have weights")
    with pytest.raises(InputError, match="another table"):
        tabduel.compare(frame.assign(w=1), "churn", out=tmp_path, weight="w", **QUICK)


@pytest.mark.parametrize("bad", [-1, None, "heavy", np.inf])
def test_bad_weights_are_refused(bad):
    frame = churn(50).assign(w=[bad, *[2] * 49])
    with pytest.raises(InputError, match="in 1 of its rows 'w'"):
        load_table(frame, "churn", TableOptions(weight="w"))


def test_test_rows_bring_their_own_weights():
    options = TableOptions(weight="w")
    table = load_table(churn(50).assign(w=2), "churn", options).table
    joined = with_test_rows(table, churn(4, seed=1).assign(w=[1, 0, 3, 4]), options)
    assert joined.sample_weight.tolist() == [*[2] * 50, 1, 3, 4]
    assert len(joined.features) == len(joined.target) == 53
    with pytest.raises(InputError, match="lacks the weights"):
        with_test_rows(table, churn(4), options)


def test_the_verdicts_interval_takes_a_weight_of_2_for_a_row_given_twice():
    rng, split = np.random.default_rng(0), five_folds(500)
    (target, *errors), weight = rng.normal(size=(3, 500)), rng.integers(1, 4, 500)
    copies = (Fold(f.train, f.validation, f.test.repeat(weight[f.test])) for f in split.folds)

    def gap(split, weight):
        sides = ([(target + each)[fold.test] for fold in split.folds] for each in errors)
        return paired_gap(METRICS["rmse"], target, split, *sides, weight=weight)

    repeated = gap(replace(split, folds=tuple(copies)), None)
    assert gap(split, weight).interval == pytest.approx(repeated.interval)


def test_an_epoch_takes_each_row_as_often_as_it_weighs():
    order = epoch_order(6, np.array([2, 2, 0.5, 0.5, 0.5, 0.5]))
    assert order.bincount()[:2].tolist() == [2, 2]


def test_an_estimator_takes_weights_from_a_column_that_predict_does_without():
    frame = churn(300)
    X, y = frame.drop(columns="churn"), frame.churn
    weights = np.where(y == "yes", 50, 1) * (X.index > 3)
    model = tabduel.TabduelClassifier(weight="w", models="linear", **QUICK)
    assert (model.fit(X.assign(w=weights), y).predict(X) == "yes").mean() > 0.95


def test_a_plug_in_gets_validation_rows_and_the_networks_inputs_or_declines():
    frame, model = churn(500), tabduel.TabduelRegressor(models="plugins:Watchful", **QUICK)
    run = model.fit(frame[["age", "plan"]], frame.spend.fillna(0)).run_
    assert run.result.display_names == {"plugins:Watchful": "Watchful ridge"}
    given = [each.predictor.learner.estimator.given_ for each in run.model.members]
    assert [(320, 2), (80, 2), (80,), (4,)] in given
    with pytest.raises(InputError, match="declines this table, as it is for regression"):
        tabduel.compare(frame, "churn", models="plugins:Watchful", **QUICK)


def test_a_pytorch_module_is_trained_saved_and_shipped(tmp_path):
    name, new = "torch_plugins:Tiny", churn(500, seed=1)
    with pytest.MonkeyPatch.context() as patch:  # a quick configuration as the default
        patch.setattr(
            "tabduel.study.arm.Arm.planned", [{"width": 4, "learning_rate": 0.03, "max_epochs": 4}]
        )
        run = tabduel.compare(churn(), "churn", out=tmp_path / "run", models=name, **QUICK)
    assert run.leaderboard.family.tolist() == ["networks"]
    run.export(path := tmp_path / "m.tabduel", model="Tiny net", quiet=True)
    model = tabduel.load_model(path, trust=name)
    assert model.members[0].predictor.learner.network.module.first.out_features == 4
    assert (model.predict(new) == new.churn).mean() > 0.68
    pd.testing.assert_frame_equal(tabduel.predict(model, new), run.predict(new))
