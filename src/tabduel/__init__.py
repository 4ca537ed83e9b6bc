"""Trees or neural networks for your table? A verdict, the evidence and a model to use."""

import importlib
from typing import TYPE_CHECKING, Any

from tabduel.errors import InputError, TabduelError

if TYPE_CHECKING:
    from tabduel.commands.benchmark import benchmark
    from tabduel.commands.compare import compare
    from tabduel.commands.curate import curate
    from tabduel.commands.explain import explain
    from tabduel.commands.export import export
    from tabduel.commands.inspect import inspect
    from tabduel.commands.load import load
    from tabduel.commands.load_model import load_model
    from tabduel.commands.models import list_models
    from tabduel.commands.predict import predict, predict_to_file
    from tabduel.commands.report import report
    from tabduel.commands.why import why
    from tabduel.estimators import TabduelClassifier, TabduelRegressor
    from tabduel.run import Run

__version__ = "0.4.0"
__all__ = [
    "InputError",
    "Run",
    "TabduelClassifier",
    "TabduelError",
    "TabduelRegressor",
    "benchmark",
    "compare",
    "curate",
    "explain",
    "export",
    "inspect",
    "list_models",
    "load",
    "load_model",
    "predict",
    "predict_to_file",
    "report",
    "why",
]

# Every other call is in the module of `commands` that has its name.
_MODULES = {
    "Run": "run",
    "TabduelClassifier": "estimators",
    "TabduelRegressor": "estimators",
    "list_models": "commands.models",
    "predict_to_file": "commands.predict",
}


def __getattr__(name: str) -> Any:
    """Import a command when it is first used, so that `import tabduel` stays quick."""
    if name in ("models", "probes"):
        return importlib.import_module(f"tabduel.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'tabduel' has no attribute {name!r}")
    module = _MODULES.get(name, f"commands.{name}")
    return getattr(importlib.import_module(f"tabduel.{module}"), name)


def __dir__() -> list[str]:
    return __all__
