"""Trees or neural networks for your table? A verdict, the evidence and a model to use."""

import importlib
from typing import TYPE_CHECKING, Any

from tabduel.errors import InputError, TabduelError

if TYPE_CHECKING:
    from tabduel.commands.benchmark import benchmark
    from tabduel.commands.compare import compare
    from tabduel.commands.curate import curate
    from tabduel.commands.explain import explain
    from tabduel.commands.inspect import inspect
    from tabduel.commands.models import list_models
    from tabduel.commands.predict import predict, predict_to_file
    from tabduel.commands.report import report
    from tabduel.commands.run import Run, load
    from tabduel.commands.why import why

__version__ = "0.3.0"
__all__ = [
    "InputError",
    "Run",
    "TabduelError",
    "benchmark",
    "compare",
    "curate",
    "explain",
    "inspect",
    "list_models",
    "load",
    "predict",
    "predict_to_file",
    "report",
    "why",
]

_COMMANDS = {
    "Run": "run",
    "benchmark": "benchmark",
    "compare": "compare",
    "curate": "curate",
    "explain": "explain",
    "inspect": "inspect",
    "list_models": "models",
    "load": "run",
    "predict": "predict",
    "predict_to_file": "predict",
    "report": "report",
    "why": "why",
}


def __getattr__(name: str) -> Any:
    """Import a command when it is first used, so that `import tabduel` stays quick."""
    if name in ("models", "probes"):
        return importlib.import_module(f"tabduel.{name}")
    if name not in _COMMANDS:
        raise AttributeError(f"module 'tabduel' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tabduel.commands.{_COMMANDS[name]}"), name)
