"""PyTorch modules that join a study as `torch_plugins:Name`."""

from typing import ClassVar

import torch
from torch import nn


class Tiny(nn.Module):
    display_name = "Tiny net"
    search_space: ClassVar = {"width": [4], "learning_rate": [0.03], "max_epochs": [4]}

    def __init__(self, numbers, cardinalities, outputs, width=8):
        super().__init__()
        self.levels = nn.ModuleList(nn.Embedding(count, width) for count in cardinalities)
        self.first, self.last = nn.Linear(numbers, width), nn.Linear(width, outputs)

    def forward(self, numeric, codes):
        embedded = (table(codes[:, at]) for at, table in enumerate(self.levels))
        return self.last(torch.tanh(self.first(numeric) + sum(embedded)))
