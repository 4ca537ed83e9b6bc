"""Seconds per training epoch beside each network's usual package, at the same architecture.

    pip install --no-deps --target peers skorch tabulate tqdm rtdl_revisiting_models tabm \\
        rtdl_num_embeddings
    OMP_NUM_THREADS=1 PYTHONPATH=peers python benchmarks/network_speed.py

Our side is a whole fit of a learner, set-up included. The packages without a training loop get a
bare one on tensors, as in their examples. The two sides take turns, and the first turn warms up.
"""

import time
import warnings

import numpy as np
import torch
from torch import nn

from tabduel.models.base import Deadline, Rows
from tabduel.models.encoding import Inputs
from tabduel.models.registry import get_model

COLUMNS, BATCH, TURNS = 16, 256, 3
RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(10_240, COLUMNS)).astype(np.float32), RANDOM.integers(0, 2, 10_240)


def ours(model, rows, epochs, **params):
    params |= {"batch_size": BATCH, "max_epochs": epochs, "early_stopping": False}
    learner = get_model(model).learner(params | {"averaging": False}, 2, 0)
    inputs = Inputs(X[:rows], np.empty((rows, 0), np.int32), (), tuple(map(str, range(COLUMNS))))
    learner.fit(Rows(inputs, Y[:rows]), None, Deadline())
    return learner.network


def bare_loop(network, forward, rows, epochs, clip=None):
    x, y, optimiser = torch.tensor(X), torch.tensor(Y), torch.optim.AdamW(network.parameters())
    for _ in range(epochs):
        for batch in torch.randperm(rows).split(BATCH):
            output = forward(x[batch]).reshape(-1, 2)
            target = y[batch].repeat_interleave(len(output) // len(batch))
            optimiser.zero_grad()
            nn.functional.cross_entropy(output, target).backward()
            if clip:
                nn.utils.clip_grad_norm_(network.parameters(), clip)
            optimiser.step()
    return network


def mlp(rows, epochs):
    from skorch import NeuralNetClassifier

    def peer():
        hidden = [(nn.Linear(n, 192), nn.ReLU(), nn.Dropout(0.1)) for n in (COLUMNS, 192)]
        network = nn.Sequential(*hidden[0], *hidden[1], nn.Linear(192, 2))
        options = {"criterion": nn.CrossEntropyLoss, "optimizer": torch.optim.AdamW, "lr": 2e-3}
        options |= {"batch_size": BATCH, "max_epochs": epochs, "train_split": None, "verbose": 0}
        NeuralNetClassifier(network, iterator_train__shuffle=True, **options).fit(
            X[:rows], Y[:rows]
        )
        return network

    return peer, lambda: ours("mlp", rows, epochs, depth=2, width=192, dropout=0.1, bins=0)


def ft_transformer(rows, epochs):
    from rtdl_revisiting_models import FTTransformer

    def peer():
        design = FTTransformer.get_default_kwargs(3)
        network = FTTransformer(n_cont_features=COLUMNS, cat_cardinalities=[], d_out=2, **design)
        return bare_loop(network, lambda x: network(x, None), rows, epochs)

    design = {"blocks": 3, "width": 192, "heads": 8, "hidden_factor": 4 / 3, "bins": 0}
    return peer, lambda: ours("ft-transformer", rows, epochs, attention_dropout=0.2, **design)


def tabm(rows, epochs):
    from rtdl_num_embeddings import PiecewiseLinearEmbeddings, compute_bins
    from tabm import TabM

    def peer():
        bins = compute_bins(torch.tensor(X[:rows]), 48)
        embeddings = PiecewiseLinearEmbeddings(bins, 16, activation=False, version="B")
        network = TabM.make(n_num_features=COLUMNS, num_embeddings=embeddings, d_out=2)
        return bare_loop(network, network, rows, epochs, clip=1.0)

    design = {"k": 32, "blocks": 2, "width": 512, "bins": 48, "numeric_size": 16}
    return peer, lambda: ours("tabm", rows, epochs, **design)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for pair, rows, epochs in ((mlp, 10_240, 10), (ft_transformer, 2048, 1), (tabm, 2048, 1)):
        seconds, sizes = np.zeros((TURNS + 1, 2)), [0, 0]
        for turn in range(TURNS + 1):
            for side, fit in enumerate(pair(rows, epochs)):
                started = time.perf_counter()
                sizes[side] = sum(each.numel() for each in fit().parameters())
                seconds[turn, side] = (time.perf_counter() - started) / epochs
        (peer, own), ratios = np.median(seconds[1:], axis=0), seconds[1:, 0] / seconds[1:, 1]
        print(
            f"{pair.__name__}, {rows:,} rows: peer {peer:.3f} s, tabduel {own:.3f} s,",
            f"ratio {np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f});",
            f"parameters {sizes[0]:,} and {sizes[1]:,}",
        )
