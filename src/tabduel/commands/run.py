"""A stored run, as Python sees it."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import pandas as pd

import tabduel
from tabduel.analysis.benchmark.result import Benchmark
from tabduel.analysis.comparison import Comparison
from tabduel.analysis.recommendation import Recommendation
from tabduel.analysis.verdict import Verdict
from tabduel.analysis.why.answer import Answer
from tabduel.store.store import Store
from tabduel.tables.options import Source
from tabduel.tables.table import Finding

Result = TypeVar("Result", Comparison, Benchmark)


class Run(Generic[Result]):
    """`trust` names the plug-in models that this run may import."""

    def __init__(
        self, path: str | Path, result: Result | None = None, trust: Iterable[str] = ()
    ) -> None:
        self.path, self.trust = Path(path).resolve(), tuple(trust)
        self._result: Result | None = result

    def __repr__(self) -> str:
        return f"tabduel.load({str(self.path)!r})"

    def _analyse(self, store: Store) -> Result:
        raise NotImplementedError

    @property
    def result(self) -> Result:
        if self._result is None:
            with Store(self.path) as store:
                self._result = self._analyse(store)
        return self._result

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def leaderboard(self) -> pd.DataFrame:
        """One row per model, best first."""
        table = pd.DataFrame(map(asdict, self.result.leaderboard))
        return table.drop(columns="metrics", errors="ignore")

    @property
    def curves(self) -> pd.DataFrame:
        """Each model's test score as its search goes on."""
        return self.result.curves

    @property
    def trials(self) -> pd.DataFrame:
        """One row per fit, as in `trials.csv`."""
        with Store(self.path) as store:
            return store.fits()

    def why(self, **options: Any) -> Self:
        """Run the probes and return this run, with their `answer`. See `tabduel.why`."""
        self._result = tabduel.why(self.path, **{"trust": self.trust, **options}).result
        return self

    @property
    def answer(self) -> Answer | None:
        """What `why` found, once it has run."""
        return self.result.why


class CompareRun(Run[Comparison]):
    def _analyse(self, store: Store) -> Comparison:
        return Comparison.of(store)

    @property
    def recommendation(self) -> Recommendation:
        return self.result.recommendation

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What looks wrong with the table, and what was done about it."""
        return self.result.task.table.findings

    @property
    def importance(self) -> pd.DataFrame | None:
        """What `explain` found, once it has run: a row per column and model."""
        return self.result.importance.table if self.result.importance else None

    def explain(self, **options: Any) -> Self:
        """Measure column importances and return this run. See `tabduel.explain`."""
        self._result = tabduel.explain(self.path, **{"trust": self.trust, **options}).result
        return self

    def predict(self, data: Source, **options: Any) -> pd.DataFrame:
        """See `tabduel.predict`."""
        return tabduel.predict(self.path, data, **{"trust": self.trust, **options})


class BenchmarkRun(Run[Benchmark]):
    def _analyse(self, store: Store) -> Benchmark:
        return Benchmark.of(store, store.fits())


def load(path: str | Path, *, trust: str | Iterable[str] = ()) -> CompareRun | BenchmarkRun:
    """Open a run folder. `trust` names the plug-in models that it may import."""
    with Store(path) as store:
        kind = BenchmarkRun if store.study["command"] == "benchmark" else CompareRun
    return kind(path, trust=[trust] if isinstance(trust, str) else trust)
