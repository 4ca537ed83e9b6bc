"""The settings that Arik and Pfister publish for each of their tables."""

from tabduel.errors import unknown_name
from tabduel.models.space import Params

_NAMES = (
    *("n_d", "n_a", "n_steps", "gamma", "lambda_sparse", "batch_size", "virtual_batch_size"),
    *("momentum", "learning_rate", "decay_rate", "decay_steps", "max_steps"),
)
_PUBLISHED = {
    "syn1": (16, 16, 4, 2.0, 0.02, 3000, 100, 0.3, 0.02, 0.7, 200, 4000),
    "syn2": (16, 16, 4, 2.0, 0.01, 3000, 100, 0.3, 0.02, 0.7, 200, 4000),
    "syn3": (16, 16, 4, 2.0, 0.01, 3000, 100, 0.3, 0.02, 0.7, 200, 4000),
    "syn4": (16, 16, 5, 1.5, 0.005, 3000, 100, 0.3, 0.02, 0.7, 200, 4000),
    "syn5": (16, 16, 5, 1.5, 0.005, 3000, 100, 0.3, 0.02, 0.7, 200, 4000),
    "syn6": (16, 16, 5, 1.5, 0.005, 3000, 100, 0.3, 0.02, 0.7, 200, 4000),
    "forest-cover": (64, 64, 5, 1.5, 1e-4, 16384, 512, 0.3, 0.02, 0.95, 500, 130_000),
    "poker-hand": (16, 16, 4, 1.5, 1e-6, 4096, 1024, 0.05, 0.01, 0.95, 500, 50_000),
    "sarcos-s": (8, 8, 3, 1.2, 1e-4, 4096, 256, 0.1, 0.01, 0.95, 8000, 600_000),
    "sarcos-m": (64, 64, 7, 1.5, 1e-4, 4096, 128, 0.2, 0.01, 0.95, 8000, 600_000),
    "sarcos-l": (128, 128, 5, 1.5, 1e-4, 4096, 128, 0.2, 0.02, 0.9, 8000, 600_000),
    "higgs-s": (24, 26, 5, 1.5, 1e-6, 16384, 512, 0.4, 0.02, 0.9, 20_000, 870_000),
    "higgs-m": (96, 32, 8, 2.0, 1e-6, 8192, 256, 0.1, 0.025, 0.9, 10_000, 370_000),
    "rossmann": (32, 32, 5, 1.2, 1e-3, 4096, 512, 0.2, 0.002, 0.95, 2000, 15_000),
    "mushroom": (8, 8, 3, 1.5, 1e-3, 2048, 128, 0.1, 0.01, 0.8, 400, 10_000),
    "adult": (16, 16, 5, 1.5, 1e-4, 4096, 128, 0.02, 0.02, 0.4, 2500, 7700),
}
PRESETS = tuple(_PUBLISHED)
# Plain Adam, and one number per category.
PLAIN: Params = {"weight_decay": 0.0, "averaging": False, "gradient_norm": None, "cat_emb_dim": 1}


def preset(name: str) -> Params:
    if name not in _PUBLISHED:
        raise unknown_name("TabNet preset", name, PRESETS)
    published: Params = dict(zip(_NAMES, _PUBLISHED[name], strict=True))
    return {
        **PLAIN,
        **published,
        "n_shared": 1 if name == "sarcos-s" else 2,
        "n_independent": 2,
        "head_bias": name.startswith(("sarcos", "rossmann")),  # the authors' regressors have one
        # An epoch is at least one step, so only `max_steps` ends training.
        "max_epochs": published["max_steps"],
        "patience": published["max_steps"],
    }
