"""Temperature scaling. An average of unlike models is usually less sure than it should be."""

import numpy as np
from scipy import special

LEAST_EVIDENCE = 4.0  # twice the gain in log likelihood; chance gives this one time in twenty
POWERS = (0.5, 2.0)
STEPS = 6


def sharpened(probabilities: np.ndarray, power: float) -> np.ndarray:
    """The power is one over the temperature. No class changes its rank within a row."""
    if power == 1:
        return probabilities
    raised = probabilities.astype(np.float64) ** power
    return raised / raised.sum(axis=1, keepdims=True)


def best_power(target: np.ndarray, probabilities: np.ndarray, weight: np.ndarray | None) -> float:
    """Of least log loss, drawn towards 1 by as much as chance could explain."""
    rows = np.flatnonzero(probabilities[np.arange(len(target)), target] > 0)  # no power moves a 0
    if not len(rows):
        return 1.0
    weight = np.ones(len(rows)) if weight is None else weight[rows]
    weight = weight * weight.sum() / (weight @ weight)  # they sum to the effective number of rows
    logs = np.log(probabilities[rows].astype(np.float64).clip(1e-30))
    true, power = logs[np.arange(len(rows)), target[rows]], 1.0
    for _ in range(STEPS):  # Newton's method
        shares = special.softmax(power * logs, axis=1)
        mean = (shares * logs).sum(axis=1)
        curvature = weight @ (shares * (logs - mean[:, None]) ** 2).sum(axis=1)
        power = float(np.clip(power + weight @ (true - mean) / (curvature + 1e-12), *POWERS))
    before, after = (weight @ (p * true - special.logsumexp(p * logs, axis=1)) for p in (1, power))
    evidence = 2 * (after - before)
    return power ** float(1 - LEAST_EVIDENCE / evidence) if evidence > LEAST_EVIDENCE else 1.0
