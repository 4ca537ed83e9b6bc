"""Download a task's table from OpenML, through scikit-learn's client and its cache."""

import http.client
import warnings

import pandas as pd
from sklearn.datasets import fetch_openml

from tabduel.errors import TabduelError


def download(name: str, openml_id: int | None) -> pd.DataFrame:
    """The table, with its target last."""
    try:
        with warnings.catch_warnings(action="ignore"):  # one for each retry
            # The quicker "pandas" parser fails on categories that are spelt as integers.
            features, target = fetch_openml(
                data_id=openml_id, return_X_y=True, parser="liac-arff", n_retries=2
            )
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise TabduelError(
            f"Cannot download {name} from OpenML ({error}); check the connection, or put "
            f"it at DIR/{name}.csv and pass --data-dir DIR. Grinsztajn et al. keep copies "
            "of theirs at huggingface.co/datasets/inria-soda/tabular-benchmark."
        ) from error
    return pd.concat([features, target], axis=1)
