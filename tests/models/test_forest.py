import io
import json

import numpy as np
import pytest
import skops.io
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier

from tabduel import InputError
from tabduel.forest import Forest, forest_arrays
from tabduel.store.migrations import _lift_saved_fit


def old_fit(estimator):
    layout = json.dumps({"encoding": {"keep_gaps": True}}).encode()
    return {
        "encoder/layout": np.frombuffer(layout, np.uint8),
        "encoder/gappy": np.zeros(0),
        "encoder/range": np.zeros((2, 3)),
        "learner/skops": np.frombuffer(skops.io.dumps(estimator), np.uint8),
    }


@pytest.mark.parametrize("kind", [RandomForestClassifier, ExtraTreesRegressor])
def test_it_predicts_what_scikit_learn_does_when_new_and_when_lifted(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 3)).astype(np.float32)
    X[rng.random(X.shape) < 0.2] = np.nan
    X[:300, 2] = rng.normal(size=300)  # missing only in new rows
    y = np.isnan(X[:, 0]) + (X[:, 1] > 0) * 1 + (X[:, 2] > 1)
    theirs = kind(40, random_state=0).fit(X[:300], y[:300])
    trees = [each.tree_ for each in theirs]
    X[-40:] = np.array([[tree.threshold[0]] for tree in trees]).clip(-9, 9)
    expected = getattr(theirs, "predict_proba", theirs.predict)(X).reshape(len(X), -1)

    new = forest_arrays(trees, [tree.value[:, 0] for tree in trees], median=False)
    lifted = _lift_saved_fit("random-forest", old_fit(theirs))
    for arrays in (new, {key: lifted[f"learner/{key}"] for key in new}):
        np.testing.assert_allclose(Forest(arrays).predict(X, threads=2), expected, atol=1e-12)


def test_an_old_forest_that_holds_another_type_is_refused():
    with pytest.raises(InputError, match="not safe to load"):
        _lift_saved_fit("random-forest", old_fit([io.open]))
