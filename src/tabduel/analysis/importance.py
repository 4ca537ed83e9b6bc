"""Which columns matter: how much a loss grows when one column's values are shuffled."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tabduel.analysis.gap import t_quantile
from tabduel.metrics import Metric, RowWeights
from tabduel.store.state import Explanation


def shuffled_copies(
    features: pd.DataFrame, columns: pd.Index, random: np.random.Generator
) -> pd.DataFrame:
    """The rows as they are, then a copy for each of `columns` in which that one is shuffled."""
    rows, stacked = len(features), {}
    for name, values in features.items():
        order = np.tile(np.arange(rows), (len(columns) + 1, 1))
        if name in columns:
            order[1 + columns.get_loc(name)] = random.permutation(rows)
        stacked[name] = values.iloc[order.ravel()].reset_index(drop=True)
    return pd.DataFrame(stacked)


def loss_increases(
    metric: Metric, target: np.ndarray, predicted: np.ndarray, weight: RowWeights
) -> list[float]:
    """Per column, from the predictions for `shuffled_copies`."""
    copies = np.split(predicted, len(predicted) // len(target))
    intact, *shuffled = (metric.loss(metric.score(target, each, weight)) for each in copies)
    return [loss - intact for loss in shuffled]


@dataclass(frozen=True)
class Importance:
    # By column and model: `importance`, its 95% interval `low` to `high`, and TabNet's `share`.
    table: pd.DataFrame
    masks: pd.DataFrame | None  # TabNet's mean mask, steps × columns
    row_shares: pd.DataFrame | None  # for the first rows that the user asked about
    agreement: float | None  # the rank correlation of TabNet's shares with its own importances
    misplaced: float | None  # TabNet's share on columns whose shuffling costs it nothing

    @classmethod
    def of(cls, saved: Explanation, repeats: float) -> Self:
        columns, tables = saved.columns, []
        for model, by_fold in saved.increases.items():
            increases = pd.DataFrame(by_fold, columns=columns)
            mean, error = increases.mean(), increases.std() / (len(increases) / repeats) ** 0.5
            reach = t_quantile(round(len(increases) / repeats)) * error
            figures = {"importance": mean, "low": mean - reach, "high": mean + reach}
            tables.append(pd.DataFrame({"column": columns, "model": model, **figures}))
        table = pd.concat(tables, ignore_index=True)
        tabnet = saved.tabnet
        if tabnet is None:
            return cls(table, None, None, None, None)
        own = table.model == tabnet.model
        table.loc[own, "share"] = tabnet.shares
        ranks = table.loc[own, ["importance", "share"]].rank()
        agreement = float(ranks.corr().iloc[0, 1]) if (ranks.nunique() > 1).all() else None
        masks, rows = (pd.DataFrame(each, columns=columns) for each in (tabnet.masks, tabnet.rows))
        misplaced = float(table.share[own & (table.low <= 0)].sum())
        return cls(table, masks, rows if len(rows) else None, agreement, misplaced)

    def ranked(self) -> list[str]:
        """The columns, by their importance to the first model."""
        first = self.table[self.table.model == self.table.model[0]]
        return list(first.sort_values("importance", ascending=False, kind="stable").column)
