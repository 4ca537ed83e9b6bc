"""The real tables, from the files that `--data` must hold."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import io
from sklearn.model_selection import train_test_split

Parts = tuple[pd.DataFrame, pd.DataFrame, np.ndarray, np.ndarray]  # X, test X, y, test y


def _split(X: pd.DataFrame, y: np.ndarray) -> Parts:
    return tuple(train_test_split(X, y, test_size=0.2, random_state=0))


def load(name: str, folder: Path) -> Parts:
    """Adult has its own test file; the others give up a fixed random fifth."""
    if name == "adult":
        options = {"skipinitialspace": True, "na_values": "?"}
        test = pd.read_csv(folder / "adult.test.gz", **options)
        train = pd.read_csv(folder / "adult.data.gz", names=list(test), **options)
        y, test_y = (part.pop("Y").str.startswith(">").to_numpy(int) for part in (train, test))
        return train, test, y, test_y
    if name == "sarcos":
        values = io.loadmat(folder / "sarcos_inv_test.mat")["sarcos_inv_test"]
        return _split(pd.DataFrame(values[:, :21]), values[:, 21:])
    if name == "mushroom":
        X = pd.read_csv(folder / "agaricus-lepiota.data", na_values="?")
        return _split(X, X.pop("edibility").to_numpy())
    X = pd.read_csv(folder / "forest-cover-kaggle-train.csv.gz").drop(columns="Id")
    return _split(X, X.pop("Cover_Type").to_numpy())
