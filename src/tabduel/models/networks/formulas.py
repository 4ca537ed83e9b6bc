"""DNF-Net's parts: soft formulas, the columns that each may use, and where each applies."""

import math

import torch
from torch import Tensor, nn

# A formula is 2, 3, 4 or 5 triples, each of three conjunctions of these lengths.
LENGTHS = (2, 4, 6)
KEEP_RATES = (0.1, 0.3, 0.5, 0.7, 0.9)


def soft_and(total: Tensor, count: Tensor | int) -> Tensor:
    """AND of `count` values in ±1, from their `total`."""
    return (total + (1.5 - count)).tanh()


def soft_or(total: Tensor, count: Tensor | int) -> Tensor:
    return (total + (count - 1.5)).tanh()


class Formulas(nn.Module):
    """Batch × inputs, and a mask of formulas × inputs, to batch × formulas."""

    owner: Tensor  # the formula of each triple
    conjunctions: Tensor  # how many each formula has
    wiring: Tensor  # a triple's conjunctions × its literals

    def __init__(self, formulas: int, inputs: int) -> None:
        super().__init__()
        triples = 2 + torch.arange(formulas) % 4
        wiring = torch.block_diag(*(torch.ones(length) for length in LENGTHS))
        owner = torch.arange(formulas).repeat_interleave(triples)
        self.register_buffer("owner", owner, persistent=False)
        self.register_buffer("conjunctions", 3.0 * triples[:, None], persistent=False)
        self.register_buffer("wiring", wiring, persistent=False)
        literals = sum(LENGTHS), len(self.owner)
        glorot = math.sqrt(6 / (inputs + math.prod(literals)))
        self.weight = nn.Parameter(torch.empty(*literals, inputs).uniform_(-glorot, glorot))
        self.bias = nn.Parameter(torch.zeros(*literals, 1))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        weight = self.weight * mask.index_select(0, self.owner)
        literals = torch.addmm(self.bias.flatten(0, 1), weight.flatten(0, 1), x.T).tanh_()
        totals = self.wiring @ literals.view(sum(LENGTHS), -1)
        conjunctions = soft_and(totals, self.wiring.sum(dim=1, keepdim=True))
        per_triple = conjunctions.sum(dim=0).view(-1, len(x))
        per_formula = x.new_zeros(len(mask), len(x)).index_add(0, self.owner, per_triple)
        return soft_or(per_formula, self.conjunctions).T


class FeatureMasks(nn.Module):
    """Formulas × inputs of 0 and 1: a fixed random mask times a learnt one."""

    fixed: Tensor

    def __init__(self, formulas: int, inputs: int, beta: float) -> None:
        super().__init__()
        rates = torch.tensor(KEEP_RATES)[torch.arange(formulas) // 4 % 5, None]
        fixed = torch.zeros(formulas, inputs, dtype=torch.bool)
        while inputs and (empty := ~fixed.any(dim=1)).any():
            fixed[empty] = (torch.rand(formulas, inputs) < rates)[empty]
        self.register_buffer("fixed", fixed.float())
        self.weight = nn.Parameter(torch.full((formulas, inputs), 1.5))
        self.alpha, self.beta = nn.Parameter(torch.zeros(())), beta

    def forward(self) -> Tensor:
        excess = self.weight.abs() - 1
        smooth = excess.tanh()  # lends its gradient to the step
        return self.fixed * (excess.sign() + 1 + (smooth - smooth.detach())) / 2

    def penalty(self) -> Tensor:
        """An elastic net that pulls the size of the weights in use towards β."""
        shares = self.fixed / self.fixed.sum(dim=1, keepdim=True)
        ridge, lasso = (
            ((size * shares).sum(dim=1) - self.beta).abs().mean()
            for size in (self.weight.square(), self.weight.abs())
        )
        return torch.lerp(ridge / 2, lasso, self.alpha.sigmoid())


class Localisation(nn.Module):
    """Batch × inputs to batch × formulas: weights that favour formulas centred near the row."""

    def __init__(self, formulas: int, inputs: int) -> None:
        super().__init__()
        self.centre = nn.Parameter(torch.randn(formulas, inputs))
        self.scale = nn.Parameter(torch.randn(formulas, inputs))
        self.temperature = nn.Parameter(torch.tensor(2.0))

    def forward(self, x: Tensor) -> Tensor:
        # ‖(x − μ) ⊙ s‖² multiplied out into matrix products; float64, as its terms cancel.
        rows, centre, square = x.double(), self.centre.double(), self.scale.double().square()
        distance = rows.square() @ square.T - 2 * rows @ (square * centre).T
        distance = (distance + (square * centre.square()).sum(dim=1)).clamp_min(1e-12).sqrt()
        return (self.temperature.sigmoid() * (-distance.to(x.dtype)).exp()).softmax(dim=1)
