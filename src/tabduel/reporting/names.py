"""Plug-ins under their display names, for people. Files for programs keep `module:Name`."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from tabduel.analysis.comparison import Comparison
from tabduel.metrics import Metric
from tabduel.papers import Paper
from tabduel.tables.table import Task

if TYPE_CHECKING:
    from tabduel.analysis.benchmark.result import Benchmark

Result = TypeVar("Result", Comparison, "Benchmark")


def for_display(result: Result) -> Result:
    """A copy in which each model has its display name, wherever it occurs."""
    names = {model: name for model, name in result.display_names.items() if name != model}
    return _renamed(result, names) if names else result


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    match value:
        case Task() | Metric() | Paper():  # they name no model
            return value
        case str():
            return names.get(value, value)
        case pd.Series():
            return value.rename(index=names)
        case pd.DataFrame():
            return value.rename(index=names).replace({"model": names})
        case dict():
            return {_renamed(key, names): _renamed(each, names) for key, each in value.items()}
        case list() | tuple():
            make = getattr(value, "_make", type(value))  # a named tuple has the first
            return make(_renamed(each, names) for each in value)
    if is_dataclass(value) and not isinstance(value, type):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        return replace(value, **_renamed(parts, names))
    return value
