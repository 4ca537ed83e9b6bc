"""For two classes: whom to treat as positive, and what that costs. The last class is positive."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from tabduel.analysis.base_rates import over_representation
from tabduel.analysis.ensemble import Ensemble, blended
from tabduel.analysis.gap import Gap, mean_loss, paired_gap
from tabduel.analysis.held_out import by_row
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.analysis.verdict import FAMILIES
from tabduel.decisions.costs import Costs, cheapest_threshold
from tabduel.decisions.rates import at_true_rates
from tabduel.metrics import Metric, mean_with_influence
from tabduel.store.state import Weights

LIKELIER = 0.5  # the threshold without costs
DECILES = 10
POOR_RECALL, POOR_COST = 0.5, 1.05


@dataclass(frozen=True)
class Decile:
    """A tenth of the test rows. The first holds those most likely to be positive."""

    rows: float  # the share of all rows in it and the earlier ones: 0.1, 0.2…
    positives: float  # the share of all positives in those rows
    rate: float  # the share of its own rows that are positive
    lift: float  # `positives` over `rows`
    threshold: float  # its lowest probability


@dataclass(frozen=True)
class CostPerRow:
    """On test rows, in the user's units. Each fold chooses its thresholds on validation rows."""

    ensemble: float
    families: dict[str, float]  # each one's contestant
    trees_lead: Gap | None  # what trees save over networks; None unless both have a result
    everyone: float  # of treating every row as positive
    no_one: float
    likelier: float  # of the ensemble, if it predicted the likelier class
    saving: Gap  # the ensemble's, over the cheaper of `everyone` and `no_one`


@dataclass(frozen=True)
class Decision:
    costs: Costs | None
    threshold: float  # from which `predict` gives the positive label; 0.5 without costs
    cost_per_row: CostPerRow | None  # None without costs
    positive_share: float  # of the test rows
    gains: list[Decile]
    likelier_finds: float  # the share of the rarer class's rows that the likelier class gets right
    # With costs, it costs over 5% more than the threshold. Without, it finds under half of those.
    likelier_is_poor: bool

    @classmethod
    def of(
        cls,
        board: Scoreboard,
        shipped: Weights,
        ensemble: Ensemble,
        families: Mapping[str, Ensemble],
    ) -> Self:
        costs, rows = board.results.state.costs, np.concatenate(board.rows("test"))
        positive, weight = board.task.table.target[rows] == 1, _row_weights(board)[rows]
        probability = _probability(board, np.concatenate(ensemble.predictions))
        share = float(np.average(positive, weights=weight))
        rarer = positive == (share <= 0.5)
        right = (probability > LIKELIER) == positive
        finds = float(np.average(right[rarer], weights=weight[rarer])) if rarer.any() else 1.0
        cost = _cost_per_row(board, costs, ensemble, families) if costs else None
        poor = cost.likelier > POOR_COST * cost.ensemble if cost else finds < POOR_RECALL
        threshold = shipped_threshold(board, shipped)
        gains = _gains(positive, probability, weight)
        return cls(
            costs, LIKELIER if threshold is None else threshold, cost, share, gains, finds, poor
        )


def shipped_threshold(board: Scoreboard, weights: Weights) -> float | None:
    """For a blend, from all folds' held-out rows. No score is quoted from it."""
    if not (costs := board.results.state.costs):
        return None
    if not weights:
        return costs.break_even
    return _threshold(board, costs, *by_row(board, [weights] * len(board.folds)))


def _probability(board: Scoreboard, predicted: np.ndarray) -> np.ndarray:
    return at_true_rates(predicted, over_representation(board.results))[:, 1].astype(np.float64)


def _row_weights(board: Scoreboard) -> np.ndarray:
    """Per table row: the user's weight, and less for a class that a sample has too much of."""
    table, ratios = board.task.table, over_representation(board.results) or [1.0, 1.0]
    return table.weights_or_ones / np.take(ratios, table.target)


def _threshold(board: Scoreboard, costs: Costs, rows: np.ndarray, predicted: np.ndarray) -> float:
    target, units = board.task.table.target[rows], board.task.split.units[rows]
    probability, weight = _probability(board, predicted), _row_weights(board)[rows]
    return cheapest_threshold(costs, target, probability, weight, units)


def _cost_per_row(
    board: Scoreboard, costs: Costs, ensemble: Ensemble, families: Mapping[str, Ensemble]
) -> CostPerRow:
    metric = Metric(
        "cost",
        "cost per row",
        classification=True,
        higher_is_better=False,
        formula=lambda y, treated, weight: mean_with_influence(costs.per_row(y, treated), weight),
    )
    scored = metric, board.task.table.target, board.task.split
    weight, margin = _row_weights(board), board.results.state.margin

    def treated(blend: Ensemble) -> list[np.ndarray]:
        thresholds = (
            _threshold(board, costs, rows, blended(board, blend.by_fold[fold], fold, "validation"))
            for fold, rows in enumerate(board.rows("validation"))
        )
        pairs = zip(blend.predictions, thresholds, strict=True)
        return [_probability(board, each) >= threshold for each, threshold in pairs]

    def cost(choices: list[np.ndarray]) -> float:
        return mean_loss(*scored, choices, weight)

    ours, sides = treated(ensemble), {name: treated(each) for name, each in families.items()}
    everyone, no_one = ([np.full(len(each), alike) for each in ours] for alike in (True, False))
    trees, networks = map(sides.get, FAMILIES)
    return CostPerRow(
        ensemble=cost(ours),
        families={name: cost(each) for name, each in sides.items()},
        trees_lead=paired_gap(*scored, trees, networks, margin, weight)
        if trees and networks
        else None,
        everyone=cost(everyone),
        no_one=cost(no_one),
        likelier=cost([_probability(board, each) > LIKELIER for each in ensemble.predictions]),
        saving=paired_gap(*scored, ours, min(everyone, no_one, key=cost), margin, weight),
    )


def _gains(positive: np.ndarray, probability: np.ndarray, weight: np.ndarray) -> list[Decile]:
    """Rows with equal probabilities are shared evenly between the deciles that they span."""
    negated, position = np.unique(-probability, return_inverse=True)
    rows, hits = (
        np.r_[0, np.bincount(position, each).cumsum()] / weight.sum()
        for each in (weight, weight * positive)
    )
    edges = np.arange(DECILES + 1) / DECILES
    found = np.interp(edges, rows, hits)
    caught, ends = found[1:] / (hits[-1] or 1), edges[1:]
    lowest = -negated[np.searchsorted(rows[1:-1], ends - 1e-12)]
    columns = (ends, caught, np.diff(found) * DECILES, caught / ends, lowest)
    return [Decile(*each) for each in np.column_stack(columns).tolist()]
