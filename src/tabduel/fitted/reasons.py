"""Why a row got its prediction: Shapley values of its columns, against one typical row.

Starting from the typical row, columns take the row's own values one by one, and each is credited
with the change. An order and its reverse together are exact for interactions of up to two columns.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tabduel.decisions.rates import at_true_rates
from tabduel.fitted.member import Member
from tabduel.models.encoding import Columns, Inputs
from tabduel.tables.schema import Role

PREDICTIONS_PER_ROW = 800  # of single fits; they buy the orders of the columns
FEWEST_ORDERS, MOST_ORDERS_PER_FIT = 3, 8  # each with its reverse
CELLS_PER_PASS = 2**21
ROWS_FOR_TYPICAL = 20_000

Typical = dict[str, float | str | None]  # dates in seconds since 1970


class Reasons(NamedTuple):
    """`base` plus the sum of a row's `effects` is its prediction.

    That is the value for regression, the last class's probability for two classes, and the
    predicted class's probability for more.
    """

    effects: pd.DataFrame  # rows × the table's columns
    base: np.ndarray  # per row, the same figure for the typical row

    def largest(self, count: int) -> pd.DataFrame:
        """`reason_1`, `effect_1` and so on, by the size of the effect."""
        effects, found = self.effects.to_numpy(), {}
        order = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :count]
        for number, at in enumerate(order.T, start=1):
            found[f"reason_{number}"] = self.effects.columns[at]
            found[f"effect_{number}"] = effects[np.arange(len(effects)), at]
        return pd.DataFrame(found)


def typical_row(features: pd.DataFrame, roles: Mapping[str, Role]) -> Typical:
    """Medians and commonest levels. Texts are missing, as is a column that mostly is."""
    typical: Typical = dict.fromkeys(roles)
    for name, values in features.iloc[:: len(features) // ROWS_FOR_TYPICAL + 1].items():
        if roles[name] == Role.TEXT or values.count() <= len(values) / 2:
            continue
        if roles[name] == Role.CATEGORICAL:
            typical[name] = str(values.mode().iloc[0])
        else:
            median = values.median()
            typical[name] = median.timestamp() if roles[name] == Role.DATETIME else float(median)
    return typical


def as_columns(typical: Typical, roles: Mapping[str, Role]) -> dict[str, np.ndarray]:
    columns = {}
    for name, role in roles.items():
        cell = np.array([typical[name]], object if role in (Role.CATEGORICAL, Role.TEXT) else float)
        columns[name] = cell.astype("datetime64[s]") if role == Role.DATETIME else cell
    return columns


def explain_rows(
    members: Sequence[Member],
    over_represented: Sequence[float] | None,
    columns: Columns,
    typical: Mapping[str, np.ndarray],
    predicted: np.ndarray,
    base: np.ndarray,
) -> Reasons:
    """`predicted` and `base` are the whole blend's, for `columns` and for the `typical` row."""
    names, rows = list(typical), len(predicted)
    outputs = np.zeros(rows, int)
    if predicted.ndim == 2:
        outputs = outputs + 1 if predicted.shape[1] == 2 else predicted.argmax(axis=1)
    orders = max(FEWEST_ORDERS, PREDICTIONS_PER_ROW // (2 * len(names)))
    chosen, effects = _heaviest(members, orders), np.zeros((rows, len(names)))
    repeats, random = min(MOST_ORDERS_PER_FIT, orders // len(chosen)), np.random.default_rng(0)
    for member in chosen:

        def predict(inputs: Inputs, member: Member = member) -> np.ndarray:
            found = at_true_rates(member.predictor.predict_encoded(inputs), over_represented)
            return found.reshape(len(inputs), -1)

        own, start = map(member.predictor.encoder.transform, (columns, typical))
        sources = pd.Index(names).get_indexer(own.sources)
        for _ in range(repeats):
            places = random.permutation(len(names))
            for each in (places, places.max() - places):
                credits = _credits(predict, own, start, each[sources], len(names), outputs)
                effects += member.weight / (2 * repeats) * credits[:, each]
    bases = base.reshape(-1)[outputs]
    totals = predicted.reshape(rows, base.size)[np.arange(rows), outputs] - bases
    return Reasons(pd.DataFrame(_adding_up(effects, totals), columns=names), bases)


def _heaviest(members: Sequence[Member], count: int) -> list[Member]:
    """They take on the weight of their model's other fits, and then that of the other models."""
    kept = sorted(members, key=lambda member: -member.weight)[:count]
    whole, part = (
        {each.model: sum(m.weight for m in fits if m.model == each.model) for each in kept}
        for fits in (members, kept)
    )
    covered = sum(whole.values())
    return [replace(m, weight=m.weight * whole[m.model] / part[m.model] / covered) for m in kept]


def _credits(
    predict: Callable[[Inputs], np.ndarray],
    own: Inputs,
    start: Inputs,
    steps: np.ndarray,
    count: int,
    outputs: np.ndarray,
) -> np.ndarray:
    """Rows × `count` steps: the change in each row's output at each step.

    `steps` says when each encoded column leaves its value in `start` for that in `own`.
    """
    cells, typical = own.matrix(), start.matrix()
    rows, at = np.nonzero((cells != typical) & ~(np.isnan(cells) & np.isnan(typical)))
    changes = np.zeros((len(own), count), bool)
    changes[rows, steps[at]] = True
    row, step = changes.nonzero()  # any other step changes nothing
    reached, size = np.empty(len(row)), CELLS_PER_PASS // max(1, len(steps)) + 1
    for part in (slice(first, first + size) for first in range(0, len(row), size)):
        taken, mixed = steps <= step[part, None], own.take(row[part])
        numbers, levels = np.hsplit(taken, [own.numeric.shape[1]])
        np.copyto(mixed.numeric, start.numeric, where=~numbers)
        np.copyto(mixed.codes, start.codes, where=~levels)
        reached[part] = predict(mixed)[np.arange(len(mixed)), outputs[row[part]]]
    is_first = np.diff(row, prepend=-1) > 0
    credits = np.zeros(changes.shape)
    credits[row, step] = reached - np.where(
        is_first, predict(start)[0, outputs[row]], np.roll(reached, 1)
    )
    return credits


def _adding_up(effects: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """What the fits that were left out add is shared between a row's columns by their effects."""
    sizes = np.where(effects.any(axis=1, keepdims=True), np.abs(effects), 1)
    return effects + ((totals - effects.sum(axis=1)) / sizes.sum(axis=1))[:, None] * sizes
