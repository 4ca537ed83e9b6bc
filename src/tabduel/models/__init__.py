"""The contestants. Every network is exported here as a scikit-learn classifier and regressor."""

import importlib
from typing import Any

_NETWORKS = (
    "MLP",
    "ResNet",
    "FTTransformer",
    "SAINT",
    "TabNet",
    "NODE",
    "DNFNet",
    "CNN1D",
    "TabM",
    "RealMLP",
    "Terrace",
)
_EXPORTS = {
    f"{network}{kind}": "tabnet.estimators" if network == "TabNet" else "estimators"
    for network in _NETWORKS
    for kind in ("Classifier", "Regressor")
} | {"TabNetPretrainer": "tabnet.pretrainer"}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    """Import torch only when a network is asked for."""
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.networks.{_EXPORTS[name]}"), name)
