"""A user's own scikit-learn estimator or PyTorch module as a model, named `package.module:Name`.

An estimator object with parameters of its own is named `package.module:Name__<their digest>`.
"""

import hashlib
import importlib
import inspect
import json
import math
import re
import sys
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from tabduel.errors import InputError, printable, unknown_name
from tabduel.models.base import Deadline, Family, Model, Problem, Rows
from tabduel.models.encoding import GAUSSIAN, Encoding, Inputs
from tabduel.models.sklearn_learner import SklearnLearner
from tabduel.models.source import file_digest, require_same_source
from tabduel.models.space import Choice, Distribution, Params, Rounded, Space

INPUTS = {"one-hot": Encoding("standard", one_hot=True, max_levels=100), "networks": GAUSSIAN}
_OBJECT_DIGEST = re.compile(r"__[0-9a-f]{6}$")


class Plugin(SklearnLearner):
    def __init__(self, given: Any, source: str, params: Params, classes: int, seed: int) -> None:
        """`given` is a class or an unfitted estimator, or None if only saved fits are wanted.

        `source` is the digest of the estimator's file where the command runs.
        """
        super().__init__(params, classes, seed)
        self.given, self.source = given, source

    def warm_up(self) -> None:
        if self.given is None:
            raise RuntimeError("this model was an estimator object; pass it again in models=")
        require_same_source(_class_of(self.given), self.source)

    def _unfitted(self) -> Any:
        if inspect.isclass(self.given):
            seeded = "random_state" in inspect.signature(self.given).parameters
            return self.given(**({"random_state": self.seed} if seeded else {}) | self.params)
        from sklearn.base import clone

        estimator = clone(self.given)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unseeded, self.seed) | self.params)

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        self.estimator = self._unfitted()
        if self.classes and not hasattr(self.estimator, "predict_proba"):
            raise TypeError("a classifier needs predict_proba, and this estimator has none")
        extras: Params = {}
        if getattr(self.estimator, "validation_rows", False):
            train, stop = (train, stop) if stop else train.hold_out_last_fifth()
            extras |= {"X_val": stop.inputs.matrix(), "y_val": stop.target}
            if stop.weight is not None:
                extras["sample_weight_val"] = stop.weight
        if train.weight is not None:
            extras["sample_weight"] = train.weight
        if _fit_takes(type(self.estimator), "cardinalities"):
            extras["cardinalities"] = train.inputs.cardinalities
        # Workers share encoded rows between fits, and an estimator may write into its input.
        self.estimator.fit(train.inputs.matrix().copy(), train.target.copy(), **deepcopy(extras))

    def predict(self, inputs: Inputs) -> np.ndarray:
        predicted = np.asarray(super().predict(inputs.take(np.arange(len(inputs)))))
        return predicted.reshape((len(inputs), self.classes) if self.classes else len(inputs))

    def trusts(self, type_name: str) -> bool:
        return True  # the user named this plug-in, so its code already runs here


def _class_of(given: Any) -> type:
    return given if inspect.isclass(given) else type(given)


def _is_module(given: Any) -> bool:
    """A PyTorch module's class that leaves its training to tabduel."""
    return inspect.isclass(given) and hasattr(given, "forward") and not hasattr(given, "fit")


def _fit_takes(estimator_class: Any, keyword: str) -> bool:
    return keyword in inspect.signature(estimator_class.fit).parameters


def _declines(declaring: Any, problem: Problem) -> str | None:
    if problem.weighted and not _is_module(declaring):
        validates = getattr(declaring, "validation_rows", False)
        for keyword in ["sample_weight", *(["sample_weight_val"] if validates else [])]:
            if not _fit_takes(declaring, keyword):
                return f"its rows have weights, and the model's fit takes no {keyword}"
    return declaring.declines(problem) if hasattr(declaring, "declines") else None


def _import(name: str) -> Any:
    module, _, attribute = _OBJECT_DIGEST.sub("", name).partition(":")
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
    if hasattr(given, "pmf") and hasattr(given, "dist"):  # one of SciPy's discrete distributions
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
    is_estimator = inspect.isclass(estimator_class) and hasattr(estimator_class, "fit")
    if not (is_estimator or _is_module(estimator_class)):
        raise InputError(
            f"{name} is not an estimator; name a class with fit and predict methods, or that of a "
            "PyTorch module."
        )
    from_object = _OBJECT_DIGEST.search(name)  # its parameters are not in the name
    return _model(name, estimator_class, None if from_object else estimator_class, {})


