"""One saved fit within a model, and the checks that it passes before it may predict."""

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from tabduel.errors import InputError, TabduelError
from tabduel.models.predictor import Predictor
from tabduel.models.registry import get_model, is_plugin
from tabduel.models.versions import library_version

Versions = Mapping[str, str]  # by each library's import name

TOLERANCE = 1e-4  # of a probability, or of the spread of predicted values


@dataclass(frozen=True)
class Member:
    model: str
    weight: float
    saved: bytes = field(repr=False)
    predictor: Predictor = field(repr=False)

    @classmethod
    def load(cls, model: str, weight: float, saved: bytes, made_with: Versions) -> Self:
        if sys.platform == "darwin":  # there, torch's OpenMP and a booster's crash side by side
            os.environ.setdefault("OMP_NUM_THREADS", "1")
        try:
            return cls(model, weight, saved, Predictor.from_bytes(get_model(model), saved))
        except TabduelError:
            raise
        except Exception as error:  # each library fails in its own way on another version's file
            raise TabduelError(
                f"The saved {model} cannot be loaded ({type(error).__name__}); "
                f"install the versions that made it: {_listed(made_with)}."
            ) from error

    @cached_property
    def encoder_digest(self) -> int:
        """Members with equal encoders share their encoded rows."""
        return hash(tuple(each.tobytes() for each in self.predictor.encoder.state().values()))


def require_trust(models: Iterable[str], trust: str | Iterable[str]) -> None:
    """A run or a file never imports a module that it names, unless the user has named it too."""
    trusted = {trust} if isinstance(trust, str) else set(trust)
    for name in models:
        if is_plugin(name) and name not in trusted:
            raise InputError(
                f"This model uses the plug-in {name}, and loading it runs its code; "
                f"if you trust it, add --trust {name}."
            )


def installed_versions(models: Iterable[str]) -> dict[str, str]:
    """Of the libraries that these models predict with."""
    own = (library for name in models for library in get_model(name).libraries)
    libraries = dict.fromkeys(["tabduel", "numpy", *own])
    return {name: library_version(name) for name in libraries}


def require_same_predictions(
    model: str, now: np.ndarray, before: np.ndarray, made_with: Versions
) -> None:
    """Another version of a library, or an edited plug-in, may misread a saved fit in silence."""
    scale = 1.0 if before.ndim == 2 else float(before.std())
    if now.shape == before.shape and np.allclose(now, before, rtol=1e-6, atol=TOLERANCE * scale):
        return
    here = installed_versions([model])
    changed = [name for name in here if made_with.get(name, here[name]) != here[name]]
    remedies = [f"restore the file of {model}"] if is_plugin(model) else []
    if changed:
        then, now_installed = ({name: each[name] for name in changed} for each in (made_with, here))
        remedies.append(f"install {_listed(then)} in place of {_listed(now_installed)}")
    raise TabduelError(
        f"The saved fits of {model} no longer predict what they did; "
        f"{', or '.join([*remedies, 'run compare again with a new --out'])}."
    )


def _listed(versions: Versions) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())
