"""How many folds, and how many of a table's rows, a time budget can afford."""

import math
from collections import defaultdict
from collections.abc import Sequence

from tabduel.models.base import Model, Size
from tabduel.study.arm import fit_size
from tabduel.study.budget import Budget
from tabduel.study.duel.plan import CORE
from tabduel.study.portfolio import Portfolio, size_name
from tabduel.tables.table import FOLDS, Table, Task

TRAINING_SHARE = 0.64
USABLE_SHARE = 0.65  # of a family's time, once start-up, refits and the report are paid for
FEWEST_FOLDS = 3  # with two, nothing could be said of the noise of training
FEWEST_ROWS = 2000
ROWS_FOR_FEWER_FOLDS = 5000  # a smaller table needs every row as a test row
BIG_TABLE = 12_000  # rows, from which the first folds leave time for a family's first three
STEP = 0.9


def _first_costs(models: Sequence[Model], space: str, rows: int, size: Size) -> list[list[float]]:
    """Per family, one fold's seconds for each of the first few configurations in its order."""
    portfolio, options = Portfolio.learnt(space, size_name(rows)), defaultdict(list)
    for model in models:
        for config, params in enumerate(portfolio.configurations(model.name, model.space(space))):
            place = config > 0, portfolio.turn(model.name, config)
            options[model.family].append((place, model.seconds(params, size)))
    for family in ("baseline", "foundation"):  # the one costs little, and the other can decline
        options.pop(family, None)
    return [[seconds for _, seconds in sorted(each)[:CORE]] for each in options.values()]


def _folds_for(costs: Sequence[float], budget: Budget) -> float:
    """How many folds at these costs each family's share of the budget pays for."""
    if budget.seconds is None or not costs:
        return math.inf
    seconds = USABLE_SHARE * budget.seconds
    return seconds * budget.workers / len(costs) / max(costs) if max(costs) <= seconds / 2 else 0


def affordable_rows(
    table: Table, models: Sequence[Model], space: str, budget: Budget, forward: bool = False
) -> int | None:
    """The most rows at which each family can finish one of its first few, or None for all."""

    def affordable(rows: int) -> bool:
        size = fit_size(int(TRAINING_SHARE * rows), table.schema)
        fewest = FOLDS if forward or rows < ROWS_FOR_FEWER_FOLDS else FEWEST_FOLDS
        cheapest = [min(each) for each in _first_costs(models, space, total, size)]
        return _folds_for(cheapest, budget) >= fewest

    rows = total = len(table.target)
    while rows > FEWEST_ROWS and not affordable(rows):
        rows = max(FEWEST_ROWS, int(round(rows * STEP, -2)))
    return rows if rows < total else None


def affordable_folds(
    task: Task, models: Sequence[Model], space: str, budget: Budget, forward: bool = False
) -> int:
    """How many folds to begin with. A big table gets fewer folds, and not weaker models."""
    split = task.split
    if budget.seconds is None or forward:
        return len(split.folds)
    if len(split.learnable()) < ROWS_FOR_FEWER_FOLDS:
        return FOLDS
    size = fit_size(len(split.folds[0].train), task.table.schema)
    first = CORE if len(split.learnable()) >= BIG_TABLE else 1
    costs = _first_costs(models, space, task.own_rows, size)
    folds = _folds_for([sum(each[:first]) for each in costs], budget)
    return int(min(max(folds, FEWEST_FOLDS), FOLDS))
