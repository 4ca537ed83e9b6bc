import numpy as np
import pytest

from tabduel.metrics import METRICS
from tabduel.models.base import Deadline, Rows
from tabduel.models.encoding import Inputs
from tabduel.models.svm import MODEL


@pytest.mark.parametrize("classes", [2, 20])
def test_on_random_labels_its_validation_loss_is_that_of_chance(classes):
    rng = np.random.default_rng(0)
    inputs = Inputs(rng.random((1000, 5), np.float32), np.empty((1000, 0)), (), tuple("abcde"))
    train, stop = Rows(inputs, rng.integers(0, classes, 1000)).hold_out_last_fifth()
    learner = MODEL.learner({"C": 1, "gamma": 1}, classes, 0)
    learner.fit(train, stop, Deadline())
    loss = METRICS["log_loss"].score(stop.target, learner.predict(stop.inputs))
    assert loss == pytest.approx(np.log(classes), rel=0.04)
