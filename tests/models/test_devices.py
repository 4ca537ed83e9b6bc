"""Without a GPU, PyTorch's data-free "meta" device shows whether a tensor is left behind."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tabduel import InputError
from tabduel.models.base import Deadline, Rows
from tabduel.models.devices import check_device, device_for
from tabduel.models.encoding import Inputs
from tabduel.models.networks.adamw import AdamW
from tabduel.models.networks.training import seeded
from tabduel.models.registry import get_models

NETWORKS = [each for each in get_models("all,tabnet-pretrained") if each.family == "networks"]
aten = torch.ops.aten


class StandInGPU(TorchDispatchMode):
    """Refuses to mix devices, as CUDA does, and makes up the values that leave the device."""

    trained = False

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        if not any(each.is_meta for each in tensors):
            return op(*args, **kwargs)
        if op in (aten._local_scalar_dense.default, aten.equal.default):
            return 0.5 if tensors[0].is_floating_point() and len(tensors) == 1 else True
        if op is aten._to_copy.default and kwargs.get("device") == torch.device("cpu"):
            return torch.ones(args[0].shape, dtype=args[0].dtype)
        if op is aten.copy_.default:
            return args[0]
        assert all(each.is_meta or each.ndim == 0 for each in tensors), op
        self.trained |= "backward" in str(op)
        return op(*args, **kwargs)


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("model", NETWORKS, ids=lambda model: model.name)
def test_a_network_trains_predicts_and_saves_from_another_device(model, classes, monkeypatch):
    for optimiser in (torch.optim.Adam, AdamW):  # "meta" has no fused kernels
        monkeypatch.setattr(optimiser, "step", lambda self: None)
    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", lambda *_, **__: None)
    rng, space = np.random.default_rng(0), model.space("compact")
    coded = 0 if space.encoding.one_hot else 1
    numeric, codes = rng.random((30, 3), np.float32), rng.integers(0, 4, (30, coded), np.int32)
    inputs = Inputs(numeric, codes, (4,) * coded, tuple("abcd"[: 3 + coded]))
    params = {name: value for name, value in space.default.items() if name != "target"}
    learner = model.learner(params | {"max_epochs": 1}, classes, 0)
    learner.device = "meta"
    with StandInGPU() as gpu:
        learner.fit(Rows(inputs, np.arange(30) % 3), None, Deadline())
        predicted, state = learner.predict(inputs), learner.state()
    assert (gpu.trained, len(predicted)) == (True, 30)
    restored = model.learner(learner.params, classes, 0)
    restored.restore(state)
    assert not any(each.is_meta for each in restored.network.parameters())


def test_workers_share_the_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert [device_for("auto", slot) for slot in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
    assert device_for("cpu", 0) == "cpu"


def test_without_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert device_for("auto", 0) == "cpu"
    with pytest.raises(InputError, match="finds no GPU"):
        check_device("cuda", here=True)


def test_seeding_touches_no_gpu_but_the_one_in_use_and_restores_that(monkeypatch):
    states = {0: "mine", 1: "also mine"}
    monkeypatch.setattr(torch.cuda, "get_rng_state", states.get)
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, gpu: states.update({gpu: state}))
    monkeypatch.setattr(torch.cuda, "device", lambda gpu: nullcontext())
    monkeypatch.setattr(torch.cuda, "manual_seed", lambda seed: states.update({1: seed}))
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: states.clear())
    with seeded(7), seeded(8, "cuda:1"):
        assert states == {0: "mine", 1: 8}
    assert states == {0: "mine", 1: "also mine"}
