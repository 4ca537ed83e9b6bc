"""Training on a real GPU. Without one these skip, and `test_devices.py` stands in."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch

import tabduel
from tabduel.models import TabNetClassifier, TabNetPretrainer
from tabduel.models.base import Deadline, Rows
from tabduel.models.encoding import Inputs
from tabduel.models.networks import replay, training
from tabduel.models.networks.layers import Dropout
from tabduel.models.registry import get_model, get_models

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")

NETWORKS = [each for each in get_models("all,tabnet-pretrained") if each.family == "networks"]


def planted(model, classes, count, seed):
    """The target follows one number and, unless the model takes no codes, one category."""
    rng, coded = np.random.default_rng(seed), int(not model.space("compact").encoding.one_hot)
    numeric = rng.standard_normal((count, 3), np.float32)
    codes = rng.integers(1, 4, (count, coded), np.int32)
    signal = numeric[:, 0] + (codes - 2).sum(axis=1)
    inputs = Inputs(numeric, codes, (4,) * coded, tuple("abcd"[: 3 + coded]))
    return Rows(inputs, np.digitize(signal, [-0.5, 0.5]) if classes else signal)


def fitted(model, classes, **changes):
    params = {n: each for n, each in model.space("compact").default.items() if n != "target"}
    learner = model.learner(params | changes, classes, 0)
    learner.device = "cuda:0"
    learner.fit(planted(model, classes, 1250, 0), planted(model, classes, 300, 1), Deadline())
    return learner


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("model", [*NETWORKS, get_model("xgboost")], ids=lambda each: each.name)
def test_it_learns_there_and_predicts_the_same_on_the_cpu(model, classes):
    brief = {"max_epochs": 8} if model.family == "networks" else {}
    learner, test = fitted(model, classes, **brief), planted(model, classes, 500, 2)
    predicted = learner.predict(test.inputs)
    if classes:
        assert np.mean(predicted.argmax(axis=1) == test.target) > 0.8
    else:
        assert np.mean((predicted - test.target) ** 2) < 0.2 * test.target.var()
    restored = model.learner(learner.params, classes, 0)
    restored.restore(learner.state())
    np.testing.assert_allclose(restored.predict(test.inputs), predicted, atol=1e-3)


class Checked(replay.Replay):
    """Runs each replayed step plainly too, from the same random state."""

    def __call__(self, *batch):
        state = torch.cuda.get_rng_state()
        loss = super().__call__(*batch)
        if self.recordings:
            replayed = [loss, *(each.grad for each in self.parameters)]
            for each in self.parameters:
                each.grad = None
            torch.cuda.set_rng_state(state)
            plain = [self.step(*batch), *(each.grad for each in self.parameters)]
            torch.testing.assert_close(replayed, plain, rtol=1e-3, atol=1e-4)
            self.sizes.add(len(batch[0]))
        return loss


@pytest.mark.parametrize("model", NETWORKS, ids=lambda each: each.name)
def test_replayed_steps_give_the_plain_gradients(model, monkeypatch):
    monkeypatch.setattr(training, "Replay", Checked)
    monkeypatch.setattr(Checked, "sizes", set(), raising=False)
    learner = fitted(model, 0, max_epochs=6, batch_size=100)
    assert Checked.sizes == ({100, 50} if learner.network.replayable else set())


def test_each_replay_draws_its_own_dropout():
    weight, dropout = torch.nn.Parameter(torch.ones(1000, device="cuda")), Dropout(0.5)

    def step(x):
        weight.grad, loss = None, dropout(weight * x).sum()
        loss.backward()
        return loss.detach()

    replaying, kept = replay.Replay(step, [weight]), []
    for _ in range(replay.STEPS_BEFORE + 40):
        replaying(torch.ones(1000, device="cuda"))
        kept.append(weight.grad.clone())
    assert replaying.recordings
    assert torch.stack(kept[-40:]).mean(dim=0).std().item() == pytest.approx(40**-0.5, rel=0.1)


def table(rows=1500):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=rows), "kind": rng.choice(["a", "b"], rows)})
    return frame, (frame.x + rng.normal(0, 0.3, rows) > (frame.kind == "a")).astype(int)


def test_an_estimator_trains_there_and_comes_back():
    X, y = table()
    options = {"max_epochs": 10, "device": "cuda", "random_state": 0}
    pretrainer = TabNetPretrainer(**options).fit(X)
    model = pickle.loads(pickle.dumps(TabNetClassifier(**options).fit(X, y, pretrainer)))
    assert all(each.is_cpu for each in model.learner_.network.state_dict().values())
    assert model.score(X, y) > 0.85
    assert pretrainer.transform(X.assign(x=X.x.mask(X.x > 1))).x.notna().all()


def test_a_comparison_shares_it_between_workers(tmp_path):
    X, y = table()
    options = {"models": "xgboost,mlp,terrace", "trials": 1, "jobs": 3, "progress": False}
    run = tabduel.compare(X.assign(y=y), "y", out=tmp_path, device="cuda", **options)
    assert set(run.trials.status) == {"ok"}
    assert np.mean(run.model.predict(X) == y) > 0.85
