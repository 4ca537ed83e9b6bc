"""Typed columns to the arrays that a learner takes. Everything here is fitted on training rows."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tabduel.models import derived, scaling
from tabduel.tables.schema import Role

State = dict[str, np.ndarray]
# Typed columns: float64, datetime64, and levels or text as objects (str or None) or a Categorical.
Columns = pd.DataFrame | Mapping[str, Any]

UNKNOWN = 0  # the code of a level that training did not show, or showed too rarely
RARE_FROM = 32  # in a column with more levels than this, a level seen once counts as unknown


def pack_json(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpack_json(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


@dataclass(frozen=True)
class Encoding:
    """The input that a model wants."""

    numeric: scaling.Scale = "raw"
    keep_gaps: bool = False  # otherwise a gap becomes the median, beside a column that marks it
    one_hot: bool = False  # otherwise categories arrive as codes
    max_levels: int = 1000  # per column; rarer levels count as unknown
    bounded: bool = False  # a number past the training range counts as the range's end
    prescaled: bool = False  # only the numbers derived from dates and texts are still to be scaled


@dataclass(frozen=True)
class Inputs:
    numeric: np.ndarray  # rows × numeric columns, float32
    codes: np.ndarray  # rows × categorical columns, int32
    cardinalities: tuple[int, ...]  # per categorical column, the unknown code included
    sources: tuple[str, ...]  # the table column behind each numeric, then categorical, column

    def __len__(self) -> int:
        return len(self.numeric)

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, numeric=self.numeric[rows], codes=self.codes[rows])

    def matrix(self) -> np.ndarray:
        """Numeric columns, then codes, as one float32 array."""
        if not self.cardinalities:
            return self.numeric
        return np.hstack([self.numeric, self.codes], dtype=np.float32)

    @property
    def code_columns(self) -> list[int]:
        """Where the codes lie in `matrix`."""
        return list(range(self.numeric.shape[1], len(self.sources)))


@dataclass(frozen=True)
class Encoder:
    encoding: Encoding
    roles: dict[str, Role]
    levels: dict[str, list[str | None]]  # None is the level of a gap
    arrays: State  # `text<i>` per text column; `knots`, `medians`, `range`, `gappy` for numbers

    @classmethod
    def fit(cls, frame: pd.DataFrame, roles: Mapping[str, Role], encoding: Encoding) -> Self:
        levels = {
            name: _common_levels(frame[name], encoding.max_levels)
            for name, role in roles.items()
            if role == Role.CATEGORICAL
        }
        arrays = {
            f"text{position}": derived.fit_text(frame[name])
            for position, (name, role) in enumerate(roles.items())
            if role == Role.TEXT
        }
        encoder = cls(encoding, dict(roles), levels, arrays)
        numbers, _ = encoder._numbers(frame)
        arrays["knots"] = scaling.fit(numbers, encoding.numeric)
        least, arrays["medians"], most = scaling.quantiles(numbers, np.array([0, 0.5, 1]))
        arrays["range"] = np.stack([least, most])
        arrays["gappy"] = np.flatnonzero(np.isnan(numbers).any(axis=0))
        return encoder

    def example_rows(self, count: int, seed: int) -> dict[str, np.ndarray]:
        """Made-up typed rows within the training ranges, with some missing values."""
        random, rows, position = np.random.default_rng(seed), {}, 0
        for index, (name, role) in enumerate(self.roles.items()):
            if role == Role.CATEGORICAL:
                values = random.choice(np.array([*self.levels[name], None], object), count)
            elif role == Role.TEXT:
                letters = random.choice(list("etaoin shrdlu"), (count, 30))
                values = np.array(["".join(each) for each in letters], object)
                position += self.arrays[f"text{index}"].shape[1]
            else:
                values = random.uniform(*self.arrays["range"][:, position], count)
                values[random.random(count) < 0.1] = np.nan
                position += 1
                if role == Role.DATETIME:
                    values, position = (values * 86400).astype("datetime64[s]"), position + 4
            rows[name] = values
        return rows

    def transform(self, columns: Columns) -> Inputs:
        frame = pd.DataFrame(columns)
        numbers, sources = self._numbers(frame)
        if self.encoding.bounded:
            numbers = numbers.clip(*self.arrays["range"])
        marks = []
        if not self.encoding.keep_gaps:
            gaps = np.isnan(numbers)
            numbers = np.where(gaps, self.arrays["medians"], numbers)
            marks.append(gaps[:, self.arrays["gappy"]])
            sources += [sources[column] for column in self.arrays["gappy"]]
        blocks = [scaling.apply(numbers, self.arrays["knots"], self.encoding.numeric), *marks]
        if self.encoding.prescaled:
            given = [self.roles[name] == Role.NUMERIC for name in sources[: numbers.shape[1]]]
            blocks[0] = np.where(given, numbers, blocks[0])

        coded: list[np.ndarray] = []
        for name, levels in self.levels.items():
            codes = _codes(frame[name], levels)
            if self.encoding.one_hot:
                blocks.append(codes[:, None] == np.arange(1, len(levels) + 1))
                sources += [name] * len(levels)
            else:
                coded.append(codes)
        as_codes = {} if self.encoding.one_hot else self.levels
        return Inputs(
            np.hstack(blocks, dtype=np.float32),
            np.column_stack(coded) if coded else np.empty((len(frame), 0), np.int32),
            tuple(len(levels) + 1 for levels in as_codes.values()),
            (*sources, *as_codes),
        )

    def _numbers(self, frame: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
        """Every column but the categorical ones as floats, and the source of each."""
        blocks, sources = [np.empty((len(frame), 0))], []
        floats = frame.select_dtypes(np.float64)  # quicker at once than column by column
        ready = dict(zip(floats.columns, floats.to_numpy().T, strict=True))
        for position, (name, role) in enumerate(self.roles.items()):
            match role:
                case Role.NUMERIC if name in ready:
                    block = ready[name][:, None]
                case Role.NUMERIC:
                    block = frame[name].to_numpy(np.float64, na_value=np.nan)[:, None]
                case Role.DATETIME:
                    block = derived.calendar(frame[name])
                case Role.TEXT:
                    block = derived.embed_text(frame[name], self.arrays[f"text{position}"])
                case _:
                    continue
            blocks.append(block)
            sources += [name] * block.shape[1]
        numbers = np.hstack(blocks)
        numbers[np.isinf(numbers)] = np.nan
        return numbers, sources

    def state(self) -> State:
        layout = {"encoding": asdict(self.encoding), "roles": self.roles, "levels": self.levels}
        return {"layout": pack_json(layout), **self.arrays}

    @classmethod
    def restore(cls, state: State) -> Self:
        layout = unpack_json(state["layout"])
        roles = {name: Role(role) for name, role in layout["roles"].items()}
        arrays = {key: array for key, array in state.items() if key != "layout"}
        return cls(Encoding(**layout["encoding"]), roles, layout["levels"], arrays)


def _factorize(column: pd.Series) -> tuple[np.ndarray, list[str | None]]:
    positions, values = pd.factorize(column, use_na_sentinel=False)
    return positions, [None if pd.isna(value) else str(value) for value in values.tolist()]


def _common_levels(column: pd.Series, limit: int) -> list[str | None]:
    positions, levels = _factorize(column)
    counts = np.bincount(positions)
    kept = np.argsort(-counts, kind="stable")[:limit]
    if len(levels) > RARE_FROM:
        kept = kept[counts[kept] > 1]
    return sorted({levels[each] for each in kept}, key=lambda level: (level is None, level))


def _codes(column: pd.Series, levels: list[str | None]) -> np.ndarray:
    code_of = {level: code for code, level in enumerate(levels, start=1)}
    positions, seen = _factorize(column)
    return np.array([code_of.get(level, UNKNOWN) for level in seen], np.int32)[positions]
