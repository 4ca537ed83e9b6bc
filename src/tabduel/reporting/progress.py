"""Live progress on standard error, with the current leaders."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from html import escape
from typing import Any, Self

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
    """Observes a running plan. `done` gives the share that is done, from the fits stored so far.

    A terminal gets a live bar, a notebook one output that is updated, and a log a line at times.
    """

    def __init__(
        self, console: Console | None, done: Callable[[int], float], leaders: Leaders | None = None
    ) -> None:
        self.console, self.done, self.leaders = console, done, leaders
        self.live: Live | None = None
        if console and console.is_terminal and not console.is_jupyter:
            self.live = Live(console=console, transient=True)
        self.output: Any = None  # in a notebook
        self.statuses: Counter = Counter()
        self.logged = time.time()

    def __enter__(self) -> Self:
        if self.live:
            self.live.start()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self.live:
            self.live.stop()
        elif not error and self.statuses:
            self._show(1, last=True)

    def __call__(self, fits: Sequence[Fit]) -> None:
        self.statuses.update(fit.status for fit in fits)
        for fit in fits:
            if self.leaders and fit.validation is not None:
                self.leaders.add(fit.key, fit.family, fit.validation)
        self._show(min(1, self.done(self.statuses.total())))

    def _show(self, done: float, last: bool = False) -> None:
        counts = ", ".join(f"{count:,} {status}" for status, count in self.statuses.items())
        lines = [Text(f"{done:.0%} · fits: {counts or 'starting'}")]
        lines += [self.leaders.line()] if self.leaders else []
        if self.live:
            self.live.update(Group(ProgressBar(1, done, width=60), Text(), *lines))
        elif not (self.console and self.statuses):  # refits are not counted, and follow 100%
            return
        elif self.console.is_jupyter:
            self._show_in_notebook(done, Text(" · ").join(lines).plain)
        elif last or time.time() > self.logged + LOG_EVERY:
            self.console.print(Text(" · ").join(lines), soft_wrap=True)
            self.logged = time.time()

    def _show_in_notebook(self, done: float, line: str) -> None:
        """Rich's live display would need ipywidgets."""
        from IPython.display import display

        html = f'<progress value="{done:.3f}"></progress> {escape(line)}'
        content = {"text/plain": line, "text/html": html}
        if self.output:
            self.output.update(content, raw=True)
        else:
            self.output = display(content, raw=True, display_id=True)
