"""A stored run, as Python sees it."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from tabduel.analysis.comparison import Comparison
from tabduel.analysis.recommendation import Recommendation
from tabduel.analysis.verdict import Verdict
from tabduel.store.store import Store
from tabduel.tables.prepare import Source
from tabduel.tables.table import Finding


class Run:
    def __init__(
        self, path: str | Path, result: Comparison | None = None, trust: Iterable[str] = ()
    ) -> None:
        self.path, self._result, self._trust = Path(path).resolve(), result, tuple(trust)

    def __repr__(self) -> str:
        return f"tabduel.load({str(self.path)!r})"

    @property
    def result(self) -> Comparison:
        if self._result is None:
            with Store(self.path) as store:
                self._result = Comparison.of(store)
        return self._result

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def recommendation(self) -> Recommendation:
        return self.result.recommendation

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What looks wrong with the table, and what was done about it."""
        return self.result.task.table.findings

    @property
    def leaderboard(self) -> pd.DataFrame:
        """One row per model, best first."""
        return pd.DataFrame(map(asdict, self.result.leaderboard)).drop(columns="metrics")

    @property
    def trials(self) -> pd.DataFrame:
        """One row per fit, as in `trials.csv`."""
        with Store(self.path) as store:
            return store.fits()

    def predict(self, data: Source, **options: Any) -> pd.DataFrame:
        """See `tabduel.predict`."""
        from tabduel.commands.predict import predict

        return predict(self.path, data, **{"trust": self._trust, **options})


def load(path: str | Path, *, trust: Iterable[str] = ()) -> Run:
    """Open a run folder. `trust` names the plug-in models that `predict` may import."""
    with Store(path):
        return Run(path, trust=[trust] if isinstance(trust, str) else trust)
