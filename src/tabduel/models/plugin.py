"""A user's own scikit-learn estimator as a contestant, named `package.module:Name`."""

import hashlib
import importlib
import inspect
import sys
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
from scipy import stats

from tabduel.errors import InputError
from tabduel.models.base import Deadline, Family, Model, Rows
from tabduel.models.encoding import Encoding, Inputs
from tabduel.models.sklearn_learner import SklearnLearner
from tabduel.models.space import Choice, Distribution, Params, Rounded, Space


class Plugin(SklearnLearner):
    def __init__(
        self, estimator_class: type, source: str, params: Params, classes: int, seed: int
    ) -> None:
        """`source` is the digest of the estimator's file where the command runs."""
        super().__init__(params, classes, seed)
        self.estimator_class, self.source = estimator_class, source

    def warm_up(self) -> None:
        imported = self.estimator_class.__module__ != "__main__"  # otherwise it was sent whole
        if imported and self.source and _digest(self.estimator_class) != self.source:
            raise RuntimeError("this worker has another version of the estimator's file")

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        seeded = "random_state" in inspect.signature(self.estimator_class).parameters
        seed = {"random_state": self.seed} if seeded else {}
        self.estimator = self.estimator_class(**{**seed, **self.params})
        if self.classes and not hasattr(self.estimator, "predict_proba"):
            raise TypeError("a classifier needs predict_proba, and this estimator has none")
        # Workers share encoded rows between fits, and an estimator may write into its input.
        self.estimator.fit(train.inputs.matrix().copy(), train.target.copy())

    def predict(self, inputs: Inputs) -> np.ndarray:
        predicted = np.asarray(super().predict(inputs.take(np.arange(len(inputs)))))
        return predicted.reshape((len(inputs), self.classes) if self.classes else len(inputs))

    def trusts(self, type_name: str) -> bool:
        return True  # the user named this plug-in, so its code already runs here


def _import(name: str) -> Any:
    module, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:  # a console script does not look beside the user's files
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(importlib.import_module(module), attribute)
    except Exception as error:
        raise InputError(
            f"Cannot load the model {name} ({type(error).__name__}: {error}); "
            "check that Python can import it from this folder."
        ) from error


def _distribution(model: str, parameter: str, given: Any) -> Distribution:
    if isinstance(getattr(given, "dist", None), stats.rv_discrete):
        return Rounded(given)
    if hasattr(given, "ppf"):
        return given
    if isinstance(given, list | tuple | range | np.ndarray) and len(given):
        options = [each.item() if isinstance(each, np.generic) else each for each in given]
        if all(isinstance(each, str | int | float | tuple | list | None) for each in options):
            return Choice(options)
    raise InputError(
        f"The search space of {model} gives {given!r} for {parameter!r}; "
        "use a list of plain values or a SciPy distribution."
    )


def load_plugin(name: str) -> Model:
    estimator_class = _import(name)
    if not (inspect.isclass(estimator_class) and hasattr(estimator_class, "fit")):
        raise InputError(f"{name} is not an estimator; name a class with fit and predict methods.")
    family: Any = getattr(estimator_class, "family", "other")
    if family not in get_args(Family):  # some estimators use the name for something else
        family = "other"
    declared = getattr(estimator_class, "search_space", {})
    space = Space(
        Encoding("standard", one_hot=True, max_levels=100),
        default={"target": "raw"},
        search={key: _distribution(name, key, given) for key, given in declared.items()},
    )
    return Model(
        name=name,
        family=family,
        summary=(estimator_class.__doc__ or "Your own estimator").strip().splitlines()[0],
        learner=partial(Plugin, estimator_class, _digest(estimator_class)),
        spaces={"compact": space},
        cost=lambda params, size: 0.05,  # unknown until it has run
        keeps_rows=True,
        libraries=("sklearn", "skops"),
    )


def source_digest(name: str) -> str:
    """A hash of the file that defines a plug-in, so that an edited one is not taken for the old."""
    return _digest(_import(name))


def _digest(estimator_class: type) -> str:
    try:
        source = Path(inspect.getfile(estimator_class)).read_bytes()
    except (OSError, TypeError):  # defined in a notebook or at the prompt
        return ""
    return hashlib.sha256(source).hexdigest()[:16]
