"""For regression: how often intervals hold the truth, on rows that shaped none of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tabduel.analysis.held_out import by_row
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.decisions.intervals import HeldOut, Intervals
from tabduel.store.state import Weights

LEVEL = 0.9
BLOCKS, ROUNDS = 6, 3  # that units are dealt into, and how many times intervals are fitted
MOST_ROWS = 20_000


@dataclass(frozen=True)
class Coverage:
    level: float  # that the intervals aim for
    covered: float  # the share of test rows whose interval holds their target
    width: float  # the median, in the target's units
    width_range: tuple[float, float]  # a tenth of the intervals are narrower, and a tenth wider
    rows: int  # that it was measured on

    @classmethod
    def of(cls, board: Scoreboard, by_fold: Sequence[Weights]) -> Self | None:
        """None if there are too few rows for such intervals."""
        hits, widths, weights = [], [], []
        for seen, new in _rounds(board, by_fold):
            if len(new.target) and len(seen.target) >= LEVEL / (1 - LEVEL):
                low, high = Intervals.fit(seen).around(new.features, new.predicted, LEVEL).T
                hits.append((low <= new.target) & (new.target <= high))
                widths.append(high - low)
                weights.append(new.weight)
        if not hits:
            return None
        hit, width, weight = map(np.concatenate, (hits, widths, weights))
        narrow, median, wide = np.quantile(
            width, [0.1, 0.5, 0.9], weights=weight, method="inverted_cdf"
        ).tolist()
        return cls(LEVEL, float(np.average(hit, weights=weight)), median, (narrow, wide), len(hit))


def held_out_rows(
    board: Scoreboard, features: pd.DataFrame, by_fold: Sequence[Weights], part: str | None = None
) -> HeldOut:
    """A sample of the rows that the folds held out, in blocks that respect groups and time."""
    table, split = board.task.table, board.task.split
    rows, predicted = by_row(board, by_fold, part)
    kept = np.sort(np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS])
    rows, predicted = rows[kept], predicted[kept]
    distinct, units = np.unique(split.units[rows], return_inverse=True)
    blocks = np.random.default_rng(0).permutation(len(distinct))[units] % BLOCKS
    if forward := board.results.spec.order_by is not None:
        for fold, tested in enumerate(board.rows("test")):
            blocks[np.isin(rows, tested)] = fold
    target, weight, roles = table.target[rows], table.weights_or_ones[rows], table.schema.roles
    return HeldOut(features.iloc[rows], roles, target, predicted, weight, units, blocks, forward)


def _rounds(board: Scoreboard, by_fold: Sequence[Weights]) -> Iterator[tuple[HeldOut, HeldOut]]:
    """Rows to fit intervals on, and rows to measure them on."""
    features = board.results.features()
    held = held_out_rows(board, features, by_fold)
    if board.task.split.fixed_test:
        yield held, held_out_rows(board, features, by_fold, "test")
    elif held.in_time_order:
        for fold in board.folds[1:][-ROUNDS:]:
            yield held.take(held.blocks < fold), held.take(held.blocks == fold)
    else:
        for turn in range(ROUNDS):
            yield held.take(held.blocks % ROUNDS != turn), held.take(held.blocks % ROUNDS == turn)
