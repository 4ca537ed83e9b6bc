"""`models`: the line-up and each search space."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from tabduel.models.base import Model
from tabduel.models.registry import GROUPS, get_models
from tabduel.parameters import documented
from tabduel.study.checks import check_search
from tabduel.study.portfolio import SIZES, Portfolio


def _row(model: Model, space_name: str) -> dict[str, Any]:
    space = model.space(space_name)
    search = {name: str(each) for name, each in space.search.items()}
    for problem in ("classification", "regression"):
        search |= {
            f"{name} ({problem})": str(each) for name, each in getattr(space, problem).items()
        }
    return {
        "model": model.name,
        "family": model.family,
        "summary": model.summary,
        "groups": [name for name, members in GROUPS.items() if model.name in members],
        "space": space_name if space_name in model.spaces else "compact",
        "default": model.with_defaults(space.default),
        "fixed": space.fixed,
        "search": search,
        "portfolio": {
            size: portfolio.changes(model.name)
            for size in SIZES
            if (portfolio := Portfolio.learnt(space_name, size)).changes(model.name)
        },
    }


@documented()
def list_models(
    models: str | Iterable[str] = "all,foundation", space: str = "compact"
) -> pd.DataFrame:
    """One row per model, with its default, what its search varies, and its portfolio.

    Examples
    --------
    >>> tabduel.list_models("default").search
    """
    check_search(space)
    return pd.DataFrame([_row(model, space) for model in get_models(models)])
