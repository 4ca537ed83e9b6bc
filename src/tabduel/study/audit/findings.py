"""Runs the experiments in order of their worth, and puts what they find into the task."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from tabduel.metrics import Metric
from tabduel.reporting.format import listed
from tabduel.study.audit.experiments import Experiments, option_values
from tabduel.study.audit.learner import OutOfTimeError
from tabduel.tables.options import TableOptions
from tabduel.tables.parsing.missing_rules import meets, parse_rules
from tabduel.tables.table import Finding, Task

BUDGET_SHARE = 0.1
LEAST_SECONDS = 2  # importing the learner takes half of this
STOPPING_SECONDS = 0.2  # a fit looks at the clock only between its rounds
MIN_ROWS, MAX_COLUMNS = 50, 1000
SEARCH_ROWS = 200  # in fewer, fits can put a figure on a glaring fault, but find none
EXTREMES = ("sentinel", "outlier")

# What it checks, the findings that it replaces, and how to get the new ones.
Step = tuple[str, Sequence[Finding], Callable[[], Iterable[Finding]]]


def can_experiment(rows: int, columns: int) -> bool:
    """Fewer rows tell nothing, and more columns make no fit quick."""
    return rows >= MIN_ROWS and 0 < columns <= MAX_COLUMNS


def with_experiments(
    task: Task, options: TableOptions, metric: Metric, seconds: float | None
) -> Task:
    """The task with measured findings. With no limit in `seconds`, they are reproducible."""
    table = task.table
    if not can_experiment(task.own_rows, table.features.shape[1]):
        return task
    allowed = math.inf if seconds is None else seconds if seconds >= LEAST_SECONDS else 0
    deadline = time.time() + allowed - STOPPING_SECONDS
    findings, unchecked = list(table.findings), []
    for subject, replaced, measure in _steps(task, findings, options, metric, deadline):
        try:
            if time.time() > deadline:
                raise OutOfTimeError
            measured = list(measure())
        except OutOfTimeError:
            unchecked.append(subject)
        else:
            findings[:] = [each for each in findings if each not in replaced] + measured
    if unchecked:
        message = f"The audit had no time for quick fits on {listed(dict.fromkeys(unchecked))}."
        findings.append(Finding("unchecked", None, message))
    findings.sort(key=lambda each: (not each.undermines, each.consequence is None))
    return replace(task, table=replace(table, findings=tuple(findings)))


def _steps(
    task: Task, findings: list[Finding], options: TableOptions, metric: Metric, deadline: float
) -> Iterator[Step]:
    """Each step sees the `findings` as the steps before it have left them."""
    table, name = task.table, task.table.schema.target

    def of_kind(*kinds: str) -> list[Finding]:
        return [each for each in findings if each.kind in kinds]

    # Far-off targets would drown every other effect, so their rows sit the experiments out.
    in_target = [each for each in of_kind(*EXTREMES) if each.column == name]
    rules = parse_rules(option_values(in_target), [name])
    run = Experiments(task, metric, deadline, ~meets(table.target, rules.get(name, ())))
    if in_target:
        yield "far-off values", in_target, partial(run.with_extreme_targets, in_target)
    if leaks := of_kind("leak"):
        yield "leaks", leaks, partial(run.without_leaks, leaks)
    if task.own_rows < SEARCH_ROWS:
        return
    if options.splits_at_random:
        yield "later rows", of_kind("time"), run.later_rows
        yield "new entities", of_kind("group"), partial(run.entities, of_kind("group"))
    flagged = option_values(each for each in findings if each.undermines)
    yield "dominant columns", [], partial(run.dominant, flagged)
    if options.splits_at_random and (near := of_kind("near-duplicates")):
        yield "near-duplicates", near, partial(map, run.with_copies_apart, near)
    if in_columns := [each for each in of_kind(*EXTREMES) if each.column != name]:
        yield "far-off values", in_columns, partial(run.without_extremes, in_columns)
