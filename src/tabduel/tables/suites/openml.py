"""Download a task's table from OpenML, through scikit-learn's client and its cache."""

import http.client
import warnings

import pandas as pd
from sklearn.datasets import fetch_openml

from tabduel.errors import TabduelError
from tabduel.tables.suites.catalogue import Listing


def download(listing: Listing) -> pd.DataFrame:
    """The table, with its target last."""
    try:
        with warnings.catch_warnings(action="ignore"):  # one for each retry
            # The quicker "pandas" parser fails on categories that are spelt as integers.
            features, target = fetch_openml(
                data_id=listing.openml_id, return_X_y=True, parser="liac-arff", n_retries=2
            )
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise TabduelError(
            f"Cannot download {listing.name} from OpenML ({error}); check the connection, or put "
            f"it at DIR/{listing.name}.csv and pass --data-dir DIR. The authors keep copies at "
            "huggingface.co/datasets/inria-soda/tabular-benchmark."
        ) from error
    return pd.concat([features, target], axis=1)
