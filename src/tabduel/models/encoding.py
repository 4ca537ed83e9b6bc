"""Typed columns to the arrays that a learner takes. Everything here is fitted on training rows."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from tabduel.models import dates_and_texts, ranks, scaling
from tabduel.tables.schema import Role

State = dict[str, np.ndarray]
# Typed columns: float64, datetime64, and levels or text as objects (str or None) or a Categorical.
Columns: TypeAlias = pd.DataFrame | Mapping[str, Any]

UNKNOWN = 0  # the code of a level that training did not show, or showed too rarely
RARE_FROM = 32  # in a column with more levels than this, a level seen once counts as unknown


def pack_json(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpack_json(array: np.ndarray) -> Any:
    return json.loads(array.tobytes())


def prefixed(name: str, state: State) -> State:
    return {f"{name}/{key}": array for key, array in state.items()}


def part_of(state: Mapping[str, np.ndarray], name: str) -> State:
    """Undo `prefixed`."""
    prefix = f"{name}/"
    return {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}


@dataclass(frozen=True)
class Encoding:
    """The input that a model wants."""

    numeric: scaling.Scale = "raw"
    keep_missing: bool = False  # otherwise it becomes the median, beside a column that marks it
    one_hot: bool = False  # otherwise categories arrive as codes
    max_levels: int = 1000  # per column; rarer levels count as unknown
    bounded: bool = False  # a number past the training range counts as the range's end
    prescaled: bool = False  # only the numbers derived from dates and texts are still to be scaled
    text_limit: int | None = None  # the characters of a cell that are read, if not all
    time_unit: str = "us"  # the finest part of a date that is read


# The built-in networks' own. Unbounded, next year's date would land in the far tail, where a
# network has seen no rows.
GAUSSIAN = Encoding("gaussian", bounded=True)
# What derived columns are worked out from.
UNCHANGED = Encoding("raw", keep_missing=True, max_levels=100_000)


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

    def followed_by(self, other: Self) -> Self:
        numeric, codes = (
            np.vstack([self.numeric, other.numeric]),
            np.vstack([self.codes, other.codes]),
        )
        return replace(self, numeric=numeric, codes=codes)

    def matrix(self) -> np.ndarray:
        """Numeric columns, then codes, as one float32 array."""
        if not self.cardinalities:
            return self.numeric
        return np.concatenate([self.numeric, self.codes], axis=1, dtype=np.float32)

    @property
    def code_columns(self) -> list[int]:
        """Where the codes lie in `matrix`."""
        return list(range(self.numeric.shape[1], len(self.sources)))


@dataclass(frozen=True)
class Encoder:
    """Numbers, dates and texts become "numbers", which are scaled; levels become codes."""

    encoding: Encoding
    roles: dict[str, Role]
    levels: dict[str, list[str | None]]  # None is the level of a missing value
    # `text<i>` for the text in column i; `ranks<i>` for number i, if it needs them; and for all
    # numbers `knots`, `medians`, `range` and the positions of those `with_missing` values.
    arrays: State

    @classmethod
    def fit(cls, frame: pd.DataFrame, roles: Mapping[str, Role], encoding: Encoding) -> Self:
        levels = {
            name: _common_levels(frame[name], encoding.max_levels)
            for name, role in roles.items()
            if role == Role.CATEGORICAL
        }
        arrays = {
            f"text{position}": dates_and_texts.fit_text(frame[name], encoding.text_limit)
            for position, (name, role) in enumerate(roles.items())
            if role == Role.TEXT
        }
        reader = cls(encoding, dict(roles), levels, arrays)
        numbers = reader._numbers(frame)
        knots = scaling.fit(numbers, encoding.numeric)
        arrays |= reader._fit_ranks(numbers, knots)
        encoder = cls(encoding, dict(roles), levels, arrays)
        if encoder._ranks:
            numbers = encoder._with_ranks(numbers)
            knots = scaling.fit(numbers, encoding.numeric)
        least, arrays["medians"], most = scaling.quantiles(numbers, np.array([0, 0.5, 1]))
        arrays["knots"], arrays["range"] = knots, np.stack([least, most])
        arrays["with_missing"] = np.flatnonzero(np.isnan(numbers).any(axis=0))
        return encoder

    def transform(self, columns: Columns) -> Inputs:
        return self._encode(self._numbers(columns), columns)

    def transform_numbers(self, numbers: np.ndarray) -> Inputs:
        """For an encoder of numeric columns alone, from rows × columns."""
        return self._encode(np.where(np.isinf(numbers), np.nan, numbers), {})

    def _encode(self, numbers: np.ndarray, columns: Columns) -> Inputs:
        encoding, arrays = self.encoding, self.arrays
        numbers = self._with_ranks(numbers)
        if encoding.bounded:
            numbers = scaling.clip(numbers, arrays["range"][0], arrays["range"][1])
        marks = []
        if not encoding.keep_missing:
            missing = np.isnan(numbers)
            np.copyto(numbers, arrays["medians"], where=missing)
            marks.append(missing.take(arrays["with_missing"], axis=1))
        scaled = self._scaler(numbers)
        if encoding.prescaled:
            scaled[:, self._given[1]] = numbers[:, self._given[1]]
        codes = self._codes(columns, len(numbers))
        if encoding.one_hot:
            marks.append(self._one_hot(codes))
            codes = codes[:, :0]
        numeric = np.concatenate([scaled, *marks], axis=1, dtype=np.float32)
        return Inputs(numeric, codes, self._cardinalities, self._sources)

    def invert(self, name: str, scaled: np.ndarray) -> np.ndarray:
        """A numeric column's own values, from those that `transform` gives."""
        position = self._spans[name].start
        knots = self.arrays["knots"][:, [position]]
        return self._without_ranks(scaling.invert(scaled, knots, self.encoding.numeric), position)

    def example_rows(self, count: int, seed: int) -> dict[str, np.ndarray]:
        """Made-up typed rows within the training ranges, with some missing values."""
        random, rows = np.random.default_rng(seed), {}
        for name, role in self.roles.items():
            if role == Role.CATEGORICAL:
                values = random.choice(np.array(self.levels[name] or [None], object), count)
            elif role == Role.TEXT:
                letters = random.choice(list("etaoin shrdlu"), (count, 30))
                values = np.array(["".join(each) for each in letters], object)
            else:
                position = self._spans[name].start
                median = self.arrays["medians"][position]
                ends = random.choice(self.arrays["range"][:, position], count)
                values = median + (ends - median) * random.random(count) ** 3  # most are central
                values = self._without_ranks(values, position)
                if role == Role.DATETIME:
                    values = (values * 86_400).astype("datetime64[s]")
            values[random.random(count) < 0.1] = None  # NaN or NaT, by the array's type
            rows[name] = values
        return rows

    def state(self) -> State:
        layout = {"encoding": asdict(self.encoding), "roles": self.roles, "levels": self.levels}
        return {"layout": pack_json(layout), **self.arrays}

    @classmethod
    def restore(cls, state: State) -> Self:
        layout = unpack_json(state["layout"])
        roles = {name: Role(role) for name, role in layout["roles"].items()}
        arrays = {key: array for key, array in state.items() if key != "layout"}
        return cls(Encoding(**layout["encoding"]), roles, layout["levels"], arrays)

    def _numbers(self, columns: Columns) -> np.ndarray:
        """Every column but the categorical ones, as a new array of floats."""
        (names, positions), encoding = self._given, self.encoding
        rows = len(columns[next(iter(self.roles))] if self.roles else columns)
        numbers = np.empty((rows, len(self._number_sources)))
        if names and isinstance(columns, pd.DataFrame):
            numbers[:, positions] = columns[names].to_numpy(np.float64, na_value=np.nan)
        elif names:
            numbers[:, positions] = np.array([columns[name] for name in names]).T
        for name, directions in self._derived.items():
            numbers[:, self._spans[name]] = (
                dates_and_texts.calendar(columns[name], encoding.time_unit)
                if directions is None
                else dates_and_texts.embed_text(columns[name], directions, encoding.text_limit)
            )
        numbers[np.isinf(numbers)] = np.nan
        return numbers

    def _fit_ranks(self, numbers: np.ndarray, knots: np.ndarray) -> State:
        roles = np.array([self.roles[name] for name in self._number_sources], str)
        fitted = ranks.fit(numbers, knots, self.encoding.numeric, exact=roles == Role.DATETIME)
        ranked = {Role.DATETIME} if self.encoding.prescaled else {Role.DATETIME, Role.NUMERIC}
        return {f"ranks{at}": each for at, each in fitted.items() if roles[at] in ranked}

    def _with_ranks(self, numbers: np.ndarray) -> np.ndarray:
        """Ranks replace their numbers, in place, or follow all the numbers."""
        if not self._ranks:
            return numbers
        ranked = np.column_stack(
            [ranks.apply(numbers[:, at], each) for at, each in self._ranks.items()]
        )
        if self._appends_ranks:
            return np.hstack([numbers, ranked])
        numbers[:, list(self._ranks)] = ranked
        return numbers

    def _without_ranks(self, values: np.ndarray, position: int) -> np.ndarray:
        replaced = position in self._ranks and not self._appends_ranks
        return ranks.invert(values, self._ranks[position]) if replaced else values

    def _codes(self, columns: Columns, rows: int) -> np.ndarray:
        codes = np.empty((rows, len(self.levels)), np.int32)
        for position, (name, code_of) in enumerate(self._level_codes.items()):
            if isinstance(column := columns[name], np.ndarray):
                codes[:, position] = [code_of.get(level, UNKNOWN) for level in column.tolist()]
            else:
                positions, seen = _factorize(column)
                codes[:, position] = np.take(
                    [code_of.get(each, UNKNOWN) for each in seen], positions
                )
        return codes

    def _one_hot(self, codes: np.ndarray) -> np.ndarray:
        marks = np.zeros((len(codes), self._level_starts[-1]), bool)
        rows, columns = codes.nonzero()  # an unknown level marks nothing
        marks[rows, self._level_starts[columns] + codes[rows, columns] - 1] = True
        return marks

    # What follows is worked out once, as it would take most of the time of encoding one row.

    @cached_property
    def _derived(self) -> dict[str, np.ndarray | None]:
        """The text columns with their directions, and the dates with None."""
        return {
            name: self.arrays[f"text{position}"] if role == Role.TEXT else None
            for position, (name, role) in enumerate(self.roles.items())
            if role in (Role.TEXT, Role.DATETIME)
        }

    @cached_property
    def _spans(self) -> dict[str, slice]:
        """Where each column's numbers lie."""
        spans, start = {}, 0
        for name, role in self.roles.items():
            if name in self._derived:
                directions = self._derived[name]
                width = (
                    dates_and_texts.CALENDAR_PARTS if directions is None else directions.shape[1]
                )
            else:
                width = int(role == Role.NUMERIC)
            spans[name], start = slice(start, start + width), start + width
        return spans

    @cached_property
    def _number_sources(self) -> list[str]:
        return [name for name, span in self._spans.items() for _ in range(span.start, span.stop)]

    @cached_property
    def _given(self) -> tuple[list[str], np.ndarray]:
        """The numeric columns, and their positions among the numbers."""
        names = [name for name, role in self.roles.items() if role == Role.NUMERIC]
        return names, np.array([self._spans[name].start for name in names], int)

    @cached_property
    def _ranks(self) -> dict[int, np.ndarray]:
        keys = (f"ranks{position}" for position in range(len(self._number_sources)))
        return {at: self.arrays[key] for at, key in enumerate(keys) if key in self.arrays}

    @property
    def _appends_ranks(self) -> bool:
        """A model of standardised numbers may need their distances, which ranks do not keep."""
        return self.encoding.numeric == "standard"

    @cached_property
    def _scaler(self) -> scaling.Scaler:
        return scaling.Scaler(self.arrays["knots"], self.encoding.numeric)

    @cached_property
    def _level_codes(self) -> dict[str, dict[str | None, int]]:
        return {
            name: {level: code for code, level in enumerate(levels, start=1)}
            for name, levels in self.levels.items()
        }

    @cached_property
    def _level_starts(self) -> np.ndarray:
        return np.cumsum([0, *map(len, self.levels.values())])

    @cached_property
    def _cardinalities(self) -> tuple[int, ...]:
        coded = [] if self.encoding.one_hot else self.levels.values()
        return tuple(len(levels) + 1 for levels in coded)

    @cached_property
    def _sources(self) -> tuple[str, ...]:
        sources = list(self._number_sources)
        if self._appends_ranks:
            sources += [sources[position] for position in self._ranks]
        if not self.encoding.keep_missing:
            sources += [sources[position] for position in self.arrays["with_missing"]]
        for name, levels in self.levels.items():
            sources += [name] * (len(levels) if self.encoding.one_hot else 1)
        return tuple(sources)


def _factorize(column: pd.Series | pd.Categorical) -> tuple[np.ndarray, list[str | None]]:
    positions, values = pd.factorize(column, use_na_sentinel=False)
    return positions, [None if pd.isna(value) else str(value) for value in values.tolist()]


def _common_levels(column: pd.Series, limit: int) -> list[str | None]:
    positions, levels = _factorize(column)
    counts = np.bincount(positions)
    kept = np.argsort(-counts, kind="stable")[:limit]
    if len(levels) > RARE_FROM:
        kept = kept[counts[kept] > 1]
    return sorted({levels[each] for each in kept}, key=lambda level: (level is None, level))
