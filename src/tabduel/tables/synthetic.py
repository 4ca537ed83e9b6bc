"""Syn1 to Syn6 (Yoon, Jordon and van der Schaar's INVASE): tables whose true features are known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from tabduel.errors import unknown_name

COLUMNS = [f"x{number}" for number in range(1, 12)]
SWITCH = "x11"
# Each rule is the columns that it reads, and from them the log-odds against class 1.
Rule = tuple[list[str], Callable[..., np.ndarray]]
PRODUCT: Rule = (["x1", "x2"], lambda a, b: a * b)
SPHERE: Rule = (["x3", "x4", "x5", "x6"], lambda a, b, c, d: a**2 + b**2 + c**2 + d**2 - 4)
ADDITIVE: Rule = (
    ["x7", "x8", "x9", "x10"],
    lambda a, b, c, d: -10 * np.sin(0.2 * a) + np.abs(b) + c + np.exp(-d) - 2.4,
)
# The rule where the switch is negative, and the rule elsewhere.
SETS = {
    "syn1": (PRODUCT, PRODUCT),
    "syn2": (SPHERE, SPHERE),
    "syn3": (ADDITIVE, ADDITIVE),
    "syn4": (PRODUCT, SPHERE),
    "syn5": (PRODUCT, ADDITIVE),
    "syn6": (SPHERE, ADDITIVE),
}


@dataclass(frozen=True)
class Synthetic:
    features: pd.DataFrame  # independent standard normals
    target: np.ndarray  # 0 or 1
    probability: np.ndarray  # of class 1: the best possible prediction
    relevant: pd.DataFrame  # like `features`; true where the row's probability reads the cell


def synthetic(name: str, rows: int = 10_000, seed: int = 0) -> Synthetic:
    if name not in SETS:
        raise unknown_name("synthetic table", name, SETS)
    random = np.random.default_rng(seed)
    features = pd.DataFrame(random.normal(size=(rows, len(COLUMNS))), columns=COLUMNS)
    relevant = pd.DataFrame(False, features.index, COLUMNS)
    relevant[SWITCH] = SETS[name][0] is not SETS[name][1]
    probability = np.empty(rows)
    negative = features[SWITCH].to_numpy() < 0
    for branch, (columns, against) in zip((negative, ~negative), SETS[name], strict=True):
        probability[branch] = expit(-against(*features.loc[branch, columns].to_numpy().T))
        relevant.loc[branch, columns] = True
    target = (random.random(rows) < probability).astype(np.int64)
    return Synthetic(features, target, probability, relevant)
