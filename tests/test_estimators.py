"""`compare` as a scikit-learn estimator."""

import tempfile

import numpy as np
import pytest
from fakes import churn
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from tabduel import TabduelClassifier, TabduelRegressor

QUICK = {"models": "linear", "trials": 1, "jobs": 1}


@parametrize_with_checks([TabduelClassifier(**QUICK), TabduelRegressor(**QUICK)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_and_through_mlflow_it_leaves_no_folder(tmp_path, monkeypatch):
    mlflow = pytest.importorskip("mlflow.sklearn")
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setattr(tempfile, "tempdir", str(work))
    frame = churn(300)
    X, y = frame.drop(columns="churn"), frame.churn.map({"yes": "10", "no": "9"})
    pipeline = make_pipeline(FunctionTransformer(), TabduelClassifier(**QUICK)).fit(X, y)
    assert not list(work.iterdir())
    assert pipeline.classes_.tolist() == ["10", "9"]
    assert pipeline.score(X, y) > 0.68
    assert pipeline[-1].run_.leaderboard.model.tolist() == ["linear"]
    saved = tmp_path / "model"
    mlflow.save_model(pipeline, saved, serialization_format="cloudpickle", pip_requirements=[])
    np.testing.assert_allclose(mlflow.load_model(saved).predict_proba(X), pipeline.predict_proba(X))


def test_with_out_it_keeps_a_whole_run(tmp_path):
    frame = churn(300)
    model = TabduelRegressor(out=tmp_path / "run", **QUICK).fit(
        frame.drop(columns="age"), frame.age
    )
    assert (tmp_path / "run" / "report.html").is_file()
    assert model.run_.held_out.columns.tolist() == ["age"]
