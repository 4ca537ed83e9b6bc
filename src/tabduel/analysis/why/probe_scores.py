"""Scores at the probes' levels, and contrasts between them with 95% intervals."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from tabduel.analysis.benchmark.curves import searches
from tabduel.analysis.constant import constant_predictions
from tabduel.analysis.gap import loss_contrast, t_quantile
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.papers import dataset_of
from tabduel.store.state import ProbeDesign, ProbePlan

# The search step at which the paper reads each probe.
READ_AT = {"smoothing": 60, "removal": 30}
USUALLY_READ_AT = 20


class Cell(NamedTuple):
    probe: str
    level: float
    model: str


class Estimate(NamedTuple):
    value: float
    reach: float  # half the width of the interval

    @property
    def low(self) -> float:
        return self.value - self.reach

    @property
    def high(self) -> float:
        return self.value + self.reach


class ProbeScores(Protocol):
    def score(self, cell: Cell) -> float | None:
        """The test score, or None if some fit is missing."""

    def contrast(self, terms: Sequence[tuple[float, Cell]]) -> Estimate | None:
        """A weighted sum of losses, or None if some fit is missing."""


def view_names(design: ProbeDesign) -> dict[tuple[str, float], str]:
    """By (probe, level), from one task's stored design."""
    return {(probe, level): view for probe, pairs in design.levels.items() for level, view in pairs}


class OneTable:
    """Each level's configuration is chosen within each fold; the interval is the verdict's."""

    def __init__(self, board: Scoreboard, design: ProbeDesign, trials: float) -> None:
        self.board, self.views = board, view_names(design)
        self._board_of = cache(lambda view: Scoreboard(board.results, view, trials))

    def _at(self, cell: Cell) -> Scoreboard | None:
        view = self.views.get((cell.probe, cell.level))
        return self._board_of(view) if view and cell.model in self._board_of(view).models else None

    def score(self, cell: Cell) -> float | None:
        board = self._at(cell)
        return float(board.at(board.test, board.champions([cell.model])).mean()) if board else None

    def predictions(self, cell: Cell) -> list[np.ndarray] | None:
        board = self._at(cell)
        return board.test_predictions(board.champions([cell.model])) if board else None

    def contrast(self, terms: Sequence[tuple[float, Cell]]) -> Estimate | None:
        found = [(weight, each) for weight, cell in terms if (each := self.predictions(cell))]
        return self._estimate(found) if len(found) == len(terms) else None

    def skill(self, cell: Cell) -> Estimate | None:
        """How far a loss lies below that of a model that ignores every column."""
        blind = constant_predictions(self.board)
        predictions = self.predictions(cell)
        return self._estimate([(1, blind), (-1, predictions)]) if predictions else None

    def _estimate(self, terms: Sequence[tuple[float, list[np.ndarray]]]) -> Estimate:
        task = self.board.task
        contrast = loss_contrast(
            self.board.metric, task.table.target, task.split, terms, task.table.sample_weight
        )
        return Estimate(contrast.value, contrast.reach)


class ManyTasks:
    """Accuracy or R² at the paper's search step, averaged over the tasks where a probe is whole."""

    def __init__(self, runs: pd.DataFrame, plan: ProbePlan) -> None:
        levels = pd.DataFrame(
            [
                (task, *at, view)
                for task, design in plan.tasks.items()
                for at, view in view_names(design).items()
            ],
            columns=["task", "probe", "level", "view"],
        )
        levels["levels"] = levels.groupby(["task", "probe"])["level"].transform("size")
        runs = runs[runs.model.isin(plan.models) & ~runs.truncated]
        runs = levels.merge(runs, on=["task", "view"])
        # A cheap level gets further in equal time, which must not pass for the probe's effect.
        reached = runs.groupby(["task", "probe", "model", "config"])["level"].transform("size")
        self.runs = runs[reached == runs.levels]
        read = []
        for (probe, level), each in self.runs.groupby(["probe", "level"]):
            step = READ_AT.get(probe, USUALLY_READ_AT)
            for model, tasks in searches(each, "test").items():
                read += [
                    (probe, level, model, task, search.exact(step)[-1])
                    for task, search in tasks.items()
                ]
        table = pd.DataFrame(read, columns=[*Cell._fields, "task", "test"])
        cells = table.groupby(["probe", "task"]).test.transform("size")
        self.table = table[cells == cells.groupby(table.probe).transform("max")]

    def _by_task(self, cell: Cell) -> pd.Series:
        rows = self.table[(self.table[list(Cell._fields)] == list(cell)).all(axis=1)]
        return rows.set_index("task").test

    def score(self, cell: Cell) -> float | None:
        scores = self._by_task(cell)
        return float(scores.mean()) if len(scores) else None

    def contrast(self, terms: Sequence[tuple[float, Cell]]) -> Estimate | None:
        parts = pd.concat([weight * (1 - self._by_task(cell)) for weight, cell in terms], axis=1)
        totals = parts.dropna().sum(axis=1)
        by_dataset = totals.groupby(dataset_of).mean()
        if len(by_dataset) < 2:
            return None
        return Estimate(float(totals.mean()), t_quantile(len(by_dataset)) * float(by_dataset.sem()))
