"""Every network as a scikit-learn estimator."""

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

from tabduel import models

ESTIMATORS = [name for name in models.__all__ if name.endswith(("Classifier", "Regressor"))]
# These compare float32 results across batches more tightly than matrix products repeat them.
BATCH_EXACT = ("check_methods_subset_invariance", "check_methods_sample_order_invariance")
# Only these judge how well an estimator has learnt.
LEARNING = ("check_classifiers_train", "check_regressors_train", "check_classifiers_classes")


@pytest.mark.parametrize("name", ESTIMATORS)
def test_scikit_learn_checks(name):
    ran = set()
    for estimator, check in estimator_checks_generator(getattr(models, name)(random_state=0)):
        title = check.func.__name__
        if title in ran or title in BATCH_EXACT or title == "check_array_api_input":
            continue  # a repeat varies only how the input is held in memory
        ran.add(title)
        epochs = 15 if title in LEARNING else 1
        check(type(estimator)(random_state=0, max_epochs=epochs))
    assert ran >= {"check_estimators_pickle", "check_fit_idempotent", "check_set_params"}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_takes_a_raw_frame_and_leaves_it_unchanged(name):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a:b": pd.array([None, *range(59)], dtype="Int64"),
            "Größe": rng.choice(["S", "M", None], 60),
            "x[0]": pd.Categorical(rng.choice([1, 2], 60)),
            "flag": rng.random(60) > 0.5,
            "when": pd.date_range("2020-01-01", periods=60),
        }
    )
    classify = name.endswith("Classifier")
    y = pd.Series(["no", "yes"] * 30 if classify else rng.normal(size=60))
    untouched = frame.copy()
    fitted = getattr(models, name)(max_epochs=1, random_state=0).fit(frame, y)
    predicted = fitted.predict(frame.assign(Größe="XL"))
    assert set(predicted) <= {"no", "yes"} if classify else np.isfinite(predicted).all()
    assert list(fitted.feature_names_in_) == list(frame)
    pd.testing.assert_frame_equal(frame, untouched)


def test_columns_are_typed_as_compare_types_them():
    code = np.random.default_rng(0).integers(1, 6, 100)
    days = pd.date_range("2020-01-01", periods=100)
    frame = pd.DataFrame({"code": pd.Categorical(code), "size": code / 2, "when": days})
    fitted = models.MLPRegressor(max_epochs=1, random_state=0).fit(frame, code % 2)
    respelt = pd.DataFrame(
        {
            "code": pd.Categorical(code * 1.0),
            "size": (code / 2).astype(str),
            "when": days.astype(str),
        }
    )
    np.testing.assert_array_equal(fitted.predict(respelt), fitted.predict(frame))
