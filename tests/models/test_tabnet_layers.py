"""TabNet's parts against closed forms, plain versions and the paper's parameter counts."""

import math

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

from tabduel.models.networks.base import Shape
from tabduel.models.networks.tabnet.decoder import Autoencoder
from tabduel.models.networks.tabnet.ghost import GhostNorms, from_ghosts, to_ghosts
from tabduel.models.networks.tabnet.network import aggregate, mask_entropy
from tabduel.models.networks.tabnet.presets import preset
from tabduel.models.networks.tabnet.settings import TabNetSettings
from tabduel.models.networks.tabnet.sparsemax import by_sorting, sparsemax
from tabduel.models.networks.training import seeded


@pytest.fixture(autouse=True)
def _seed():
    with seeded(0):
        yield


def numbers(columns, outputs=2):
    return Shape(columns, (), tuple(map(str, range(columns))), outputs)


def sorted_sparsemax(z):
    ordered = z.sort(dim=1, descending=True).values
    sums = ordered.cumsum(dim=1)
    k = (1 + torch.arange(1, z.shape[1] + 1) * ordered > sums).sum(dim=1, keepdim=True)
    return (z - (sums.gather(1, k - 1) - 1) / k).relu()


@pytest.mark.parametrize("shift", [0, -7, 1e6])
def test_sparsemax_of_a_worked_example(shift):
    assert sparsemax(torch.tensor([[1, 0.5, -1]]) + shift).tolist() == [[0.75, 0.25, 0]]


@pytest.mark.parametrize("width", [1, 2, 11, 500])
@pytest.mark.parametrize("spread", [0, 0.01, 1, 100])
def test_sparsemax_matches_the_sorting_algorithm(width, spread):
    logits = spread * torch.randn(200, width)
    logits[:100] = logits[:100].round(decimals=1)  # ties
    for found in (sparsemax(logits), by_sorting(logits)[0]):
        assert_close(found, sorted_sparsemax(logits.double()).float(), atol=1e-6, rtol=0)


