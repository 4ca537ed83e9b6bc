"""DNF-Net's parts against closed forms and direct formulas."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from tabduel.models import DNFNetClassifier
from tabduel.models.networks.base import Shape
from tabduel.models.networks.dnf_net import DNFNetSettings
from tabduel.models.networks.formulas import FeatureMasks, Formulas, Localisation, soft_and, soft_or


def test_gates_on_truth_values():
    totals = torch.tensor([4.0, 2.0])  # four values: all true, then one false
    assert soft_and(totals, 4).tolist() == pytest.approx([0.9051, -0.4621], abs=5e-5)
    assert_close(soft_or(totals, 4), -soft_and(-totals, 4))


def test_formulas_equal_a_loop_over_their_conjunctions():
    formulas, x, mask = Formulas(8, 3), 3 * torch.randn(5, 3), torch.randint(2, (8, 3))
    formulas.bias.data.normal_(mean=2)
    triples = zip(formulas.weight.unbind(1), formulas.bias.unbind(1), strict=True)
    expected = []
    for i, count in enumerate([6, 9, 12, 15] * 2):
        total = 0
        for _ in range(count // 3):
            weight, bias = next(triples)
            for literals in ((x * mask[i]) @ weight.T + bias.T).tanh().split([2, 4, 6], dim=1):
                total += (literals.sum(dim=1) - literals.shape[1] + 1.5).tanh()
        expected.append((total + count - 1.5).tanh())
    assert_close(formulas(x, mask), torch.stack(expected, dim=1))


def test_masks_start_on_with_a_known_penalty():
    masks = FeatureMasks(40, 2, beta=1.0)
    assert masks.penalty().item() == pytest.approx(0.5625)
    assert torch.equal(masks(), masks.fixed)
    assert masks.fixed.any(dim=1).all()


def test_fixed_masks_keep_columns_at_five_rates():
    kept = FeatureMasks(24, 2000, beta=1.0).fixed.view(6, -1).mean(dim=1)
    assert kept.tolist() == pytest.approx([0.1, 0.3, 0.5, 0.7, 0.9, 0.1], abs=0.02)


def test_the_learnt_mask_is_a_step_with_the_gradient_of_a_tanh():
    masks = FeatureMasks(4, 1, beta=1.0)
    weight = masks.weight.data = torch.tensor([[-2.0], [-0.5], [0.5], [2.0]])
    assert masks().flatten().tolist() == [1, 0, 0, 1]
    masks().sum().backward()
    assert_close(masks.weight.grad, weight.sign() / (2 * (weight.abs() - 1).cosh() ** 2))


def test_localisation_equals_the_direct_formula():
    layer = Localisation(8, 3)
    x = torch.cat([torch.randn(5, 3), layer.centre.data[:1], torch.full((1, 3), 1e30)])
    nearness = (-((x[:, None] - layer.centre) * layer.scale).norm(dim=2)).exp()
    weights = layer(x)
    assert_close(weights, (torch.tensor(2.0).sigmoid() * nearness).softmax(dim=1))
    assert (weights.amax(dim=1) / weights.amin(dim=1) < torch.e).all()


def test_parameter_count():
    network = DNFNetSettings(formulas=64).build(Shape(10, (), (), 3))
    assert sum(p.numel() for p in network.parameters()) == 31_685


def test_a_smaller_beta_selects_fewer_columns():
    X = np.random.default_rng(0).normal(size=(200, 10))
    selected = []
    for beta in (0.1, 1.6):
        model = DNFNetClassifier(beta=beta, max_epochs=4, early_stopping=False, random_state=0)
        selected.append(model.fit(X, X[:, 0] > 0).learner_.network.masks().sum())
    assert selected[0] < selected[1] / 2
