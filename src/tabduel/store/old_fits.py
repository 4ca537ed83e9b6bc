"""Lifts a fit that version 0.3.0 or an earlier one saved to today's arrays."""

import json

import numpy as np

from tabduel.errors import InputError

Arrays = dict[str, np.ndarray]


def lift_saved_fit(model_name: str, arrays: Arrays) -> Arrays:
    """The lifted fit predicts what the old one did. One of today's is returned as it is."""
    if "encoder/gappy" not in arrays:
        return arrays
    lifted = {"length": np.array(0), **arrays}  # format 1 has no length
    lifted["encoder/with_missing"] = lifted.pop("encoder/gappy")

    layout = json.loads(arrays["encoder/layout"].tobytes())
    encoding = {"bounded": False, "prescaled": False, **layout["encoding"]}  # new in format 3
    encoding["keep_missing"] = encoding.pop("keep_gaps")
    layout["encoding"] = encoding | {"text_limit": 1000, "time_unit": "s"}
    lifted["encoder/layout"] = np.frombuffer(json.dumps(layout).encode(), np.uint8)

    if "encoder/range" not in arrays:  # before format 3; it then serves only to make up rows
        knots, medians = arrays["encoder/knots"], arrays["encoder/medians"]
        around_medians = np.stack([medians - knots[1], medians + knots[1]])
        by_rank = encoding["numeric"].endswith("gaussian")
        lifted["encoder/range"] = knots[[0, -1]] if by_rank else around_medians
    if model_name == "random-forest":
        forest = _forest(lifted.pop("learner/skops").tobytes())
        lifted |= {f"learner/{key}": array for key, array in forest.items()}
    return lifted


def _forest(saved: bytes) -> Arrays:
    """A forest was saved whole, by skops."""
    import skops.io

    trusted = ["sklearn.tree._tree.Tree"]
    if unsafe := sorted(set(skops.io.get_untrusted_types(data=saved)) - set(trusted)):
        raise InputError(
            f"A saved model holds the type {unsafe[0]}, which is not safe to load; "
            "run compare again with a new --out."
        )
    trees = [each.tree_ for each in skops.io.loads(saved, trusted=trusted)]
    left, right, columns, thresholds, missing_left, values = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in (
            "children_left",
            "children_right",
            "feature",
            "threshold",
            "missing_go_to_left",
            "value",
        )
    )
    splits = left >= 0
    return {
        "sizes": np.array([tree.node_count for tree in trees]),
        "splits": splits,
        "children": np.column_stack([left, right])[splits].astype(np.int32),
        "columns": columns[splits].astype(np.int32),
        "thresholds": thresholds[splits],
        "missing_left": missing_left[splits].astype(bool),
        "values": values[~splits, 0],
        "median": np.array(False),
    }
