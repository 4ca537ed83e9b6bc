import copy
import subprocess
import sys

import torch
from torch import nn

from tabduel.models.networks.adamw import AdamW


def test_it_steps_as_torch_does_and_leaves_a_parameter_without_a_gradient_alone():
    torch.manual_seed(0)
    ours = nn.ModuleList([nn.Linear(3, 2), nn.Linear(3, 2)])
    theirs, x = copy.deepcopy(ours), torch.randn(8, 3)
    options = {"lr": 0.1, "weight_decay": 0.3, "betas": (0.8, 0.9)}
    for network, kind in ((ours, AdamW), (theirs, torch.optim.AdamW)):
        optimiser = kind(network.parameters(), **options)
        for step in range(7):
            optimiser.zero_grad()
            network[step % 3 == 0](x).square().sum().backward()
            optimiser.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_training_does_not_import_the_compiler():
    script = """
import sys
from tabduel.models import MLPRegressor
MLPRegressor(max_epochs=1, one_cycle=True).fit([[0], [1], [2], [3]], [0, 1, 2, 3])
sys.exit("torch._dynamo" in sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)
