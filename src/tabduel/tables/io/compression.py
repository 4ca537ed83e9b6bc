"""Files that are compressed as their last suffix says."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from tabduel.errors import InputError

_OPENERS: dict[str, Callable[[Path, str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path, mode: (pa.input_stream if mode == "rb" else pa.output_stream)(
        path, compression="zstd"
    ),
}


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in {*_OPENERS, ".zip"}


def format_suffix(path: Path) -> str:
    """`.csv` for both `t.csv` and `t.CSV.gz`."""
    return (Path(path.stem) if is_compressed(path) else path).suffix.lower()


@contextmanager
def open_file(path: Path, mode: Literal["rb", "wb"] = "rb") -> Iterator[tuple[Any, str]]:
    """A stream of the uncompressed content, and the suffix that gives its format."""
    if path.suffix.lower() != ".zip":
        with _OPENERS.get(path.suffix.lower(), Path.open)(path, mode) as stream:
            yield stream, format_suffix(path)
        return
    action: Literal["r", "w"] = "r" if mode == "rb" else "w"
    with zipfile.ZipFile(path, action, zipfile.ZIP_DEFLATED) as archive:
        name = _only_file(archive) if action == "r" else path.stem
        with archive.open(name, action, force_zip64=True) as stream:
            yield stream, Path(name).suffix.lower()


def _only_file(archive: zipfile.ZipFile) -> str:
    files = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if len(files) != 1:
        raise InputError(f"The archive holds {len(files)} files; unpack it and pass one.")
    return files[0]
