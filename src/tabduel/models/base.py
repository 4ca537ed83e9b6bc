"""What a model declares, and what its learner does."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from tabduel.models.devices import usable_threads
from tabduel.models.encoding import Inputs, State
from tabduel.models.space import Params, Space, learners_own
from tabduel.tables.table import Table

Family = Literal["trees", "networks", "foundation", "baseline", "other"]
LARGE_BATCH = 2000  # rows; on fewer, threads cost more than they save


@dataclass(frozen=True)
class Rows:
    """Encoded rows with their targets: class numbers from 0, or floats."""

    inputs: Inputs
    target: np.ndarray
    weight: np.ndarray | None = None  # per row; a learner gets them with a mean of 1
    unlabelled: Inputs | None = None  # further rows, for a learner that can pretrain

    def take(self, rows: np.ndarray) -> Self:
        weight = None if self.weight is None else self.weight[rows]
        return replace(self, inputs=self.inputs.take(rows), target=self.target[rows], weight=weight)

    def hold_out(self, held: np.ndarray) -> tuple[Self, Self]:
        """The other rows, and the rows at positions `held`."""
        return self.take(np.delete(np.arange(len(self.target)), held)), self.take(held)

    def hold_out_last_fifth(self) -> tuple[Self, Self]:
        return self.hold_out(np.arange(int(0.8 * len(self.target)), len(self.target)))


@dataclass
class Deadline:
    """The time left to a fit. A learner asks `passed` only when it has more work to do."""

    at: float = float("inf")  # on the clock of `time.monotonic`
    cut_short: bool = False

    def passed(self) -> bool:
        self.cut_short = self.cut_short or time.monotonic() > self.at
        return self.cut_short


class Learner(ABC):
    """One configuration of one model, on encoded rows.

    `classes` is 0 for regression. Otherwise it is at least 2, and every class occurs in training.
    """

    device = "cpu"  # or "cuda:N", for a learner that can train there
    metric: str | None = None  # the name of what to train and stop for; None for the papers' loss
    threads: int | None = 1  # that predict a large batch; None for all that the process may use
    length = 0  # the rounds or epochs that `fit` kept, if it stopped on held-out rows

    def __init__(self, params: Params, classes: int, seed: int) -> None:
        self.params, self.classes, self.seed = params, classes, seed

    def warm_up(self) -> None:  # noqa: B027
        """Import what `fit` needs, so that the first fit's time is not the library's start-up."""

    @abstractmethod
    def fit(self, train: Rows, stop: Rows | None, deadline: Deadline) -> None:
        """Learn from `train`. Without `stop`, a learner that stops early holds out its own rows."""

    def refit_params(self, length: int, growth: float) -> Params:
        """Changes that replace early stopping by `length`, suited to `growth` times the rows."""
        return {}

    def shortened(self, share: float, rows: int) -> Params:
        """Changes that make a whole fit take about this `share` of its time, if any can."""
        return {}

    @abstractmethod
    def predict(self, inputs: Inputs) -> np.ndarray:
        """Probabilities, rows × classes; or one value per row. Threads may call it at once."""

    def threads_for(self, inputs: Inputs) -> int:
        return 1 if len(inputs) < LARGE_BATCH else self.threads or usable_threads()

    @abstractmethod
    def state(self) -> State:
        """What was learnt, as plain arrays."""

    @abstractmethod
    def restore(self, state: State) -> None:
        """Become the learner that gave `state`."""


@dataclass(frozen=True)
class Size:
    """The size of one fit's training data."""

    rows: int
    columns: int
    outputs: int  # the number of classes if above two, else 1


@dataclass(frozen=True)
class Problem:
    """What a model knows of a table when it accepts or declines it."""

    rows: int
    columns: int
    classes: int  # 0 for regression
    weighted: bool

    @classmethod
    def of(cls, table: Table) -> Self:
        schema, weighted = table.schema, table.sample_weight is not None
        return cls(len(table.target), len(schema.roles), len(schema.classes), weighted)


def _accepts_all(problem: Problem) -> None:
    return None


@dataclass(frozen=True)
class Model:
    """A contestant. A built-in model's file exports one as `MODEL`."""

    name: str
    family: Family
    summary: str
    learner: Callable[[Params, int, int], Learner]
    spaces: Mapping[str, Space]  # "compact" always, "paper" and "shwartz-ziv" where they give one
    # Rough seconds for one fit on one core. The planner rescales it by measured fits.
    cost: Callable[[Params, Size], float]
    takes_unlabelled: bool = False
    # Why it cannot take a table, in words that follow "as", or None. A learner must use the rows'
    # weights unless its model declines a weighted table.
    declines: Callable[[Problem], str | None] = _accepts_all
    # The digest of the pretrained weights for so many classes, which it fetches if need be.
    pretrained: Callable[[int], str] | None = None
    display_name: str | None = None  # for reports, in place of `name`
    revision: int = 1  # raise it when a change alters the model's fits
    keeps_rows: bool = False  # a saved fit holds training rows, or may
    libraries: tuple[str, ...] = ()  # what a saved fit imports to predict, beyond NumPy and SciPy
    # For a booster, from a configuration with fixed rounds, the number of classes and the metric:
    # the arguments of the library's scikit-learn class, and Python that fits it to `X` and `y`.
    library_params: Callable[[Params, int, str | None], Params] | None = None
    snippet: Callable[[Params, int, str | None], str] | None = None

    def space(self, name: str) -> Space:
        return self.spaces.get(name, self.spaces["compact"])

    def seconds(self, params: Params, size: Size) -> float:
        """`cost`, and that of any derived columns."""
        if not params.get("derived"):
            return self.cost(params, size)
        wider = replace(size, columns=size.columns + min(2 * size.columns, 20))
        choosing = min(size.rows, 30_000) * (2e-5 + 3e-7 * size.columns) * min(size.outputs, 4)
        return 0.05 + choosing + self.cost(params, wider)

    def with_defaults(self, params: Params) -> Params:
        """With the learner's defaults, so that a stored configuration outlives a change to them."""
        return self._unfitted(params).params | params

    def refit_params(self, params: Params, length: int, growth: float) -> Params:
        return self._unfitted(params).refit_params(length, growth) if length else {}

    def shortened(self, params: Params, share: float, rows: int) -> Params:
        return self._unfitted(params).shortened(share, rows)

    def _unfitted(self, params: Params) -> Learner:
        return self.learner(learners_own(params), 2, 0)
