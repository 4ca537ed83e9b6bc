"""The supervised network, and what its masks say about each row."""

import torch
from torch import Tensor, nn

from tabduel.models.networks.base import Network, supervised_loss
from tabduel.models.networks.tabnet.encoder import Steps, TabNetEncoder
from tabduel.models.networks.tabnet.ghost import from_ghosts, glorot


def mask_entropy(masks: list[Tensor]) -> Tensor:
    """The sparsity loss: the entropy of a mask, averaged over steps and rows."""
    stacked = torch.cat(masks)
    return -(stacked * (stacked + 1e-5).log()).sum(dim=1).mean()


def aggregate(masks: Tensor, weights: Tensor) -> Tensor:
    """Masks, rows × steps × columns, averaged with weights, rows × steps.

    A row that no step contributes to weighs its steps equally.
    """
    weights = torch.where(weights.sum(dim=1, keepdim=True) > 0, weights, 1)
    raw = (masks * weights[..., None]).sum(dim=1)
    return raw / raw.sum(dim=1, keepdim=True)


class TabNet(Network):
    def __init__(
        self, encoder: TabNetEncoder, outputs: int, bias: bool, lambda_sparse: float
    ) -> None:
        super().__init__()
        self.encoder, self.lambda_sparse = encoder, lambda_sparse
        self.replayable = encoder.design.settles_early
        self.head = nn.Linear(encoder.design.n_d, outputs, bias=bias)
        self.head.weight = glorot(encoder.design.n_d, outputs)

    def _output(self, steps: Steps, batch: int) -> Tensor:
        return self.head(from_ghosts(sum(steps.decisions[1:], steps.decisions[0]), batch))

    def forward(self, numeric: Tensor, codes: Tensor) -> Tensor:
        return self._output(self.encoder(numeric, codes), len(numeric))

    def loss(self, numeric: Tensor, codes: Tensor, target: Tensor) -> Tensor:
        steps = self.encoder(numeric, codes)
        error = supervised_loss(self._output(steps, len(numeric)), target, self.absolute_error)
        return error + self.lambda_sparse * mask_entropy(steps.masks)

    @torch.no_grad()
    def explain(self, numeric: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
        """Masks, rows × steps × table columns, and each row's shares, rows × table columns."""
        steps = self.eval().encoder(numeric, codes)  # one ghost
        masks = torch.cat(steps.masks).permute(2, 0, 1)
        return masks, aggregate(masks.double(), torch.cat(steps.decisions).sum(dim=1).T)
