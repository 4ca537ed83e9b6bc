"""Live progress on standard error, with the current leaders."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Self

import pandas as pd
from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from tabduel.metrics import Metric
from tabduel.reporting.format import number
from tabduel.reporting.terminal import FAMILY_STYLES, plain
from tabduel.store.records import SCORED, Fit, Key

LOG_EVERY = 10  # seconds between lines, where standard error is not a terminal


class Leaders:
    """Each family's best configuration so far on one table, by mean validation score."""

    def __init__(self, metric: Metric, folds: int, fits: pd.DataFrame) -> None:
        self.metric, self.folds = metric, folds
        self.scores: dict[tuple, dict[int, float]] = defaultdict(dict)
        self.best: dict[str, tuple[float, str]] = {}
        for row in fits[fits.status.isin(SCORED)].itertuples():
            self.add(
                Key(row.task, row.view, row.model, row.config, row.fold), row.family, row.validation
            )

    def add(self, key: Key, family: str, validation: float) -> None:
        scores = self.scores[key.trial]
        scores[key.fold] = validation
        if len(scores) == self.folds:
            mine = (sum(scores.values()) / self.folds, key.model)
            rivals = (self.best.get(family, mine), mine)
            self.best[family] = min(rivals, key=lambda each: self.metric.loss(each[0]))

    def line(self) -> Text:
        parts = [
            plain(f"{model} {number(score)}", FAMILY_STYLES.get(family, ""))
            for family, (score, model) in sorted(self.best.items(), reverse=True)
        ]
        return Text(f"leading on validation {self.metric.label}: ") + Text(", ").join(
            parts or [Text("none yet")]
        )


class Progress:
    """Observes a running plan. `done` gives the share that is done, from the fits stored so far."""

    def __init__(
        self, console: Console | None, done: Callable[[int], float], leaders: Leaders | None = None
    ) -> None:
        self.console, self.done, self.leaders = console, done, leaders
        self.live = (
            Live(console=console, transient=True) if console and console.is_terminal else None
        )
        self.statuses: Counter = Counter()
        self.logged = time.time()

    def __enter__(self) -> Self:
        if self.live:
            self.live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.live:
            self.live.stop()

    def __call__(self, fits: Sequence[Fit]) -> None:
        self.statuses.update(fit.status for fit in fits)
        for fit in fits:
            if self.leaders and fit.validation is not None:
                self.leaders.add(fit.key, fit.family, fit.validation)
        done = min(1, self.done(self.statuses.total()))
        counts = ", ".join(f"{count:,} {status}" for status, count in self.statuses.items())
        lines = [Text(f"{done:.0%} · fits: {counts or 'starting'}")]
        lines += [self.leaders.line()] if self.leaders else []
        if self.live:
            self.live.update(Group(ProgressBar(1, done, width=60), Text(), *lines))
        elif self.console and time.time() > self.logged + LOG_EVERY:
            self.console.print(Text(" · ").join(lines), soft_wrap=True)
            self.logged = time.time()
