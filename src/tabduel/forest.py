"""A fitted forest as plain arrays, which load and predict without scikit-learn."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

ROWS_PER_CHUNK = 1024
PATHS_PER_PASS = 2**15  # rows × trees that descend together, and stay in the processor's cache
STEPS_PER_CHECK = 4  # between looks for the paths that have reached a leaf

Arrays = dict[str, np.ndarray]


def forest_arrays(trees: Sequence[Any], values: Sequence[np.ndarray], median: bool) -> Arrays:
    """From scikit-learn's `tree_`s, and per tree its nodes' predictions, nodes × outputs."""

    def joined(attribute: str) -> np.ndarray:
        return np.concatenate([getattr(tree, attribute) for tree in trees])

    splits = joined("children_left") >= 0
    children = np.column_stack([joined("children_left"), joined("children_right")])
    return {
        "sizes": np.array([tree.node_count for tree in trees]),
        "splits": splits,  # per node; the next four are per split
        "children": children[splits].astype(np.int32),
        "columns": joined("feature")[splits].astype(np.int32),
        "thresholds": joined("threshold")[splits],
        "missing_left": joined("missing_go_to_left")[splits].astype(bool),
        "values": np.concatenate(values)[~splits],
        "median": np.array(median),  # of the trees' predictions, in place of their mean
    }


class Forest:
    """Nodes are renumbered so that the roots come first and a right child follows the left one.

    A step down is then `left + (value > threshold)`. A leaf is its own left child.
    """

    def __init__(self, arrays: Arrays) -> None:
        sizes, splits = arrays["sizes"], arrays["splits"]
        self.trees, self.median, self.values = len(sizes), bool(arrays["median"]), arrays["values"]
        roots = np.cumsum(sizes) - sizes
        children = arrays["children"] + np.repeat(roots, sizes)[splits, None]
        order = np.concatenate([roots, children.ravel()])
        self.splits = splits[order]
        self.value_rows = (np.cumsum(~splits) - 1)[order].astype(np.int32)
        split = (np.cumsum(splits) - 1)[order][self.splits]

        self.left = np.arange(len(order))
        self.left[self.splits] = self.trees + 2 * split
        # Each input column comes twice: with its missing values lowest, then highest.
        self.columns = np.zeros(len(order), np.intp)
        self.columns[self.splits] = (2 * arrays["columns"] + ~arrays["missing_left"])[split]
        self.thresholds = np.full(len(order), np.inf, np.float32)
        self.thresholds[self.splits] = _rounded_down(arrays["thresholds"])[split]

    def predict(self, matrix: np.ndarray, threads: int) -> np.ndarray:
        """Rows × outputs."""
        if len(matrix) <= ROWS_PER_CHUNK:
            return self._predict_chunk(matrix)
        chunks = np.split(matrix, range(ROWS_PER_CHUNK, len(matrix), ROWS_PER_CHUNK))
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(self._predict_chunk, chunks)))

    def _predict_chunk(self, matrix: np.ndarray) -> np.ndarray:
        rows, width = matrix.shape
        doubled = np.empty((rows, width, 2), np.float32)
        doubled[..., 0], doubled[..., 1] = np.fmax(matrix, -np.inf), np.fmin(matrix, np.inf)
        starts, step = np.arange(rows) * 2 * width, PATHS_PER_PASS // max(rows, 1)
        leaves = np.empty((self.trees, rows), np.intp)
        for first in range(0, self.trees, step):
            roots = np.arange(first, min(first + step, self.trees))
            found = self._descend(doubled.ravel(), roots.repeat(rows), np.tile(starts, len(roots)))
            leaves[first : first + step] = found.reshape(len(roots), rows)
        values = self.values.take(self.value_rows.take(leaves), axis=0)
        return np.median(values, axis=0) if self.median else values.sum(axis=0) / self.trees

    def _descend(self, cells: np.ndarray, nodes: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The leaf below each node, for the row that begins at its start among `cells`."""
        leaves, paths = np.empty_like(nodes), np.arange(len(nodes))
        while len(nodes):  # "wrap" is the quickest mode, though no index is out of range
            for _ in range(STEPS_PER_CHECK):
                at = self.columns.take(nodes, mode="wrap")
                at += starts
                right = cells.take(at, mode="wrap") > self.thresholds.take(nodes, mode="wrap")
                nodes = self.left.take(nodes, mode="wrap")
                nodes += right
            leaves[paths] = nodes
            (going,) = self.splits.take(nodes, mode="wrap").nonzero()
            if len(going) < len(nodes):
                nodes, starts, paths = nodes[going], starts[going], paths[going]
        return leaves


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """Finite float32 thresholds that split float32 values as the given ones do."""
    nearest = np.minimum(thresholds, np.finfo(np.float32).max).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
