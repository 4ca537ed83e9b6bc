"""Masked pretraining, on the common training loop."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from tabduel.models.base import Deadline
from tabduel.models.encoding import Inputs
from tabduel.models.networks.base import Shape
from tabduel.models.networks.learner import tensors
from tabduel.models.networks.tabnet.decoder import Autoencoder
from tabduel.models.networks.tabnet.encoder import TabNetEncoder
from tabduel.models.networks.tabnet.settings import SharedSettings
from tabduel.models.networks.training import Batch, train_network

MOST_HELD_OUT = 4096


def flagged_tensors(inputs: Inputs, missing: np.ndarray) -> tuple[Tensor, Tensor]:
    """What an `Autoencoder` takes. `missing` is rows × table columns."""
    return tensors(replace(inputs, codes=np.hstack([inputs.codes, missing])))


def pretrain(
    settings: SharedSettings,
    inputs: Inputs,
    missing: np.ndarray,
    deadline: Deadline,
    device: str = "cpu",
) -> tuple[Autoencoder, list[float]]:
    """A trained autoencoder and each epoch's loss. A random fifth of the rows stops it early."""
    settings.check()
    held = min(len(inputs) // 5, MOST_HELD_OUT) if settings.early_stopping else 0
    settings = replace(settings, max_epochs=settings.epochs(len(inputs) - held))
    shape = Shape(inputs.numeric.shape[1], inputs.cardinalities, inputs.sources, outputs=0)
    network = Autoencoder(TabNetEncoder(settings, shape), shape, settings.pretraining_ratio)
    rows = Batch(*flagged_tensors(inputs, missing), torch.zeros(len(inputs), 1))
    network.initialise(rows.numeric, rows.codes)
    order = torch.randperm(len(inputs))
    data, stop = (
        Batch(rows.numeric[at], rows.codes[at], rows.target[at])
        for at in (order[held:], order[:held])
    )
    stopping = train_network(network, settings, data, stop if held else None, deadline, device)
    return network, stopping.losses