def test_sparsemax_gradient():
    logits = torch.randn(2, 6, 3, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(sparsemax, logits)


@pytest.mark.parametrize(("batch", "size", "rows"), [(8, 4, 4), (9, 4, 3), (7, 4, 4), (3, 9, 3)])
def test_ghosts_are_equal_and_lose_no_row(batch, size, rows):
    x = torch.randn(batch, 5)
    assert to_ghosts(x, size).shape[1:] == (5, rows)
    assert_close(from_ghosts(to_ghosts(x, size), batch), x)


def normalise(norms, x, size):
    with norms.in_turn() as norm:
        return from_ghosts(norm(to_ghosts(x, size)), len(x))


@pytest.mark.parametrize("size", [4, 12, 100])
def test_ghost_norm_is_batch_norm_on_each_virtual_batch(size):
    x, norms = 3 + torch.randn(12, 5), GhostNorms(1, 5, momentum=0.3, epsilon=1e-3)
    scale, shift = norms.affine.data.normal_()[0]
    parts = [
        functional.batch_norm(p, None, None, scale, shift, True, eps=1e-3) for p in x.split(size)
    ]
    assert_close(normalise(norms, x, size), torch.cat(parts), atol=1e-4, rtol=0)


def test_running_statistics_start_at_the_first_batch_then_follow_the_momentum():
    x, norms = 3 + 2 * torch.randn(12, 5), GhostNorms(1, 5, momentum=0.75, epsilon=1e-3)
    trained = normalise(norms, x, 12)
    assert_close(normalise(norms.eval(), x, 12), trained)
    normalise(norms.train(), x + 4, 12)
    assert_close(normalise(norms.eval(), x + 3, 12), trained)


@pytest.mark.parametrize(
    ("name", "columns", "outputs", "count"),
    [
        ("forest-cover", 54, 7, 470_472),
        ("syn1", 11, 2, 26_638),
        ("syn4", 11, 2, 31_444),
        ("sarcos-s", 21, 7, 6_264 + 7),  # the regressor's bias
        ("higgs-s", 28, 2, 76_624),
    ],
)
def test_parameter_counts_of_the_presets(name, columns, outputs, count):
    network = TabNetSettings(**preset(name)).build(numbers(columns, outputs))
    assert sum(each.numel() for each in network.parameters()) == count


def test_loss_and_gradients_match_the_equations_written_plainly():
    layout = {"n_d": 3, "n_a": 2, "n_steps": 2, "n_shared": 2, "n_independent": 1}
    settings = TabNetSettings(**layout, gamma=1.3, lambda_sparse=0.5, virtual_batch_size=8)
    network = settings.build(numbers(4)).double()
    for parameter in network.parameters():
        parameter.data.normal_()
    encoder, stacks = network.encoder, network.encoder.transformers
    x, y = torch.randn(16, 4).double(), torch.randint(2, (16,))

    def norm(x, affine, size=8):
        parts = [(p - p.mean(0)) / (p.var(0, correction=0) + 1e-3).sqrt() for p in x.split(size)]
        return torch.cat(parts) * affine[0] + affine[1]

    def transform(h, step):
        for depth, weight in enumerate([*stacks.shared, stacks.own[step]]):
            u, v = norm(h @ weight.T, stacks.norms.affine[3 * step + depth]).chunk(2, dim=1)
            h = math.sqrt(0.5) * (h + u * v.sigmoid()) if depth else u * v.sigmoid()
        return h[:, :3].relu(), h[:, 3:]

    f = norm(x, encoder.input_norm.affine[0], size=16)
    (_, a), prior, total, entropy = transform(f, 0), 1, 0, 0
    for step in range(2):
        logits = norm(a @ encoder.attention[step].T, encoder.attention_norms.affine[step])
        mask = sorted_sparsemax(prior * logits)
        prior = prior * (1.3 - mask)
        d, a = transform(mask * f, step + 1)
        total, entropy = total + d, entropy - (mask * (mask + 1e-5).log()).sum() / (2 * 16)
    plain = functional.cross_entropy(network.head(total), y) + 0.5 * entropy
    fast = network.loss(x, torch.zeros(16, 0, dtype=torch.int64), y)
    assert_close(fast, plain)
    parameters = [each for each in network.parameters() if each.numel()]
    assert_close(*(torch.autograd.grad(loss, parameters) for loss in (fast, plain)))


def test_sparsity_loss_runs_from_zero_to_the_log_of_the_width():
    assert mask_entropy([torch.eye(8)[None]]).item() == pytest.approx(0, abs=1e-4)
    uniform = [torch.full((2, 8, 3), 1 / 8)] * 2
    assert mask_entropy(uniform).item() == pytest.approx(math.log(8), abs=1e-3)


def test_shares_weigh_steps_by_their_decisions_or_equally_without_any():
    masks = torch.tensor([[1, 0, 0], [0, 0.5, 0.5]]).expand(2, -1, -1)
    shares = aggregate(masks, torch.tensor([[3.0, 1], [0, 0]]))
    assert shares.tolist() == [[0.75, 0.125, 0.125], [0.5, 0.25, 0.25]]


def test_the_learning_rate_decays_by_steps():
    settings = TabNetSettings(learning_rate=0.02, decay_rate=0.5, decay_steps=4)
    network = settings.build(numbers(2))
    optimiser = settings.optimiser(network.parameters())
    schedule = settings.schedule(network, optimiser, steps=3)
    for _ in range(8):
        schedule.after_step()
    assert optimiser.param_groups[0]["lr"] == pytest.approx(0.005)


def autoencoder():
    """For the table columns a (two inputs), b and the category c."""
    shape = Shape(3, (3,), ("a", "b", "a", "c"), 2)
    return Autoencoder(TabNetSettings().build(shape).encoder, shape, ratio=0.5).eval()


def test_nothing_of_a_missing_cell_reaches_the_decoder():
    network, numeric, codes = autoencoder(), torch.randn(50, 3), torch.randint(3, (50, 1))
    network.initialise(numeric, torch.cat([codes, torch.zeros(50, 3, dtype=torch.int64)], dim=1))
    a_and_c = torch.tensor([1, 0, 1]).expand(50, -1)

    def guess(factors, codes):
        return network.reconstruct(numeric * torch.tensor(factors), torch.cat([codes, a_and_c], 1))

    assert torch.equal(guess([1, 1, 1], codes), guess([-2, 1, 5], 2 - codes))
    assert not torch.equal(guess([1, 1, 1], codes), guess([1, 2, 1], codes))


def test_guessing_the_mean_costs_one_per_hidden_column_that_varies():
    network, codes = autoencoder(), torch.randint(3, (50, 1))
    numeric = torch.randn(50, 3) * torch.tensor([9, 0, 1]) - 0.001  # b is constant
    known = torch.ones(50, 3, dtype=torch.bool)
    network.initialise(numeric, torch.cat([codes, ~known], dim=1))
    network.decoder.weight.data.zero_()
    assert network.errors(numeric, codes, known, known).mean().item() == pytest.approx(2)
    assert not network.errors(numeric, codes, known, ~known).any()
    assert not network.errors(numeric, codes, ~known, known).any()
