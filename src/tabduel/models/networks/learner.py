"""Any architecture as a learner."""

from dataclasses import asdict, fields
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from tabduel.models.base import Deadline, Learner, Rows, Size
from tabduel.models.encoding import Encoding, Inputs, State, pack_json, unpack_json
from tabduel.models.networks.base import Settings, Shape
from tabduel.models.networks.training import Batch, infer, seeded, train_network
from tabduel.models.space import Params
from tabduel.models.stopping import EarlyStopping

AnySettings = TypeVar("AnySettings", bound=Settings)

CACHED_WEIGHTS = 100_000  # about as many as the processor's cache holds, with their moments
PAPER_GAUSSIAN = Encoding("paper-gaussian")
# How Grinsztajn et al. train MLP, ResNet and FT-Transformer.
PAPER_TRAINING = {
    "batch_size": 512,
    "max_epochs": 300,
    "patience": 40,
    "tolerance": 1e-4,
    "averaging": False,
    "target": "paper-gaussian",
}


def tensors(inputs: Inputs) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(inputs.numeric.copy()), torch.from_numpy(inputs.codes.astype(np.int64))


class NetworkLearner(Learner):
    def __init__(self, settings: type[Settings], params: Params, classes: int, seed: int) -> None:
        self.settings = settings(**params)
        # Defaults are included, so that a saved model outlives a change to them.
        super().__init__(asdict(self.settings), classes, seed)

    def warm_up(self) -> None:
        self.settings.optimiser([torch.nn.Parameter(torch.zeros(1))])

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        if not self.settings.early_stopping:
            stop = None
        elif stop is None:
            train, stop = self.settings.hold_out(train)
        data, inputs = self._batch(train), train.inputs
        outputs = self.classes or data.target.shape[1]
        self.shape = Shape(inputs.numeric.shape[1], inputs.cardinalities, inputs.sources, outputs)
        watched = self._batch(stop) if stop and len(stop.target) else None
        with seeded(self.seed, self.device):
            self.network = self.settings.build(self.shape)
            with torch.no_grad():
                self.network.initialise(data.numeric, data.codes)
            stopping = self._train(train, data, watched, deadline)
        self.network.eval()
        self.losses, self.length = stopping.losses, stopping.best_length if watched else 0

    def to_cpu(self) -> None:
        self.network, self.device = self.network.cpu(), "cpu"

    def refit_params(self, length: int, growth: float) -> Params:
        """More rows give an epoch more steps, or larger ones, so the epochs stay the same."""
        return {"early_stopping": False, "max_epochs": length}

    def shortened(self, share: float, rows: int) -> Params:
        """Fewer epochs, over which the learning rate still anneals if it can."""
        epochs = max(1, int(share * likely_epochs(self.settings, rows)))
        cycles = hasattr(self.settings, "one_cycle") and not self.settings.plateau_decay
        return {"max_epochs": epochs} | ({"one_cycle": True} if cycles else {})

    def _train(
        self, train: Rows, data: Batch, stop: Batch | None, deadline: Deadline
    ) -> EarlyStopping:
        """Train the new network on `data`, which is `train` as tensors."""
        return train_network(
            self.network, self.settings, data, stop, deadline, self.device, self.metric
        )

    def _batch(self, rows: Rows) -> Batch:
        if self.classes:
            target = torch.tensor(rows.target, dtype=torch.int64)
        else:
            target = torch.tensor(rows.target, dtype=torch.float32).reshape(len(rows.target), -1)
        return Batch(*tensors(rows.inputs), target, rows.weight)

    def predict(self, inputs: Inputs) -> np.ndarray:
        size = self.settings.rows_per_prediction()
        numeric, codes = (each.to(self.device) for each in tensors(inputs))
        predicted = infer(self.network, numeric, codes, self.classes > 0, size).cpu().numpy()
        return predicted[:, 0] if predicted.shape[1] == 1 else predicted

    def state(self) -> State:
        weights = {
            f"weights/{key}": each.cpu().numpy() for key, each in self.network.state_dict().items()
        }
        return {"shape": pack_json(asdict(self.shape)), **weights}

    def restore(self, state: State) -> None:
        saved = unpack_json(state["shape"])
        cardinalities, sources = tuple(saved["cardinalities"]), tuple(saved["sources"])
        self.shape = Shape(saved["numeric"], cardinalities, sources, saved["outputs"])
        with seeded(self.seed):
            self.network = self.settings.build(self.shape)
        weights = {key: torch.tensor(state[f"weights/{key}"]) for key in self.network.state_dict()}
        self.network.load_state_dict(weights)
        self.network.eval()


def learner_for(settings: type[Settings]) -> partial[NetworkLearner]:
    return partial(NetworkLearner, settings)


def settings_of(settings: type[AnySettings], params: Params) -> AnySettings:
    """The settings in a configuration, without the parameters that are not the learner's."""
    names = {field.name for field in fields(settings)}
    return settings(**{key: value for key, value in params.items() if key in names})


def likely_epochs(settings: Settings, rows: int) -> float:
    """About where early stopping ends training."""
    return min(settings.max_epochs, settings.patience + rows**0.5 / 5)


def training_seconds(
    settings: Settings, size: Size, products: float, layers: int, input_weights: float = 0
) -> float:
    """A rough time for one fit, from the multiply-adds per row and the number of layers.

    On a wide table, most of a step goes to updating the `input_weights`, whatever the batch.
    """
    steps = size.rows / settings.rows_per_batch(size.rows)
    step = 3e-4 + 1e-4 * layers + 5e-9 * max(0, input_weights - CACHED_WEIGHTS)
    epoch = steps * step + size.rows * products * 1.1e-10
    return likely_epochs(settings, size.rows) * epoch
