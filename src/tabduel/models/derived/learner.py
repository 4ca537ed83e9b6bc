"""Any learner, with derived columns beside its table's own.

All of them are chosen and fitted on training rows. Whether they are worth having is for validation
rows to say, as a configuration with them competes with those without.
"""

import importlib
from dataclasses import replace

import numpy as np
import pandas as pd

from tabduel.models.base import Deadline, Learner, Rows
from tabduel.models.cells import as_outputs
from tabduel.models.derived import arithmetic, level_means, log_target
from tabduel.models.derived.level_means import MANY_LEVELS, LevelMeans
from tabduel.models.derived.log_target import LogTarget
from tabduel.models.derived.scout import Scout
from tabduel.models.encoding import Encoder, Encoding, Inputs, State, part_of, prefixed
from tabduel.tables.schema import Role


class WithDerivedColumns(Learner):
    """It takes unscaled inputs, and gives `inner` the `encoding` that it wants."""

    logarithm: LogTarget | None = None

    def __init__(self, inner: Learner, encoding: Encoding) -> None:
        super().__init__(inner.params | {"derived": True}, inner.classes, inner.seed)
        self.inner, self.encoding = inner, encoding

    def warm_up(self) -> None:
        importlib.import_module("lightgbm")
        self.inner.warm_up()

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        scout = Scout.fit(train, self.classes, self.seed)
        if not self.classes:
            power = 1 if self.metric == "mae" else 2
            self.logarithm, scout = log_target.choose(train, scout, power, self.seed)
        if self.logarithm:
            train, stop = self.logarithm.encode(train), stop and self.logarithm.encode(stop)
        self.formulas = arithmetic.choose(scout)
        matrix, outputs = train.inputs.matrix(), as_outputs(train.target, self.classes)
        random = np.random.default_rng(self.seed)
        fitted = [
            LevelMeans.fit(columns, matrix, outputs, train.weight, random)
            for columns in level_means.choose(scout)
        ]
        self.means = [means for means, _ in fitted]
        numbers = self._numbers(train.inputs, [own for _, own in fitted])
        frame = pd.DataFrame(numbers).rename(columns=str)
        self.encoder = Encoder.fit(frame, dict.fromkeys(frame, Role.NUMERIC), self.encoding)
        self.inner.device, self.inner.metric = self.device, self.metric
        self.inner.fit(
            replace(train, inputs=self._encoded(train.inputs, numbers)),
            stop and replace(stop, inputs=self._transform(stop.inputs)),
            deadline,
        )
        self.length = self.inner.length

    def _numbers(self, inputs: Inputs, encodings: list[np.ndarray]) -> np.ndarray:
        formulas = arithmetic.apply(self.formulas, inputs.numeric)
        return np.hstack([inputs.numeric, formulas, *encodings])

    def _encoded(self, inputs: Inputs, numbers: np.ndarray) -> Inputs:
        """A category of many levels gives way to its encodings."""
        scaled = self.encoder.transform_numbers(numbers)
        few = np.flatnonzero(np.array(inputs.cardinalities) <= MANY_LEVELS)
        cardinalities = tuple(inputs.cardinalities[at] for at in few)
        names = tuple(inputs.sources[inputs.numeric.shape[1] + at] for at in few)
        return Inputs(scaled.numeric, inputs.codes[:, few], cardinalities, scaled.sources + names)

    def _transform(self, inputs: Inputs) -> Inputs:
        matrix = inputs.matrix()
        return self._encoded(inputs, self._numbers(inputs, [e.apply(matrix) for e in self.means]))

    def predict(self, inputs: Inputs) -> np.ndarray:
        self.inner.threads = self.threads
        predicted = self.inner.predict(self._transform(inputs))
        return self.logarithm.decode(predicted) if self.logarithm else predicted

    def state(self) -> State:
        state = {"formulas": self.formulas, "logarithm": np.array(self.logarithm or ())}
        for number, means in enumerate(self.means):
            state |= prefixed(f"means{number}", vars(means))
        return (
            state
            | prefixed("encoder", self.encoder.state())
            | prefixed("inner", self.inner.state())
        )

    def restore(self, state: State) -> None:
        self.formulas, self.means = state["formulas"], []
        self.logarithm = LogTarget(*state["logarithm"]) if len(state["logarithm"]) else None
        while arrays := part_of(state, f"means{len(self.means)}"):
            self.means.append(LevelMeans(**arrays))
        self.encoder = Encoder.restore(part_of(state, "encoder"))
        self.inner.restore(part_of(state, "inner"))
