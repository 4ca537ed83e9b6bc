"""TabNet as a contestant: its search spaces and its cost."""

import math
from functools import partial

from tabduel.models.base import Model, Size
from tabduel.models.encoding import GAUSSIAN, Encoding
from tabduel.models.networks.learner import settings_of
from tabduel.models.networks.tabnet.learner import TabNetLearner
from tabduel.models.networks.tabnet.presets import PLAIN
from tabduel.models.networks.tabnet.settings import TabNetSettings
from tabduel.models.space import Choice, LogUniform, Params, Rounded, Space, Uniform


def _cost(params: Params, size: Size) -> float:
    net = settings_of(TabNetSettings, params)
    width, layers = net.n_d + net.n_a, (net.n_steps + 1) * (net.n_shared + net.n_independent)
    steps = math.ceil(size.rows / net.rows_per_batch(size.rows))
    per_row = layers * width * (1.2e-8 + 2e-10 * width)
    per_row += net.n_steps * size.columns * (3e-8 + 3e-10 * width)
    epoch = (steps + 1) * (1e-3 + 2.5e-4 * layers) + size.rows * per_row
    epochs = min(net.epochs(size.rows), net.patience + 70)
    return epochs * epoch * (3 if net.pretrain else 1)


MODEL = Model(
    name="tabnet",
    family="networks",
    libraries=("torch",),
    summary="TabNet: steps of sparse attention choose the columns to read in each row",
    learner=partial(TabNetLearner, TabNetSettings),
    spaces={
        "compact": Space(
            GAUSSIAN,
            search={
                "n_d": Choice([8, 16, 24, 32]),
                "n_a": Choice([8, 16, 24]),
                "n_steps": Choice([1, 2, 3, 4]),
                "n_independent": Choice([1, 2]),
                "gamma": Uniform(1, 2),
                "lambda_sparse": LogUniform(1e-4, 0.05),
                "learning_rate": LogUniform(8e-3, 0.04),
                "weight_decay": LogUniform(0.01, 0.5),
            },
        ),
        # Shwartz-Ziv and Armon's, except that γ starts at 1 where theirs starts at 0.3.
        "paper": Space(
            Encoding("standard"),
            default={
                **PLAIN,
                "n_d": 32,
                "n_a": 32,
                "n_steps": 5,
                "gamma": 1.5,
                "n_shared": 2,
                "n_independent": 2,
                "lambda_sparse": 1e-4,
                "learning_rate": 0.02,
                "batch_size": 4096,
                "virtual_batch_size": 512,
                "max_epochs": 1000,
                "patience": 100,
            },
            search={
                "n_d": Rounded(Uniform(20, 60)),
                "n_a": Rounded(Uniform(20, 60)),
                "n_steps": Choice(range(1, 9)),
                "gamma": Uniform(1, 2),
                "learning_rate": LogUniform(math.exp(-5), 1),
                "epsilon": Uniform(math.exp(-5), math.exp(-1)),
                "batch_size": Choice([512, 1024, 2048, 4096, 8192]),
            },
        ),
    },
    cost=_cost,
)
