"""Estimator classes and objects as models."""

import numpy as np
import pandas as pd
import pytest
from plugins import Stump
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from tabduel import InputError
from tabduel.models.base import Deadline, Rows
from tabduel.models.encoding import Encoder
from tabduel.models.predictor import Predictor
from tabduel.models.registry import get_model, get_models
from tabduel.tables.schema import Role

FRAME = pd.DataFrame({"x": np.linspace(-1, 1, 50)})


def fitted(model):
    space = model.space("compact")
    encoder = Encoder.fit(FRAME, {"x": Role.NUMERIC}, space.encoding)
    rows = Rows(encoder.transform(FRAME), FRAME.x.to_numpy() ** 3)
    predictor = Predictor.prepare(model, model.with_defaults(space.default), encoder, rows, 0, 0)
    predictor.fit(rows, None, Deadline())
    return predictor


def cubic(degree=3):
    return make_pipeline(PolynomialFeatures(degree), Ridge(1e-3))


def test_names_say_where_the_class_is_and_tell_parameters_apart():
    given = [
        "linear",
        Stump,
        Ridge,
        Ridge(),
        Ridge(2),
        Ridge(2),
        Ridge(3),
        cubic(),
        cubic(),
        cubic(2),
    ]
    names = [model.name for model in get_models(given)]
    assert names[:3] == ["linear", "plugins:Stump", "sklearn.linear_model:Ridge"]
    assert names[3] == "sklearn.linear_model:Ridge__89adad"
    assert len(set(names)) == len(names) == 7


def test_an_objects_parameters_are_its_default_and_its_fits_are_seeded():
    given = ExtraTreesRegressor(n_estimators=3, max_depth=2)
    (model,) = get_models(given)
    assert model.space("compact").default == {"max_depth": 2, "n_estimators": 3, "target": "raw"}
    np.testing.assert_array_equal(fitted(model).predict(FRAME), fitted(model).predict(FRAME))
    assert not hasattr(given, "estimators_")


def test_its_name_loads_an_objects_fit_but_cannot_fit_it_with_other_parameters():
    (model,) = get_models([cubic()])
    loaded = Predictor.from_bytes(get_model(model.name), fitted(model).to_bytes())
    np.testing.assert_allclose(loaded.predict(FRAME), FRAME.x**3, atol=1e-3)
    with pytest.raises(RuntimeError, match="pass it again"):
        fitted(get_model(model.name))


def test_what_cannot_be_a_model_is_refused():
    class Local(Ridge):
        pass

    with pytest.raises(InputError, match="top level"):
        get_models([Local()])
    with pytest.raises(InputError, match="3 is not a model"):
        get_models([3])
