"""A sample keeps extra rows of a rare class. Predictions for users must not inherit that."""

import numpy as np

from tabduel.store.results import Results


def over_representation(results: Results) -> list[float] | None:
    """Per class, its share of a comparison's sample over its share of the table."""
    task = results.task
    target, classes = task.table.target, len(task.table.schema.classes)
    if not (classes and results.state.setup.sample):
        return None
    sampled, whole = (
        np.bincount(each, minlength=classes)
        for each in (target[task.split.learnable()], target[: task.own_rows])
    )
    ratios = sampled / sampled.sum() / np.maximum(whole, 1) * whole.sum()
    return np.where(sampled > 0, ratios, 1).tolist()
