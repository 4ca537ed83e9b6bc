"""How many of a table's rows a time budget can afford."""

from collections.abc import Sequence

from tabduel.models.base import Model, Size
from tabduel.study.arm import fit_size
from tabduel.study.budget import Budget
from tabduel.study.portfolio import Portfolio, size_name
from tabduel.tables.table import Table

FOLDS, TRAINING_SHARE = 5, 0.64
USABLE_SHARE = 0.8  # of a family's time, once start-up and the report are paid for
FEWEST_ROWS = 2000  # a smaller table gets repeated folds, which cost as much
STEP = 0.9


def affordable_rows(
    table: Table, models: Sequence[Model], space: str, budget: Budget
) -> int | None:
    """The most rows at which each family can finish its first configuration, or None for all."""
    families = {model.family for model in models} - {"baseline"}
    if budget.seconds is None or not families:
        return None
    share = USABLE_SHARE * budget.seconds * budget.workers / len(families)
    per_fit = min(share / FOLDS, USABLE_SHARE * budget.seconds / len(families))

    rows = total = len(table.target)
    portfolio = Portfolio.learnt(space, size_name(total))

    def first_cost(family: str, size: Size) -> float:
        """Of the default that the time plan starts the family with."""
        _, seconds = min(
            (
                portfolio.turn(m.name, 0),
                m.cost(portfolio.configurations(m.name, m.space(space))[0], size),
            )
            for m in models
            if m.family == family
        )
        return seconds

    def affordable(rows: int) -> bool:
        size = fit_size(int(TRAINING_SHARE * rows), table.schema)
        return all(first_cost(family, size) <= per_fit for family in families)

    while rows > FEWEST_ROWS and not affordable(rows):
        rows = max(FEWEST_ROWS, int(round(rows * STEP, -2)))
    return rows if rows < total else None
