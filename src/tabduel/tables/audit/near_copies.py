"""Rows that record one case again, with slightly different numbers.

Such rows lie much closer to each other than to the next nearest row, and share their target
where that next row does not. Distances are between standardised rows, projected if they are wide.
"""

import numpy as np
import pandas as pd

from tabduel.tables.audit.association import as_numbers, disagreement, is_measured, spread
from tabduel.tables.table import Finding, Table

GAP = 5  # the nearest other case is this many times farther than the farthest copy
NEIGHBOURS = 24  # the most copies of a row that can be told
DIMENSIONS = 8
MIN_ROWS, MIN_FOUND = 100, 20
MIN_SHARES = {GAP: 0.1, 4 * GAP: 0.02}  # of the rows that must show a gap so wide
SCREEN_ROWS, PROBES = 20_000, 1000
FINE_VALUES = 20  # a column needs more, for its values to be near each other


def join_near_copies(table: Table, copies: np.ndarray) -> tuple[np.ndarray, tuple[Finding, ...]]:
    """`copies`, in which a row's near-duplicates now point to the first of them too."""
    rows = np.flatnonzero(copies == np.arange(len(copies)))
    limits = _screen(table, rows) if len(rows) >= MIN_ROWS else None
    if limits is None:
        return copies, ()
    radius, most = limits
    points = _points(table.features, rows)
    neighbours, size, _, _ = _clusters(points, points, most + 1, radius)
    within = np.arange(neighbours.shape[1]) < size[:, None]
    first = np.minimum(np.where(within, neighbours, len(rows)).min(axis=1), np.arange(len(rows)))
    while (first != first[first]).any():
        first = first[first]
    joined = np.arange(len(copies))
    joined[rows] = rows[first]
    message = (
        f"Rows that nearly repeat another, and share its target: {np.sum(rows[first] != rows):,}. "
        "A row and its near-duplicates never fall on both sides of a split."
    )
    return joined[copies], (Finding("near-duplicates", None, message),)


def _screen(table: Table, rows: np.ndarray) -> tuple[float, int] | None:
    """If a sample shows near-duplicates: how far apart they are at most, and how many together."""
    sample = table.features.iloc[rows[:: 1 + len(rows) // PROBES]]
    values = {name: column.nunique() for name, column in sample.items() if is_measured(column)}
    fine = [name for name in values if values[name] > FINE_VALUES]
    if not fine:
        return None
    if len(rows) > SCREEN_ROWS:  # a band of one column keeps copies together, as chance would not
        finest = as_numbers(table.features[max(fine, key=values.__getitem__)])[rows]
        start = (len(rows) - SCREEN_ROWS) // 3
        band = np.argpartition(finest, [start, start + SCREEN_ROWS])[start : start + SCREEN_ROWS]
        rows = rows[np.sort(band)]
    points = _points(table.features, rows)
    probes = np.random.default_rng(0).permutation(len(rows))[:PROBES]
    neighbours, size, reach, gap = _clusters(points, points[probes], NEIGHBOURS + 1, np.inf)
    found = np.flatnonzero(size > 1)
    by_chance = float(GAP) ** -min(len(fine), DIMENSIONS)
    are_many = any(np.mean(gap >= width) >= share for width, share in MIN_SHARES.items())
    if not are_many or len(found) < max(MIN_FOUND, 3 * by_chance * len(probes)):
        return None
    classify, target = bool(table.schema.classes), table.target[rows]
    if not classify:
        target = pd.Series(target).rank().to_numpy()
    within, beyond = (
        disagreement(target[probes[found]], target[neighbours[found, at]], classify).mean()
        for at in (size[found] - 1, size[found])
    )
    if beyond < 0.02 * spread(target, classify) or within > beyond / 4:
        return None
    return 2 * float(np.quantile(reach[found], 0.9)), int(size.max())


def _clusters(
    points: np.ndarray, around: np.ndarray, count: int, radius: float
) -> tuple[np.ndarray, ...]:
    """Around some points: their nearest, how many lie before a gap, how far, and the gap."""
    from scipy.spatial import KDTree

    tree = KDTree(points, balanced_tree=False)
    distances, neighbours = tree.query(around, count, distance_upper_bound=GAP * radius)
    inner, outer = distances[:, 1:-1], distances[:, 2:]
    with np.errstate(all="ignore"):
        gaps = np.where((inner > 0) & (inner <= radius), outer / inner, 0)
    widest, gap = gaps.argmax(axis=1), gaps.max(axis=1)
    size = np.where(gap >= GAP, widest + 2, 1)
    return neighbours, size, inner[np.arange(len(around)), widest], gap


def _points(features: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """Rows × dimensions. Each column is scaled by the whole table, whichever `rows` are asked."""
    rng, width = np.random.default_rng(0), features.shape[1]
    wide = width > DIMENSIONS
    directions = rng.normal(size=(width, DIMENSIONS)) if wide else np.eye(width)
    points = np.zeros((directions.shape[1], len(rows)))
    for (_, column), direction in zip(features.items(), directions, strict=True):
        values = as_numbers(column)
        if is_measured(column):
            usual = pd.Series(values[:: 1 + len(values) // SCREEN_ROWS])
            scaled = (values[rows] - usual.mean()) / (usual.std() or 1)
        else:  # no two levels are near each other
            scaled = values[rows]
        points += direction[:, None] * np.nan_to_num(scaled, nan=-3).clip(-1e12, 1e12)
    return points.T
