"""The line-up. A model's module is imported only when it is asked for."""

import importlib
from collections.abc import Iterable
from typing import Any

from tabduel.errors import InputError, unknown_name
from tabduel.models.base import Model
from tabduel.models.plugin import load_plugin, plugin_from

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
    "tabnet": "networks.tabnet.model",
    "node": "networks.node",
    "dnf-net": "networks.dnf_net",
    "cnn-1d": "networks.cnn_1d",
    "tabm": "networks.tabm",
    "realmlp": "networks.realmlp",
    "terrace": "networks.terrace.model",
}
# Outside the group "all": a variant that an option brings in, and models that need a download.
EXTRAS = {"tabnet-pretrained": "networks.tabnet.pretrained", "tabicl": "foundation.tabicl"}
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
        "terrace",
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
    "foundation": ("tabicl",),
    "all": tuple(MODULES),
}


def is_plugin(name: str) -> bool:
    return ":" in name


def get_model(name: str) -> Model:
    if is_plugin(name):
        return load_plugin(name)
    modules = MODULES | EXTRAS
    if name not in modules:
        raise unknown_name("model", name, [*modules, *GROUPS])
    return importlib.import_module(f"tabduel.models.{modules[name]}").MODEL


def get_models(models: Any) -> list[Model]:
    """Models from names, groups, plug-ins' names, and estimator classes or objects.

    They come alone or in a list, and names may also have commas between them.
    """
    if isinstance(models, str):
        models = models.split(",")
    elif hasattr(models, "fit") or not isinstance(models, Iterable):  # a forest is iterable
        models = [models]
    found: dict[str, Model] = {}
    for given in models:
        for model in _models_for(given):
            found.setdefault(model.name, model)
    if not found:
        raise InputError("--models names no model; `tabduel models` lists them.")
    return list(found.values())


def _models_for(given: Any) -> list[Model]:
    if isinstance(given, str):
        name = given.strip()
        return [get_model(member) for member in GROUPS.get(name, [name]) if member]
    return [given if isinstance(given, Model) else plugin_from(given)]
