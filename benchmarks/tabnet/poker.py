"""TabNet on poker hands, with the paper's preset and with variants of it."""

import time
from argparse import Namespace

import numpy as np
import pandas as pd
from study import Figures, run

from tabduel.models import TabNetClassifier
from tabduel.models.networks.tabnet.presets import preset


def hand_classes(cards: np.ndarray) -> np.ndarray:
    """By the rules of poker, from rows of five suits and ranks in turn. An ace is 1."""
    suits, ranks = cards[:, ::2], np.sort(cards[:, 1::2], axis=1)
    pairs = ((ranks[:, :, None] == ranks[:, None]).sum(axis=(1, 2)) - 5) // 2  # of equal ranks
    flush, royal = np.ptp(suits, axis=1) == 0, (ranks == [1, 10, 11, 12, 13]).all(axis=1)
    straight = royal | ((pairs == 0) & (np.ptp(ranks, axis=1) == 4))
    best_first = [flush & royal, flush & straight, pairs == 6, pairs == 4, flush, straight]
    return np.select([*best_first, pairs == 3, pairs == 2, pairs == 1], range(9, 0, -1))


def dealt(hands: int) -> np.ndarray:
    deck = np.random.default_rng(0).random((hands, 52)).argsort(axis=1)[:, :5]
    return np.stack([deck // 13 + 1, deck % 13 + 1], axis=2).reshape(hands, 10)


# The preset's architecture and decay, otherwise trained as our defaults are.
REGULARISED = {
    **{key: preset("poker-hand")[key] for key in ("n_steps", "n_shared", "n_independent")},
    **{"lambda_sparse": 1e-6, "virtual_batch_size": 1024, "decay_rate": 0.95},
    **{"cat_emb_dim": 8, "max_epochs": 700, "patience": 700},
}
POKER = {
    "regularised": REGULARISED,
    "no-weight-decay": REGULARISED | {"weight_decay": 0.0},
    "one-number-a-level": REGULARISED | {"cat_emb_dim": 1},
    "preset": preset("poker-hand") | {"early_stopping": False},  # as in the paper's last fit
}


def fit_poker(name: str, seed: int, options: Namespace) -> Figures:
    """Every column is a category. The test is on 200,000 fresh hands."""
    X = pd.read_csv(options.data / "poker-hand-training-true.data", header=None)
    y, test = X.pop(10).to_numpy(), dealt(200_000)
    assert (hand_classes(X.to_numpy()) == y).all()
    model = TabNetClassifier(**POKER[name], random_state=seed, device=options.device)
    started = time.monotonic()
    model.fit(X.astype("category"), y)
    return {
        "seconds": time.monotonic() - started,
        "training rows": model.score(X.astype("category"), y),
        "fresh hands": model.score(pd.DataFrame(test).astype("category"), hand_classes(test)),
    }


if __name__ == "__main__":
    run(fit_poker, list(POKER), seeds=1)
