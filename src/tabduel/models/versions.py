"""The versions of the libraries that made or load a fit."""

from importlib import import_module, metadata


def library_version(name: str) -> str:
    """By its import name."""
    return str(getattr(import_module(name), "__version__", None) or metadata.version(name))
