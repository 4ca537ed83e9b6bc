"""The contestants. Every network is exported here as a scikit-learn classifier and regressor."""

import importlib
from typing import Any

_NETWORKS = {
    "MLP": "mlp",
    "ResNet": "resnet",
    "FTTransformer": "ft_transformer",
    "SAINT": "saint",
    "TabNet": "tabnet",
    "NODE": "node",
    "DNFNet": "dnf_net",
    "CNN1D": "cnn_1d",
    "TabM": "tabm",
    "RealMLP": "realmlp",
}
_EXPORTS = {
    f"{network}{kind}": module
    for network, module in _NETWORKS.items()
    for kind in ("Classifier", "Regressor")
} | {"TabNetPretrainer": "tabnet"}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    """Import torch only when a network is asked for."""
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.networks.{_EXPORTS[name]}"), name)