def plugin_from(given: Any) -> Model:
    """A model from an estimator class or object. Its name says where to import the class."""
    estimator_class = _class_of(given)
    needed = ["fit"] if inspect.isclass(given) else ["fit", "get_params", "set_params"]
    if not (_is_module(given) or all(hasattr(given, method) for method in needed)):
        raise InputError(
            f"{given!r} is not a model; give a name, a scikit-learn estimator or its class, "
            "or a PyTorch module's class."
        )
    name = _import_name(estimator_class)
    if inspect.isclass(given):
        return _model(name, given, given, {})
    from sklearn.base import clone

    estimator = clone(given)
    if changed := _changed_params(estimator):
        described = json.dumps(changed, default=_describe)
        name += f"__{hashlib.sha256(described.encode()).hexdigest()[:6]}"
    plain = {key: value for key, value in changed.items() if _is_plain(value)}
    return _model(name, given, estimator, plain)


def _import_name(estimator_class: type) -> str:
    """By the public package that exports it, such as `sklearn.svm` for `sklearn.svm._classes`."""
    name, module = estimator_class.__name__, estimator_class.__module__
    for each in (module.partition("._")[0], module):
        if getattr(sys.modules.get(each), name, None) is estimator_class:
            return f"{each}:{name}"
    raise InputError(
        f"The estimator {name} could not be loaded again; define it at the top level of a module."
    )


def _changed_params(estimator: Any) -> Params:
    """Those that differ from the class's defaults, so that a new default changes no name."""
    signature = inspect.signature(type(estimator)).parameters
    return {
        name: value
        for name, value in sorted(estimator.get_params(deep=False).items())
        if repr(value) != repr(signature[name].default if name in signature else None)
    }


def _describe(value: Any) -> Any:
    """What JSON cannot hold, in a form that is the same in every process."""
    if inspect.isclass(value) or inspect.isroutine(value):
        return value.__qualname__
    if hasattr(value, "get_params"):
        return [type(value).__name__, _changed_params(value)]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return re.sub(r" at 0x\w+", "", repr(value))


def _is_plain(value: Any) -> bool:
    return type(value) in (str, int, bool, type(None)) or (
        type(value) is float and math.isfinite(value)
    )


def _model(name: str, declaring: Any, given: Any, default: Params) -> Model:
    """`declaring` is the class or object whose attributes, such as `family`, describe it."""
    estimator_class, is_module = _class_of(declaring), _is_module(declaring)
    family: Any = getattr(declaring, "family", "networks" if is_module else "other")
    if family not in get_args(Family):  # some estimators use the name for something else
        family = "other"
    declared = getattr(declaring, "search_space", {})
    inputs = getattr(declaring, "encoded_as", "networks" if is_module else "one-hot")
    if inputs not in INPUTS:
        raise unknown_name(f"encoding for {name} called", inputs, INPUTS)
    space = Space(
        INPUTS[inputs],
        default={**default, "target": "standard" if is_module or inputs == "networks" else "raw"},
        search={key: _distribution(name, key, each) for key, each in declared.items()},
    )
    learner: Any = Plugin
    if is_module:
        from tabduel.models.networks.plugin import ModuleLearner

        learner = ModuleLearner
    display_name = getattr(declaring, "display_name", None)
    return Model(
        name=name,
        family=family,
        summary=(estimator_class.__doc__ or "Your own estimator").strip().splitlines()[0],
        learner=partial(learner, given, file_digest(estimator_class)),
        spaces={"compact": space},
        cost=lambda params, size: 0.05,  # unknown until it has run
        declines=partial(_declines, declaring),
        display_name=printable(display_name) if display_name else None,
        keeps_rows=not is_module,
        libraries=("torch",) if is_module else ("sklearn", "skops"),
    )


def source_digest(name: str) -> str:
    return file_digest(_import(name))
