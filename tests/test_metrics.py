import numpy as np
import pytest
from sklearn import metrics

from tabduel import InputError
from tabduel.metrics import METRICS, choose_metric


def sample(name, classes, rows=300):
    rng = np.random.default_rng(0)
    if not METRICS[name].classification:
        target = rng.normal(5, 2, rows)
        return target, target + rng.normal(size=rows)
    counts = rng.integers(1, 6, (rows, classes))  # few distinct values, so that there are ties
    predicted = counts / counts.sum(axis=1, keepdims=True)
    return np.array([rng.choice(classes, p=row) for row in predicted]), predicted


@pytest.mark.parametrize(
    ("name", "classes", "reference"),
    [
        ("log_loss", 3, metrics.log_loss),
        ("accuracy", 3, lambda y, p: metrics.accuracy_score(y, p.argmax(axis=1))),
        ("auc", 2, lambda y, p: metrics.roc_auc_score(y, p[:, 1])),
        ("auc", 3, lambda y, p: metrics.roc_auc_score(y, p, multi_class="ovr")),
        ("brier", 2, lambda y, p: metrics.brier_score_loss(y, p[:, 1])),
        ("brier", 3, metrics.brier_score_loss),
        ("rmse", 0, metrics.root_mean_squared_error),
        ("mae", 0, metrics.mean_absolute_error),
        ("r2", 0, metrics.r2_score),
    ],
)
def test_scores_equal_scikit_learn_and_influence_equals_the_jackknife(name, classes, reference):
    target, predicted = sample(name, classes)
    metric, rows = METRICS[name], len(target)
    score, influence = metric.measure(target, predicted)
    assert score == pytest.approx(reference(target, predicted))
    without = [metric.score(np.delete(target, i), np.delete(predicted, i, 0)) for i in range(rows)]
    jackknife = (rows - 1) * (score - np.array(without))
    np.testing.assert_allclose(influence, jackknife, rtol=0.06, atol=0.01)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", METRICS)
def test_a_weight_of_2_acts_as_a_row_given_twice(name, classes):
    target, predicted = sample(name, classes)
    weight = np.random.default_rng(1).integers(1, 4, len(target))
    copies = np.repeat(np.arange(len(target)), weight)
    score, influence = METRICS[name].measure(target, predicted, weight / 7)
    expected, of_copies = METRICS[name].measure(target[copies], predicted[copies])
    assert score == pytest.approx(expected)
    np.testing.assert_allclose(
        influence / len(target), np.bincount(copies, of_copies) / len(copies), atol=1e-12
    )


def test_a_score_that_does_not_exist_is_a_gap():
    assert np.isnan(METRICS["auc"].score(np.zeros(4, int), np.full((4, 2), 0.5)))
    assert np.isnan(METRICS["r2"].score(np.full(4, 0.1), np.arange(4.0)))


def test_a_metric_must_suit_the_problem():
    assert choose_metric(None, classification=False).name == "rmse"
    with pytest.raises(InputError, match="rmse, mae, r2"):
        choose_metric("AUC", classification=False)
