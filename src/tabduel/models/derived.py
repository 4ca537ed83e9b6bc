"""Numbers derived from dates and from free text."""

import hashlib
import threading

import cachetools
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.utils.extmath import randomized_svd

TEXT_BUCKETS = 2**12
TEXT_COMPONENTS = 16
TEXT_SAMPLE = 5000  # distinct training texts that the components are learnt from
TEXT_CHARACTERS = 1000  # of each cell
CACHE_BYTES = 100 * 2**20


def _content(column: pd.Series, *arrays: np.ndarray) -> bytes:
    cells = pd.util.hash_pandas_object(column, index=False).to_numpy()
    return b"".join(hashlib.sha256(each.tobytes()).digest() for each in (cells, *arrays))


# Each encoding of a fold derives the same numbers from its texts, at more cost than a small fit.
_remembered = cachetools.cached(
    cachetools.LRUCache(CACHE_BYTES, lambda array: array.nbytes), _content, threading.Lock()
)


def calendar(column: pd.Series) -> np.ndarray:
    """Days since 1970, month, day, weekday and hour of the day."""
    moment = column.dt.tz_localize(None).dt
    days = column.dt.tz_localize(None).to_numpy("datetime64[s]") - np.datetime64(0, "s")
    parts = [days / np.timedelta64(1, "D"), moment.month, moment.day, moment.day_of_week]
    return np.column_stack([*parts, moment.hour + moment.minute / 60]).astype(np.float64)


def _character_grams(texts: pd.Index) -> sparse.csr_matrix:
    hasher = HashingVectorizer(analyzer="char_wb", ngram_range=(3, 4), n_features=TEXT_BUCKETS)
    return hasher.transform([text[:TEXT_CHARACTERS] for text in texts])


@_remembered
def fit_text(column: pd.Series) -> np.ndarray:
    """The main directions of the texts' hashed character n-grams: buckets × components."""
    texts = column.fillna("").drop_duplicates()
    texts = texts.sample(min(len(texts), TEXT_SAMPLE), random_state=0)
    *_, directions = randomized_svd(_character_grams(texts), TEXT_COMPONENTS, random_state=0)
    return directions.T.astype(np.float32)


@_remembered
def embed_text(column: pd.Series, directions: np.ndarray) -> np.ndarray:
    positions, texts = pd.factorize(column.fillna(""))
    return (_character_grams(texts) @ directions)[positions]
