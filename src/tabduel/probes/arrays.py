"""The three experiments of Grinsztajn et al., as functions on arrays of rows × columns."""

import warnings
from functools import lru_cache

import numpy as np

BLOCK_CELLS = 2**18  # of the kernel matrix at a time, which stays in the processor's cache


def robust_covariance(X: np.ndarray, seed: int = 0) -> np.ndarray:
    """The minimum covariance determinant estimate, or the ordinary one if that is singular."""
    X = np.asarray(X, np.float64)
    return _robust_covariance(X.tobytes(), X.shape[1], seed).copy()


@lru_cache(maxsize=16)  # it takes seconds, and every level and model of a fold asks for the same
def _robust_covariance(cells: bytes, columns: int, seed: int) -> np.ndarray:
    from sklearn.covariance import MinCovDet

    X = np.frombuffer(cells).reshape(-1, columns)
    try:
        with warnings.catch_warnings(action="ignore"):
            covariance = MinCovDet(random_state=seed).fit(X).covariance_
        if np.linalg.matrix_rank(covariance, rtol=1e-8) == X.shape[1]:
            return covariance
    except ValueError:  # over half of the rows are alike
        pass
    return np.atleast_2d(np.cov(X, rowvar=False, bias=True))


def smooth_targets(
    X: np.ndarray, y: np.ndarray, level: float, covariance: np.ndarray | None = None
) -> np.ndarray:
    """Each row's mean of `y`, weighted by a Gaussian kernel of covariance `level` × `covariance`.

    `y` is a vector, or has a column per class. A row counts towards its own mean.
    """
    X, y = np.asarray(X, np.float64), np.asarray(y, np.float64)
    if level == 0:
        return y.copy()
    spread, axes = np.linalg.eigh(robust_covariance(X) if covariance is None else covariance)
    real = spread > 1e-10 * spread.max()
    Z = (X - X.mean(axis=0)) @ axes[:, real] / np.sqrt(level * spread[real])
    # −|a − b|²/2 = a·b − |a|²/2 − |b|²/2, which is one product of padded rows.
    half, ones = -(Z**2).sum(axis=1) / 2, np.ones(len(Z))
    left, right = np.column_stack([Z, half, ones]), np.column_stack([Z, ones, half])
    values = np.column_stack([y, ones])
    sums, side = np.zeros_like(values), int(BLOCK_CELLS**0.5)
    for i in range(0, len(Z), side):
        for j in range(i, len(Z), side):  # the kernel is symmetric, so one triangle is enough
            rows, columns = slice(i, i + side), slice(j, j + side)
            exponents = left[rows] @ right[columns].T
            weights = np.exp(np.maximum(exponents, -100, out=exponents), out=exponents)
            sums[rows] += weights @ values[columns]
            if j > i:
                sums[columns] += weights.T @ values[rows]
    return (sums[:, :-1] / sums[:, -1:]).reshape(y.shape)


def feature_importance(
    X: np.ndarray, y: np.ndarray, *, classification: bool, seed: int = 0, jobs: int = 1
) -> np.ndarray:
    """Each column's impurity importance in a default random forest."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    forest = RandomForestClassifier if classification else RandomForestRegressor
    return forest(random_state=seed, n_jobs=jobs).fit(X, y).feature_importances_


def share_of(columns: int, fraction: float) -> int:
    """⌊fraction × columns⌋, as in exact arithmetic."""
    return int(fraction * columns + 1e-9)


def remove_features(X: np.ndarray, importance: np.ndarray, fraction: float) -> np.ndarray:
    """`X` without the least important `fraction` of its columns."""
    weakest = np.argsort(importance, kind="stable")[: share_of(X.shape[1], fraction)]
    return np.delete(X, weakest, axis=1)


def add_noise(X: np.ndarray, multiplier: float, seed: int = 0) -> np.ndarray:
    """`X` widened to `multiplier` times its columns with standard normal ones."""
    shape = (len(X), share_of(X.shape[1], multiplier - 1))
    return np.hstack([X, np.random.default_rng(seed).standard_normal(shape)])


def rotate(X: np.ndarray, seed: int = 0) -> np.ndarray:
    """`X` times a uniformly random rotation, which is the same for every array of its width."""
    from scipy.stats import special_ortho_group

    return X @ special_ortho_group.rvs(X.shape[1], random_state=seed) if X.shape[1] > 1 else X
