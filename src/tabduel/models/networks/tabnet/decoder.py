"""TabNet's decoder, and the network that learns to fill in hidden cells with it."""

import torch
from torch import Tensor, nn

from tabduel.models.networks.base import Network, Shape
from tabduel.models.networks.tabnet.encoder import (
    Design,
    FeatureTransformers,
    TabNetEncoder,
    owners,
)
from tabduel.models.networks.tabnet.ghost import from_ghosts, glorot, linear


class Decoder(nn.Module):
    """Each step's decision passes through a feature transformer and a linear map; they add up."""

    def __init__(self, design: Design, outputs: int) -> None:
        super().__init__()
        width = design.n_d + design.n_a
        self.transformers = FeatureTransformers(design, design.n_steps, design.n_d, width)
        self.weight = glorot(design.n_steps * width, outputs)

    def forward(self, decisions: list[Tensor]) -> Tensor:
        with self.transformers.in_turn() as transform:
            steps = [transform(decision) for decision in decisions]
        return linear(self.weight, torch.cat(steps, dim=1))


class Autoencoder(Network):
    """Predicts a row's *values*: its numbers, then each category one-hot.

    One-hot targets stay put, whereas embeddings could shrink to make the task easy.

    The training loop passes only numbers and codes. So here `flagged` is the codes, then one
    flag per table column that marks a cell as missing: such a cell is never shown or scored.
    """

    owner: Tensor  # the table column behind each value
    centre: Tensor  # each value's mean
    deviation: Tensor  # per value, the root of its table column's total variance; 0 if constant

    def __init__(self, encoder: TabNetEncoder, shape: Shape, ratio: float) -> None:
        super().__init__()
        self.widths = [1] * shape.numeric + list(shape.cardinalities)
        self.encoder, self.decoder = encoder, Decoder(encoder.design, sum(self.widths))
        self.ratio, self.replayable = ratio, encoder.design.settles_early
        self.register_buffer("owner", owners(shape.sources, self.widths), persistent=False)
        self.register_buffer("centre", torch.zeros(len(self.owner)))
        self.register_buffer("deviation", torch.zeros(len(self.owner)))

    def _split(self, flagged: Tensor) -> tuple[Tensor, Tensor]:
        """Codes, and which cells are known."""
        return flagged[:, : -self.encoder.columns], flagged[:, -self.encoder.columns :] == 0

    def _values(self, numeric: Tensor, codes: Tensor) -> Tensor:
        one_hot = numeric.new_zeros(len(numeric), len(self.owner) - numeric.shape[1])
        one_hot.scatter_(1, codes + self.encoder.inputs.categories.offsets, 1)
        return torch.cat([numeric, one_hot], dim=1)

    def initialise(self, numeric: Tensor, flagged: Tensor) -> None:
        moments = torch.zeros(3, len(self.owner), dtype=torch.float64)
        for numbers, flags in zip(numeric.split(4096), flagged.split(4096), strict=True):
            codes, known = self._split(flags)
            values, counted = self._values(numbers, codes).double(), known[:, self.owner]
            moments += torch.stack([(counted * values**power).sum(dim=0) for power in range(3)])
        mean, square = moments[1:] / moments[0].clamp_min(1)
        variance = mean.new_zeros(self.encoder.columns).index_add_(0, self.owner, square - mean**2)
        self.centre.copy_(mean)
        self.deviation.copy_(variance.where(variance > 1e-12, 0).sqrt()[self.owner])

    def _standardised(self, numeric: Tensor, codes: Tensor, visible: Tensor) -> Tensor:
        steps = self.encoder(numeric, codes, visible.to(numeric.dtype))
        return from_ghosts(self.decoder(steps.decisions), len(numeric))

    def errors(self, numeric: Tensor, codes: Tensor, known: Tensor, hidden: Tensor) -> Tensor:
        """Per row, the squared errors on hidden cells, each over its column's variance, summed."""
        scored = (known & hidden)[:, self.owner] & (self.deviation > 0)
        truth = (self._values(numeric, codes) - self.centre) / self.deviation.clamp_min(1e-6)
        guess = self._standardised(numeric, codes, known & ~hidden)
        return torch.where(scored, guess - truth, 0).square().sum(dim=1)

    def _score(self, numeric: Tensor, flagged: Tensor, random: torch.Generator | None) -> Tensor:
        """`errors` on cells drawn at random, scaled so that guessing the mean gives about 1."""
        codes, known = self._split(flagged)
        draws = torch.rand(known.shape, generator=random, device=(random or known).device)
        hidden = draws.to(known.device) < self.ratio
        return self.errors(numeric, codes, known, hidden) / (self.ratio * self.encoder.columns)

    def loss(self, numeric: Tensor, flagged: Tensor, target: Tensor) -> Tensor:
        return self._score(numeric, flagged, None).mean()

    def forward(self, numeric: Tensor, flagged: Tensor) -> Tensor:
        """For early stopping against a target of 0: each row's root error, on fixed cells."""
        return self._score(numeric, flagged, torch.Generator().manual_seed(0)).sqrt()[:, None]

    @torch.no_grad()
    def reconstruct(self, numeric: Tensor, flagged: Tensor) -> Tensor:
        """Rows × values, from every known cell."""
        self.eval()
        return self.centre + self.deviation * self._standardised(numeric, *self._split(flagged))
