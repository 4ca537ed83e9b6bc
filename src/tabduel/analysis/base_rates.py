"""A sample keeps extra rows of a rare class. Predictions for users must not inherit that."""

import numpy as np

from tabduel.tables.table import Task


def over_representation(task: Task) -> np.ndarray:
    """Per class, its share of the rows in the folds over its share of the table."""
    target, folds, classes = task.table.target, task.split.folds, len(task.table.schema.classes)
    own, used = np.ones(len(target), bool), np.zeros(len(target), bool)
    for fold in folds:
        used[np.concatenate([fold.train, fold.validation, fold.test])] = True
    if task.split.fixed_test:
        own[folds[0].test] = False
    sampled, whole = (np.bincount(target[rows], minlength=classes) for rows in (own & used, own))
    ratios = sampled / sampled.sum() / np.maximum(whole, 1) * whole.sum()
    return np.where(sampled > 0, ratios, 1)


def at_true_rates(probabilities: np.ndarray, over_represented: np.ndarray) -> np.ndarray:
    """Bayes' rule for a change of prior."""
    weighted = probabilities / over_represented
    return weighted / weighted.sum(axis=1, keepdims=True)
