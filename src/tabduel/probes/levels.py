"""One level of a probe, as a view. Whatever it fits, it fits on the fold's training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tabduel.models import scaling
from tabduel.models.encoding import Encoding
from tabduel.probes import arrays
from tabduel.probes.view import FoldData, Part, View
from tabduel.tables.schema import Role

SMOOTHED_COLUMNS = 5


@dataclass(frozen=True)
class Setup:
    """What all of a task's levels share."""

    rankings: Sequence[Sequence[str]]  # per fold, the columns from most to least important
    seed: int
    most_rows: int | None  # of each fold's training rows
    likeliest_label: bool  # smoothing gives a row its likeliest class, rather than drawing one


@dataclass(frozen=True)
class Control(View):
    setup: Setup

    @property
    def name(self) -> str:
        return "control"

    def apply(self, data: FoldData, fold: int) -> FoldData:
        random, limit = np.random.default_rng([self.setup.seed, fold]), self.setup.most_rows
        if limit and limit < len(data.train.target):
            rows = np.sort(random.permutation(len(data.train.target))[:limit])
            data = replace(data, train=data.train.take(rows))
        return self.change(data, list(self.setup.rankings[fold]), int(random.integers(2**31)))

    def change(self, data: FoldData, ranking: list[str], seed: int) -> FoldData:
        return data


@dataclass(frozen=True)
class Removal(Control):
    count: int
    keep_removed: bool = False

    @property
    def name(self) -> str:
        return f"{'only' if self.keep_removed else 'without'}-weakest-{self.count}"

    def change(self, data: FoldData, ranking: list[str], seed: int) -> FoldData:
        return _keeping(
            data, ranking[-self.count :] if self.keep_removed else ranking[: -self.count]
        )


@dataclass(frozen=True)
class Addition(Control):
    count: int

    @property
    def name(self) -> str:
        return f"with-noise-{self.count}"

    def change(self, data: FoldData, ranking: list[str], seed: int) -> FoldData:
        stem = max(ranking, key=len)  # longer than any real name, so that none is overwritten
        names, random = (
            [f"{stem} noise {n}" for n in range(self.count)],
            np.random.default_rng(seed),
        )

        def widened(frame: pd.DataFrame) -> pd.DataFrame:
            noise = pd.DataFrame(random.standard_normal((len(frame), self.count)), columns=names)
            return pd.concat([frame, noise], axis=1)

        return replace(
            _mapped(data, widened), roles=data.roles | dict.fromkeys(names, Role.NUMERIC)
        )


@dataclass(frozen=True)
class Gaussianised(Control):
    """A level that Gaussianises numbers for every model, so that no model may do it again."""

    def encoding(self, wanted: Encoding) -> Encoding:
        return replace(wanted, prescaled=True)


@dataclass(frozen=True)
class Rotation(Gaussianised):
    removed: int  # of the weakest numeric columns
    rotated: bool

    @property
    def name(self) -> str:
        without = f"-without-weakest-{self.removed}" if self.removed else ""
        return f"{'rotated' if self.rotated else 'unrotated'}{without}"

    def change(self, data: FoldData, ranking: list[str], seed: int) -> FoldData:
        numeric = _numeric(data, ranking)
        dropped = numeric[len(numeric) - self.removed :]
        data = _keeping(data, [name for name in ranking if name not in dropped])
        return _gaussianised(
            data, (lambda X: arrays.rotate(X, seed)) if self.rotated else np.asarray
        )


@dataclass(frozen=True)
class Smoothing(Gaussianised):
    level: float

    @property
    def name(self) -> str:
        return f"smoothed-{self.level:g}"

    def change(self, data: FoldData, ranking: list[str], seed: int) -> FoldData:
        data = _gaussianised(_keeping(data, _numeric(data, ranking)[:SMOOTHED_COLUMNS]), np.asarray)
        features, target, weight = data.train
        values = target[:, None] == np.arange(data.classes) if data.classes else target
        smoothed = arrays.smooth_targets(features.to_numpy(), values, self.level)
        if data.classes and self.setup.likeliest_label:
            smoothed = smoothed.argmax(axis=1)
        elif data.classes:
            draws = np.random.default_rng(seed).random((len(target), 1))
            smoothed = (smoothed.cumsum(axis=1)[:, :-1] <= draws).sum(axis=1)
        return replace(data, train=Part(features, smoothed, weight))


def _numeric(data: FoldData, names: Sequence[str]) -> list[str]:
    return [name for name in names if data.roles[name] == Role.NUMERIC]


def _mapped(data: FoldData, change: Callable[[pd.DataFrame], pd.DataFrame]) -> FoldData:
    train, validation, test = (
        Part(change(x), y, weight) for x, y, weight in (data.train, data.validation, data.test)
    )
    return replace(data, train=train, validation=validation, test=test)


def _keeping(data: FoldData, names: Sequence[str]) -> FoldData:
    wanted = set(names)
    roles = {name: role for name, role in data.roles.items() if name in wanted}
    return replace(_mapped(data, lambda frame: frame[list(roles)]), roles=roles)


def _gaussianised(data: FoldData, then: Callable[[np.ndarray], np.ndarray]) -> FoldData:
    """Only numeric columns change. A missing value becomes 0, which stands for the median."""
    names = _numeric(data, list(data.roles))
    knots = scaling.fit(data.train.features[names].to_numpy(), "gaussian")

    def change(frame: pd.DataFrame) -> pd.DataFrame:
        bounded = frame[names].to_numpy().clip(knots[0], knots[-1])
        values = np.nan_to_num(scaling.apply(bounded, knots, "gaussian"))
        changed = pd.DataFrame(then(values), columns=names)
        return pd.concat([changed, frame.drop(columns=names)], axis=1)[list(frame)]

    return _mapped(data, change)
