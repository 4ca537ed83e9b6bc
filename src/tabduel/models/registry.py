"""The line-up. A model's module is imported only when it is asked for."""

import importlib
from collections.abc import Iterable

from tabduel.errors import InputError, unknown_name
from tabduel.models.base import Model

MODULES = {
    "linear": "linear",
    "svm": "svm",
    "random-forest": "trees.random_forest",
    "gradient-boosting": "trees.gradient_boosting",
    "hist-gradient-boosting": "trees.hist_gradient_boosting",
    "xgboost": "trees.xgboost",
    "lightgbm": "trees.lightgbm",
    "catboost": "trees.catboost",
    "mlp": "networks.mlp",
    "resnet": "networks.resnet",
    "ft-transformer": "networks.ft_transformer",
    "saint": "networks.saint",
    "tabnet": "networks.tabnet",
    "node": "networks.node",
    "dnf-net": "networks.dnf_net",
    "cnn-1d": "networks.cnn_1d",
    "tabm": "networks.tabm",
    "realmlp": "networks.realmlp",
}
# Variants that an option brings in. They are in no group.
EXTRAS = {"tabnet-pretrained": "networks.tabnet.pretrained"}
GROUPS = {
    "default": (
        "linear",
        "random-forest",
        "xgboost",
        "lightgbm",
        "catboost",
        "mlp",
        "resnet",
        "tabm",
    ),
    "grinsztajn": (
        "random-forest",
        "gradient-boosting",
        "hist-gradient-boosting",
        "xgboost",
        "mlp",
        "resnet",
        "ft-transformer",
        "saint",
    ),
    "shwartz-ziv": ("xgboost", "tabnet", "node", "dnf-net", "cnn-1d", "catboost", "svm"),
    "all": tuple(MODULES),
}


def is_plugin(name: str) -> bool:
    return ":" in name


def get_model(name: str) -> Model:
    if is_plugin(name):
        from tabduel.models.plugin import load_plugin

        return load_plugin(name)
    modules = MODULES | EXTRAS
    if name not in modules:
        raise unknown_name("model", name, [*modules, *GROUPS])
    return importlib.import_module(f"tabduel.models.{modules[name]}").MODEL


def get_models(names: str | Iterable[str]) -> list[Model]:
    """Models from names, groups and plug-ins, given as a list or with commas between."""
    listed = [name.strip() for name in (names.split(",") if isinstance(names, str) else names)]
    expanded = [member for name in listed if name for member in GROUPS.get(name, [name])]
    if not expanded:
        raise InputError("--models names no model; `tabduel models` lists them.")
    return [get_model(name) for name in dict.fromkeys(expanded)]
