"""A fitted model, whole: from typed columns to predictions on the target's own scale."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tabduel.models import scaling
from tabduel.models.base import Deadline, Learner, Model, Rows
from tabduel.models.derived.learner import WithDerivedColumns
from tabduel.models.encoding import (
    Columns,
    Encoder,
    Inputs,
    State,
    pack_json,
    part_of,
    prefixed,
    unpack_json,
)
from tabduel.models.space import Params, learners_own


@dataclass(frozen=True)
class TargetCoder:
    """Gives a learner only the classes that it can learn, or a scaled target, and undoes that."""

    classes: int  # 0 for regression
    scale: scaling.Scale
    fitted: np.ndarray  # the classes present in training, or the scale's knots

    @classmethod
    def fit(cls, target: np.ndarray, classes: int, scale: scaling.Scale) -> Self:
        fitted = np.unique(target) if classes else scaling.fit(target[:, None], scale)
        return cls(classes, scale, fitted)

    @property
    def learner_classes(self) -> int:
        return len(self.fitted) if self.classes else 0

    def encode(self, rows: Rows) -> Rows:
        if not self.classes:
            scaled = scaling.apply(rows.target[:, None], self.fitted, self.scale)
            return replace(rows, target=scaled[:, 0])
        known = np.isin(rows.target, self.fitted)
        rows = rows if known.all() else rows.take(np.flatnonzero(known))
        return replace(rows, target=np.searchsorted(self.fitted, rows.target))

    def decode(self, predicted: np.ndarray) -> np.ndarray:
        predicted = np.asarray(predicted, np.float64)
        if not self.classes:
            return scaling.invert(predicted, self.fitted, self.scale)
        predicted = predicted / predicted.sum(axis=1, keepdims=True)
        if len(self.fitted) == self.classes:
            return predicted
        probabilities = np.zeros((len(predicted), self.classes))
        probabilities[:, self.fitted] = predicted
        return probabilities


def _learner(model: Model, params: Params, classes: int, seed: int) -> Learner:
    learner = model.learner(learners_own(params), classes, seed)
    encoding = model.space("compact").encoding
    return WithDerivedColumns(learner, encoding) if params.get("derived") else learner


@dataclass(frozen=True)
class Predictor:
    encoder: Encoder
    coder: TargetCoder
    learner: Learner

    @classmethod
    def prepare(
        cls,
        model: Model,
        params: Params,
        encoder: Encoder,
        train: Rows,
        classes: int,
        seed: int,
        device: str = "cpu",
        metric: str | None = None,
    ) -> Self:
        """A predictor that is ready to `fit` on `train`."""
        scale: scaling.Scale = params.get("target", "standard")
        scale = "absolute" if (scale, metric) == ("standard", "mae") else scale
        coder = TargetCoder.fit(train.target, classes, scale)
        if coder.learner_classes == 1:
            raise ValueError("the training rows hold only one class")
        learner = _learner(model, params, coder.learner_classes, seed)
        learner.device, learner.metric = device, metric
        learner.warm_up()
        return cls(encoder, coder, learner)

    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        self.learner.fit(self._for_learner(train), stop and self._for_learner(stop), deadline)

    def _for_learner(self, rows: Rows) -> Rows:
        """Weights get a mean of 1, so that their unit changes no penalty or least leaf size."""
        rows = self.coder.encode(rows)
        return (
            rows if rows.weight is None else replace(rows, weight=rows.weight / rows.weight.mean())
        )

    def predict(self, columns: Columns) -> np.ndarray:
        return self.predict_encoded(self.encoder.transform(columns))

    def predict_encoded(self, inputs: Inputs) -> np.ndarray:
        return self.coder.decode(self.learner.predict(inputs))

    def to_arrays(self) -> State:
        learner, coder = self.learner, self.coder
        setup = [learner.params, learner.seed, coder.classes, coder.scale]
        arrays = {"setup": pack_json(setup), "target": coder.fitted}
        arrays["length"] = np.array(learner.length)
        return (
            arrays
            | prefixed("encoder", self.encoder.state())
            | prefixed("learner", learner.state())
        )

    @classmethod
    def from_arrays(
        cls, model: Model, arrays: Mapping[str, np.ndarray], threads: int | None = None
    ) -> Self:
        """`threads` predict a large batch: by default OMP_NUM_THREADS, or else one a core."""
        params, seed, classes, scale = unpack_json(arrays["setup"])
        coder = TargetCoder(classes, scale, arrays["target"])
        learner = _learner(model, params, coder.learner_classes, seed)
        learner.length, learner.threads = int(arrays["length"]), threads
        learner.restore(part_of(arrays, "learner"))
        return cls(Encoder.restore(part_of(arrays, "encoder")), coder, learner)

    def to_bytes(self) -> bytes:
        """A NumPy `.npz` archive of plain arrays: nothing in it is pickled."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for key, array in self.to_arrays().items():
                with archive.open(f"{key}.npy", "w", force_zip64=True) as file:
                    np.save(file, array, allow_pickle=False)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, model: Model, saved: bytes, threads: int | None = None) -> Self:
        return cls.from_arrays(model, np.load(io.BytesIO(saved), allow_pickle=False), threads)


def saved_length(saved: bytes) -> int:
    """A saved learner's `length`, without loading its library."""
    return int(np.load(io.BytesIO(saved), allow_pickle=False)["length"])
