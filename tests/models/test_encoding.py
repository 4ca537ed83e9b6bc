import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.preprocessing import QuantileTransformer

from tabduel.models import MLPRegressor, scaling
from tabduel.models.encoding import Encoder, Encoding
from tabduel.models.networks.learner import GAUSSIAN
from tabduel.tables.schema import Role


def test_gaussianisation_equals_scikit_learn():
    rng = np.random.default_rng(0)
    train, new = (np.c_[rng.lognormal(size=n), rng.integers(0, 9, n)] for n in (3000, 200))
    theirs = QuantileTransformer(output_distribution="normal").fit(train).transform(new)
    knots = scaling.fit(train, "paper-gaussian")
    np.testing.assert_allclose(scaling.apply(new, knots, "paper-gaussian"), theirs, atol=1e-6)
    ours, lowest = scaling.apply(new, knots, "gaussian"), new[:, 1] == 0
    inner = ~lowest & (new[:, 1] < 8)
    np.testing.assert_allclose(ours[inner], theirs[inner], atol=1e-6)
    np.testing.assert_allclose(ours[lowest, 1], stats.norm.ppf(1 / 18), atol=0.1)


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=50))
def test_a_value_past_the_training_range_counts_as_its_end_and_stays_out_of_the_far_tail(values):
    encoder = Encoder.fit(pd.DataFrame({"x": values}), {"x": Role.NUMERIC}, GAUSSIAN)
    new = pd.DataFrame({"x": [-1e9, min(values), max(values), max(values) + 1]})
    below, least, most, above = encoder.transform(new).numeric[:, 0]
    assert (below, above) == (least, most)
    assert max(-least, most) <= stats.norm.isf(0.5 / (len(values) + 1)) + 1e-6


def test_a_network_predicts_the_year_after_its_last_about_as_well_as_noise_allows():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 3000))
    x = pd.DataFrame({"year": np.repeat(np.arange(2015, 2025), 300), "a": a, "b": b})
    y, known = a * b + 0.1 * (x.year - 2015) + 0.3 * noise, x.year < 2024
    quick = {"one_cycle": True, "max_epochs": 20, "learning_rate": 0.01, "width": 96}
    predicted = MLPRegressor(random_state=0, **quick).fit(x[known], y[known]).predict(x[~known])
    assert np.sqrt(np.mean((predicted - y[~known]) ** 2)) < 0.4  # 0.32 at best, without the trend


@given(
    st.lists(st.integers(-1000, 1000), min_size=2, max_size=50),
    st.sampled_from(["raw", "centred", "standard", "gaussian", "paper-gaussian"]),
)
def test_a_scaled_target_comes_back(values, scale):
    column = np.array(values, float)[:, None]
    knots = scaling.fit(column, scale)
    back = scaling.invert(scaling.apply(column, knots, scale)[:, 0], knots, scale)
    np.testing.assert_allclose(back, values, atol=0.02)


def test_missing_values_levels_and_their_sources():
    train = pd.DataFrame({"n": [1.0, np.nan, 3.0], "c": ["b", None, "a"]})
    new = pd.DataFrame({"n": [np.nan, 5.0], "c": [None, "z"]})
    roles = {"n": Role.NUMERIC, "c": Role.CATEGORICAL}
    coded = Encoder.fit(train, roles, Encoding()).transform(new)
    assert coded.numeric.tolist() == [[2, 1], [5, 0]]
    assert (coded.codes.tolist(), coded.cardinalities) == ([[3], [0]], (4,))
    one_hot = Encoder.fit(train, roles, Encoding(one_hot=True)).transform(new)
    assert one_hot.numeric[:, 2:].tolist() == [[0, 0, 1], [0, 0, 0]]
    assert one_hot.sources == ("n", "n", "c", "c", "c")


def test_dates_and_texts_become_numbers_that_survive_saving():
    frame = pd.DataFrame(
        {
            "when": pd.to_datetime(["1970-01-03 12:00", None, "2024-02-29 00:00"]),
            "said": ["late delivery", "delivery was late", "great price"],
        }
    )
    roles = {"when": Role.DATETIME, "said": Role.TEXT}
    encoder = Encoder.restore(Encoder.fit(frame, roles, Encoding(keep_missing=True)).state())
    numeric = encoder.transform(frame).numeric
    assert numeric[0, :5].tolist() == [2.5, 1, 3, 5, 12]  # a Saturday
    assert np.isnan(numeric[1, :5]).all()
    late, also_late, other = numeric[:, 5:]
    assert late @ also_late > 0.7 > 0.2 > late @ other
