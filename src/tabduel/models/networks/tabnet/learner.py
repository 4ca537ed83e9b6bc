"""TabNet as a learner: it can pretrain first, and it explains its predictions."""

import time
from dataclasses import dataclass, replace

import numpy as np
import torch

from tabduel.errors import InputError
from tabduel.models.base import Deadline, Rows
from tabduel.models.encoding import Inputs
from tabduel.models.networks.learner import NetworkLearner, tensors
from tabduel.models.networks.tabnet.encoder import TabNetEncoder, table_columns
from tabduel.models.networks.tabnet.network import TabNet
from tabduel.models.networks.tabnet.pretraining import pretrain
from tabduel.models.networks.tabnet.settings import TabNetSettings
from tabduel.models.networks.training import Batch, train_network
from tabduel.models.stopping import EarlyStopping


@dataclass(frozen=True)
class Explanation:
    columns: tuple[str, ...]  # of the table; numeric ones come first
    masks: np.ndarray  # rows × steps × columns; each step's mask sums to 1
    shares: np.ndarray  # rows × columns; each row sums to 1


def _with_unlabelled(train: Rows) -> Inputs:
    labelled, extra = train.inputs, train.unlabelled
    if extra is None:
        return labelled
    if (extra.sources, extra.cardinalities) != (labelled.sources, labelled.cardinalities):
        raise InputError("The unlabelled rows must be encoded like the training rows.")
    numeric = np.vstack([labelled.numeric, extra.numeric])
    return replace(labelled, numeric=numeric, codes=np.vstack([labelled.codes, extra.codes]))


class TabNetLearner(NetworkLearner):
    settings: TabNetSettings
    network: TabNet
    start: TabNetEncoder | None = None  # a pretrained encoder to copy, in place of pretraining

    def _train(
        self, train: Rows, data: Batch, stop: Batch | None, deadline: Deadline
    ) -> EarlyStopping:
        start, self.start = self.start, None
        half = Deadline((time.monotonic() + deadline.at) / 2)  # pretraining's share of the time
        if start is None and self.settings.pretrain:
            start = self._pretrain(_with_unlabelled(train), half)
        if start is not None:
            self.network.encoder.load_state_dict(start.state_dict())
        settings = replace(self.settings, max_epochs=self.settings.epochs(len(data.target)))
        stopping = train_network(
            self.network, settings, data, stop, deadline, self.device, self.metric
        )
        deadline.cut_short |= half.cut_short  # only now, or fine-tuning would stop at once
        return stopping

    def _pretrain(self, inputs: Inputs, deadline: Deadline) -> TabNetEncoder:
        """A missing value counts as the median here, as it does in supervised training."""
        missing = np.zeros((len(inputs), self.network.encoder.columns), bool)
        autoencoder, _ = pretrain(self.settings, inputs, missing, deadline, self.device)
        return autoencoder.encoder

    def explain(self, inputs: Inputs) -> Explanation:
        chunks = (part.split(self.settings.rows_per_prediction()) for part in tensors(inputs))
        masks, shares = zip(*map(self.network.explain, *chunks), strict=True)
        columns = table_columns(self.shape.sources)
        return Explanation(columns, torch.cat(masks).numpy(), torch.cat(shares).numpy())
