import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import QuantileTransformer

from tabduel.models import MLPRegressor, dates_and_texts, scaling
from tabduel.models.encoding import GAUSSIAN, Encoder, Encoding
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


SCALES = ["raw", "centred", "standard", "gaussian", "paper-gaussian"]


def encoded(values, scale, role=Role.NUMERIC):
    frame = pd.DataFrame({"x": values})
    encoder = Encoder.restore(Encoder.fit(frame, {"x": role}, Encoding(scale)).state())
    return encoder.transform(frame).numeric


@given(
    st.lists(st.integers(-(2**53), 2**53), min_size=2, max_size=40, unique=True),
    st.sampled_from([1, 2.0**-90, 2.0**90]),
    st.sampled_from(SCALES),
)
def test_distinct_numbers_stay_distinct_and_in_order(numbers, unit, scale):
    values = np.sort(numbers) * float(unit) if unit >= 1 else np.sort(numbers) // 8 * 8 * unit
    assert (np.diff(encoded(np.unique(values), scale)[:, -1]) > 1e-7).all()


@pytest.mark.parametrize("scale", SCALES)
def test_many_values_stay_distinct_without_all_being_stored(scale):
    rng = np.random.default_rng(0)
    codes = np.arange(30_000) + 1e12 * np.repeat([1, 5, 9], 10_000)
    beside_an_outlier = np.append(rng.random(500).round(2) + 1e9, 1e25)
    for values in (codes, beside_an_outlier):
        assert len(np.unique(encoded(values, scale)[:, -1])) == len(np.unique(values))
    state = Encoder.fit(pd.DataFrame({"x": codes}), {"x": Role.NUMERIC}, Encoding(scale)).state()
    assert state["ranks0"].shape[1] < 1200


def test_moments_a_millisecond_apart_stay_distinct():
    burst = pd.to_timedelta(np.arange(50), "ms")
    moments = (pd.Timestamp("1999-01-01") + burst).append(pd.Timestamp("2024-01-01") + burst)
    assert len(np.unique(encoded(moments, "centred", Role.DATETIME)[:, 0])) == 100


def test_ordinary_measurements_are_only_centred():
    values = np.r_[np.random.default_rng(0).normal(size=49_999), 0.3, 0.1 + 0.2]
    expected = (values - np.median(values)).astype(np.float32)
    assert len(np.unique(expected)) < len(values)  # some meet by chance
    np.testing.assert_array_equal(encoded(values, "centred")[:, 0], expected)


def test_a_linear_model_keeps_the_number_beside_its_rank():
    values = np.array([1e12, 1e12 + 1, 9e12, 9e12 + 1])
    expected = np.column_stack([stats.zscore(values), stats.zscore([0, 1, 2, 3])])
    np.testing.assert_allclose(encoded(values, "standard"), expected, rtol=1e-6)


@given(
    st.lists(st.integers(-9, 9), min_size=2, max_size=30),
    st.lists(st.floats(-12, 12) | st.integers(-9, 9) | st.just(np.nan), min_size=9, max_size=20),
    st.sampled_from(scaling.BY_RANK),
)
def test_a_value_is_scaled_alike_alone_and_in_a_batch(train, new, scale):
    train, new = (np.column_stack([each, np.square(each)]).astype(float) for each in (train, new))
    scaler = scaling.Scaler(scaling.fit(train, scale), scale)
    alone = np.vstack([scaler(row[None]) for row in new])
    np.testing.assert_allclose(alone, scaler(new), atol=1e-7)


@given(st.lists(st.datetimes(), min_size=1, max_size=5))
def test_the_calendar_agrees_with_python(moments):
    expected = [[m.month, m.day, m.weekday(), m.hour + m.minute / 60] for m in moments]
    assert (
        dates_and_texts.calendar(np.array(moments, "datetime64[us]"), "us")[:, 1:].tolist()
        == expected
    )


def test_a_whole_text_is_hashed_as_scikit_learn_would_unless_a_limit_was_saved():
    texts = np.array(
        ["Filler  words\t" * 200 + end for end in ("refund", "a happy one")] + [""], object
    )
    hasher = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 4), n_features=4096)
    directions = np.random.default_rng(0).normal(size=(4096, 3))
    whole = dates_and_texts.embed_text(texts, directions, None)
    np.testing.assert_allclose(whole, hasher.transform(texts) @ directions)
    first, second, _ = dates_and_texts.embed_text(texts, directions, 1000)
    assert first.tolist() == second.tolist() != whole[0].tolist()


def test_made_up_rows_lie_within_the_table_and_are_not_its_rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "code": 1e12 * rng.integers(1, 3, 60) + np.arange(60),
            "said": [f"secret {n}" for n in range(60)],
            "when": pd.date_range("2020-01-01", periods=60),
            "kind": ["a", "b"] * 30,
        }
    )
    roles = dict(
        zip(frame, [Role.NUMERIC, Role.TEXT, Role.DATETIME, Role.CATEGORICAL], strict=True)
    )
    encoder = Encoder.fit(frame, roles, Encoding("centred"))
    rows = encoder.example_rows(50, seed=0)
    made = pd.DataFrame(rows)
    assert made.isna().any().all()
    for name in ("code", "when"):
        assert made[name].dropna().between(frame[name].min(), frame[name].max()).all()
    assert set(made.kind.dropna()) == {"a", "b"}
    assert not made.said.isin(frame.said).any()
    np.testing.assert_array_equal(
        encoder.transform(rows).matrix(), encoder.transform(made).matrix()
    )
