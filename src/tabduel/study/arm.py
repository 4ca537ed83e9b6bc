"""An arm is one model's search on one view of one task. A job is one fit of it."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from tabduel.metrics import Metric
from tabduel.models.base import Model, Problem, Size
from tabduel.models.dates_and_texts import TEXT_COMPONENTS
from tabduel.models.encoding import Encoding
from tabduel.models.plugin import source_digest
from tabduel.models.registry import is_plugin
from tabduel.models.space import Params, Space
from tabduel.probes.view import View
from tabduel.store.records import ArmKey, Fit, Key, Status
from tabduel.store.snapshot import digest, fit_identity
from tabduel.study import tpe
from tabduel.study.portfolio import Portfolio
from tabduel.study.sampling import random_params
from tabduel.tables.schema import Role, Schema
from tabduel.tables.table import Task

ENCODED_WIDTH = {Role.DATETIME: 5, Role.TEXT: TEXT_COMPONENTS}


def fit_size(rows: int, schema: Schema) -> Size:
    classes = len(schema.classes)
    columns = sum(ENCODED_WIDTH.get(role, 1) for role in schema.roles.values())
    return Size(rows, columns, classes if classes > 2 else 1)


@dataclass(frozen=True)
class Job:
    """All that a worker needs for one fit, but for the task's rows."""

    key: Key
    identity: str
    model: Model
    space: Space
    view: View
    params: Params
    metric: str
    objective: str | None  # the metric to train for; None for the papers' own losses
    seed: int
    save_model: bool
    device: str = "cpu"
    limit: float = math.inf  # seconds of fitting after which the learner should stop
    turn: float = math.inf  # the same, to leave time for other jobs; overrunning it is no fault
    note: str = ""  # that it was shortened
    end: float = math.inf  # the same as a moment, on the clock of `time.time`

    @property
    def encoding(self) -> Encoding:
        return self.space.encoding_for(self.params)

    def result(self, status: Status, note: str = "", **measured: Any) -> Fit:
        about = (self.key, self.identity, self.model.family, self.params)
        return Fit(*about, status, "; ".join(filter(None, [self.note, note])), **measured)


@dataclass(frozen=True, eq=False)
class Arm:
    task: Task
    task_digest: str
    model: Model
    space: Space
    metric: Metric
    seed: int
    view: View = field(default_factory=View)
    tpe: bool = False
    pooled: bool = False  # it chooses on the mean over folds, rather than within each fold
    saved_folds: int = 0  # the first so many folds' models are saved
    trains_for_metric: bool = False  # otherwise for the papers' own losses
    first: Sequence[Params] = ()  # per fold, to try in place of the default
    portfolio: Portfolio = field(default_factory=Portfolio)
    urgent: bool = False  # under a time budget, its default comes before its family's others

    @property
    def key(self) -> ArmKey:
        return ArmKey(self.task.name, self.view.name, self.model.name)

    @property
    def folds(self) -> range:
        return range(len(self.task.split.folds))

    @property
    def classify(self) -> bool:
        return bool(self.task.table.schema.classes)

    @property
    def trials(self) -> float:
        """How many configurations there are to try."""
        return math.inf if self.space.dimensions(self.classify) else 1

    @cached_property
    def planned(self) -> list[Params]:
        """The configurations that come before any draw, the first being the default."""
        return self.portfolio.configurations(self.model.name, self.space)

    def fit_key(self, config: int, fold: int) -> Key:
        return Key(*self.key, config, fold)

    def learns_with(self, fold: int) -> Sequence[int]:
        """The folds whose validation scores may steer this fold's search."""
        return self.folds if self.pooled else [fold]

    def learns(self, config: int) -> bool:
        return self.tpe and config >= max(tpe.RANDOM_FIRST, len(self.planned))

    def params(self, config: int, fold: int, past: Sequence[tuple[Params, float]] = ()) -> Params:
        """`past` holds the earlier configurations that TPE learns from, with their losses."""
        if self.first and config == 0:
            return self.first[fold]
        if config < len(self.planned):
            params = self.planned[config]
        elif self.learns(config):
            seed = self._seed("tpe", config, self.learns_with(fold)[0])
            params = tpe.propose(self.space, self.classify, past, seed)
        else:
            params = random_params(self.space, self.classify, self.seed, self.model.name, config)
        return self.model.with_defaults(
            params | self.space.for_users if self.saved_folds else params
        )

    def _seed(self, *names: object) -> int:
        return int(digest(self.seed, self.model.name, *names), 16) % 2**31

    @cached_property
    def size(self) -> Size:
        return fit_size(len(self.task.split.folds[0].train), self.task.table.schema)

    def cost(self, params: Params) -> float:
        """The model's own estimate of one fit's seconds."""
        return self.model.seconds(params, self.size)

    def shortened(self, params: Params, share: float) -> Params:
        return self.model.shortened(params, share, self.size.rows)

    @property
    def objective(self) -> str | None:
        return self.metric.name if self.trains_for_metric else None

    @cached_property
    def _definition(self) -> tuple[int, dict[str, Any], str | None, str | None]:
        encoding = dict(asdict(self.space.encoding).items() - asdict(Encoding()).items())
        source = source_digest(self.model.name) if is_plugin(self.model.name) else None
        if self.model.pretrained and not self.model.declines(
            problem := Problem.of(self.task.table)
        ):
            source = self.model.pretrained(problem.classes)
        return self.model.revision, encoding, self.objective, source

    def job(self, config: int, fold: int, params: Params) -> Job:
        seed = self._seed(config, fold)
        fit = digest(self.task_digest, self.view.name, self.model.name, params, fold, seed)
        what = (self.model, self.space, self.view, params, self.metric.name, self.objective)
        identity = fit_identity(fit, *self._definition)
        return Job(self.fit_key(config, fold), identity, *what, seed, fold < self.saved_folds)
