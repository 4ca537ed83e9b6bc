"""How many of a table's rows a time budget can afford."""

from collections.abc import Sequence

from tabduel.models.base import Model
from tabduel.search.arm import fit_size
from tabduel.search.budget import Budget
from tabduel.search.portfolio import Portfolio, size_name
from tabduel.tables.table import Table

FOLDS, TRAINING_SHARE = 5, 0.64
USABLE_SHARE = 0.8  # of a family's time, once start-up and the report are paid for
FEWEST_ROWS = 2000  # a smaller table gets repeated folds, which cost as much
STEP = 0.9


def affordable_rows(
    table: Table, models: Sequence[Model], space: str, budget: Budget
) -> int | None:
    """The most rows at which each family can finish its cheapest default, or None for all."""
    families = {model.family for model in models} - {"baseline"}
    if budget.seconds is None or not families:
        return None
    share = USABLE_SHARE * budget.seconds * budget.workers / len(families)
    per_fit = min(share / FOLDS, USABLE_SHARE * budget.seconds / len(families))

    def affordable(rows: int) -> bool:
        size = fit_size(int(TRAINING_SHARE * rows), table.schema)
        portfolio = Portfolio.learnt(space, size_name(size.rows))
        return families <= {
            model.family
            for model in models
            if model.cost(portfolio.configurations(model.name, model.space(space))[0], size)
            <= per_fit
        }

    rows = total = len(table.target)
    while rows > FEWEST_ROWS and not affordable(rows):
        rows = max(FEWEST_ROWS, int(round(rows * STEP, -2)))
    return rows if rows < total else None
