"""The file that defines a plug-in, so that an edited one is not taken for the old."""

import hashlib
import inspect
from pathlib import Path


def file_digest(model_class: type) -> str:
    try:
        source = Path(inspect.getfile(model_class)).read_bytes()
    except (OSError, TypeError):  # defined in a notebook or at the prompt
        return ""
    return hashlib.sha256(source).hexdigest()[:16]


def require_same_source(model_class: type, digest: str) -> None:
    imported = model_class.__module__ != "__main__"  # otherwise it was sent whole
    if imported and digest and file_digest(model_class) != digest:
        raise RuntimeError("this worker has another version of the estimator's file")
