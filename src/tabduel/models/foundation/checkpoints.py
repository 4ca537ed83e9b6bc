"""Where a foundation model's pretrained weights are."""

import hashlib
import importlib.util
import os
from functools import cache
from pathlib import Path

from tabduel.errors import InputError

FOLDER = "TABDUEL_WEIGHTS"  # the environment variable that names a folder to use, and not the hub


def require_package(model: str, package: str) -> None:
    if not importlib.util.find_spec(package):
        raise InputError(
            f"{model} needs the package {package}; install tabduel with its foundation extra, "
            "as in pip install 'tabduel[foundation]'."
        )


def digest(path: Path) -> str:
    return _digest(path, path.stat().st_mtime_ns)


@cache
def _digest(path: Path, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checkpoint(model: str, repository: str, file: str) -> Path:
    """From the user's folder, or else the Hugging Face hub's cache, downloading it at need."""
    if folder := os.environ.get(FOLDER):
        if not (path := Path(folder, file).expanduser()).is_file():
            raise InputError(
                f"The weights of {model} are not at {path}; copy {file} there from "
                f"{repository} on the Hugging Face hub, or unset {FOLDER}."
            )
        return path

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, file), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, file))
    except Exception as error:  # the hub's, its HTTP library's or the disk's
        raise InputError(
            f"The weights of {model} could not be downloaded from {repository} on the Hugging "
            f"Face hub ({type(error).__name__}); put {file} in a folder, and name that folder "
            f"in the environment variable {FOLDER}."
        ) from error
