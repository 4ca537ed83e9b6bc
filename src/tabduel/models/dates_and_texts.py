"""Numbers derived from dates and from free text."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import cachetools
import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from scipy import sparse

CALENDAR_PARTS = 5
TEXT_BUCKETS = 2**12
TEXT_COMPONENTS = 16
TEXT_SAMPLE = 5000  # distinct training texts that the components are learnt from
TEXTS_PER_CHUNK = 2000
CACHE_BYTES = 200 * 2**20


def calendar(column: Any, unit: str) -> np.ndarray:
    """Days since 1970, counted in whole `unit`s; then month, day, weekday and hour of the day."""
    if not isinstance(column, np.ndarray):
        column = pd.DatetimeIndex(column).tz_localize(None).to_numpy()
    moments = column.astype(f"datetime64[{unit}]")
    days, months = moments.astype("datetime64[D]"), moments.astype("datetime64[M]")
    hours, minutes = np.divmod((moments - days).astype("timedelta64[m]").view(np.int64), 60)
    parts = np.empty((len(moments), CALENDAR_PARTS))
    parts[:, 0] = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    parts[:, 1] = months.view(np.int64) % 12 + 1
    parts[:, 2] = (days - months).view(np.int64) + 1
    parts[:, 3] = (days.view(np.int64) + 3) % 7  # 1970 began on a Thursday
    parts[:, 4] = hours + minutes / 60
    parts[np.isnat(moments)] = np.nan
    return parts


def fit_text(column: Any, limit: int | None) -> np.ndarray:
    """The main directions of the texts' hashed character n-grams: buckets × components."""
    texts = list(dict.fromkeys(_texts(column, limit)))
    sample = np.random.RandomState(0).permutation(len(texts))[:TEXT_SAMPLE]
    return _directions(tuple(texts[each] for each in sample))[0]


def embed_text(column: Any, directions: np.ndarray, limit: int | None) -> np.ndarray:
    distinct = {"": 0}
    positions = [distinct.setdefault(text, len(distinct)) for text in _texts(column, limit)]
    return (_character_grams(tuple(distinct))[0] @ directions)[positions]


def _texts(column: Any, limit: int | None) -> list[str]:
    return [cell[:limit] if isinstance(cell, str) else "" for cell in column.tolist()]


def _remembered(function: Any) -> Any:
    """Every encoding of a fold, and every member of an ensemble, reads the same texts.

    `function` gives its result, and the bytes that keeping it and its texts takes.
    """
    cache: cachetools.LRUCache = cachetools.LRUCache(CACHE_BYTES, lambda kept: kept[1] + 1000)
    return cachetools.cached(cache, lock=threading.Lock())(function)


@_remembered
def _directions(texts: tuple[str, ...]) -> tuple[np.ndarray, int]:
    from sklearn.utils.extmath import randomized_svd

    *_, directions = randomized_svd(_character_grams(texts)[0], TEXT_COMPONENTS, random_state=0)
    return directions.T.astype(np.float32), directions.nbytes + sum(map(len, texts))


@_remembered
def _character_grams(texts: tuple[str, ...]) -> tuple["sparse.csr_matrix", int]:
    """Texts × buckets, each row of length 1."""
    from scipy import sparse
    from sklearn.preprocessing import normalize

    starts = range(0, len(texts), TEXTS_PER_CHUNK)
    chunks = [_gram_counts(texts[start : start + TEXTS_PER_CHUNK]) for start in starts]
    grams = normalize(sparse.vstack(chunks, "csr"), copy=False)
    return grams, grams.data.nbytes + grams.indices.nbytes + sum(map(len, texts))


def _gram_counts(texts: Sequence[str]) -> "sparse.csr_matrix":
    """No n-gram spans two words, so each distinct word is hashed only once."""
    from scipy import sparse
    from sklearn.feature_extraction.text import HashingVectorizer

    words, used, ends = {"": 0}, [], [0]
    for text in texts:
        used += [words.setdefault(word, len(words)) for word in text.split()]
        ends.append(len(used))
    uses = sparse.csr_matrix((np.ones(len(used)), used, ends), (len(texts), len(words)))
    hasher = HashingVectorizer(
        analyzer="char_wb", ngram_range=(3, 4), n_features=TEXT_BUCKETS, norm=None
    )
    return (uses @ hasher.transform(words)).sorted_indices()
