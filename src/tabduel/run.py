"""A run, as Python sees it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import pandas as pd

import tabduel
from tabduel.analysis.base_rates import over_representation
from tabduel.analysis.comparison import ALL, Comparison
from tabduel.analysis.held_out import by_row
from tabduel.analysis.recommendation import Recommendation
from tabduel.analysis.scoreboard import Scoreboard
from tabduel.analysis.verdict import Verdict
from tabduel.analysis.why.answer import Answer
from tabduel.decisions.rates import at_true_rates
from tabduel.errors import InputError, TabduelError
from tabduel.fitted.model import FittedModel
from tabduel.fitted.predictions import as_frame
from tabduel.parameters import documented
from tabduel.reporting.exported import Export
from tabduel.store.results import Results
from tabduel.store.spec import CompareSpec
from tabduel.store.state import ENSEMBLE
from tabduel.store.store import Store
from tabduel.study.budget import DEFAULT_FIT_LIMIT
from tabduel.study.shipping import SavedModels
from tabduel.tables.options import Source
from tabduel.tables.table import Finding

if TYPE_CHECKING:
    from tabduel.analysis.benchmark.result import Benchmark

Result = TypeVar("Result", Comparison, "Benchmark")


class Run(Generic[Result]):
    """`trust` names the plug-in models that this run may import."""

    def __init__(
        self, path: str | Path, result: Result | None = None, trust: str | Iterable[str] = ()
    ) -> None:
        self.path = Path(path).resolve()
        self.trust = (trust,) if isinstance(trust, str) else tuple(trust)
        self._result: Result | None = result

    def __repr__(self) -> str:
        return f"tabduel.load({str(self.path)!r})"

    def _repr_html_(self) -> str:
        """What a notebook shows: the summary, with its charts."""
        from tabduel.reporting.notebook import run_html

        return run_html(self.result, self.path)

    def _analyse(self, results: Results) -> Result:
        raise NotImplementedError

    def _folder(self) -> Path:
        if not self.path.is_dir():
            raise InputError(
                f"This needs the run's folder, and {self.path} is gone; "
                "an estimator keeps one only if it is given --out."
            )
        return self.path

    @contextmanager
    def _store(self) -> Iterator[Store]:
        with Store(self._folder()) as store:
            yield store

    def _forward(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """A method's own arguments, for the call that it stands for."""
        given = {name: value for name, value in arguments.items() if name != "self"}
        return given | {"trust": given["trust"] or self.trust}

    @property
    def result(self) -> Result:
        if self._result is None:
            with self._store() as store:
                self._result = self._analyse(store.results())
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
        if not self.path.is_dir():
            return self.result.fits
        with self._store() as store:
            return store.results().trials

    @documented(models="The models to probe. By default each family's champion.")
    def why(
        self,
        *,
        time: str | float | None = None,
        trials: int | None = None,
        models: str | Iterable[object] | None = None,
        trust: str | Iterable[str] = (),
        jobs: int | None = None,
        device: str = "cpu",
        cluster: Any = None,
        fit_limit: str | float = DEFAULT_FIT_LIMIT,
        progress: bool = True,
        started: float | None = None,
    ) -> Self:
        """Run the probes, as `tabduel.why` does, and return this run with their `answer`."""
        self._result = tabduel.why(self._folder(), **self._forward(locals())).result
        return self

    @property
    def answer(self) -> Answer | None:
        """What `why` found, once it has run."""
        return self.result.why


class CompareRun(Run[Comparison]):
    """A pickled one holds its results and its model, and so works without the folder."""

    def _analyse(self, results: Results) -> Comparison:
        return Comparison.of(results)

    def load_all(self) -> Self:
        """Read into memory all that can do without the folder."""
        _ = self.result, self.model
        with suppress(TabduelError):  # a run may not record its rows' labels
            _ = self.held_out
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.load_all())

    @cached_property
    def model(self) -> FittedModel:
        """The ensemble, in memory, with `predict`, `predict_proba` and `classes_`."""
        with self._store() as store:
            return SavedModels(store, self.trust).model()

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """The ensemble's out-of-fold predictions, indexed as the table's rows were."""
        with self._store() as store:
            results = store.results()
            rows, predicted = by_row(Scoreboard(results), self.result.ensembles[ALL].by_fold)
            index = store.row_labels()[rows]
        predicted = at_true_rates(predicted, over_representation(results))
        decision = self.result.decision
        threshold = decision.threshold if decision and decision.costs else None
        return as_frame(predicted, results.task.table.schema, threshold).set_axis(index)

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

    @documented(rows="Rows for TabNet to explain one by one, in `row_importance.csv`.")
    def explain(
        self,
        *,
        rows: Source | None = None,
        trust: str | Iterable[str] = (),
        separator: str | None = None,
        encoding: str | None = None,
        header_row: int | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
        skip_bad_rows: bool = False,
    ) -> Self:
        """Measure column importances, as `tabduel.explain` does, and return this run."""
        self._result = tabduel.explain(self._folder(), **self._forward(locals())).result
        return self

    @documented(data="The new rows.", out="A .csv or .parquet file to write too.")
    def predict(
        self,
        data: Source,
        *,
        out: str | Path | None = None,
        model: str | None = None,
        keep: str | Iterable[str] = (),
        threshold: float | None = None,
        interval: float | None = None,
        reasons: int | None = None,
        trust: str | Iterable[str] = (),
        quiet: bool = False,
        separator: str | None = None,
        encoding: str | None = None,
        header_row: int | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
        skip_bad_rows: bool = False,
    ) -> pd.DataFrame:
        """A table of predictions, as `tabduel.predict` gives. `model.predict` is quicker."""
        given = self._forward(locals())
        own = model in (None, ENSEMBLE) and not trust
        return tabduel.predict(self.model if own else self._folder(), **given)

    @documented(out="The file to write, whose name ends in `.tabduel`.")
    def export(
        self,
        out: str | Path,
        *,
        model: str | None = None,
        compact: bool = False,
        trust: str | Iterable[str] = (),
        quiet: bool = False,
    ) -> Export:
        """Write the model to one file, as `tabduel.export` does."""
        return tabduel.export(self._folder(), **self._forward(locals()))


class BenchmarkRun(Run["Benchmark"]):
    def _analyse(self, results: Results) -> "Benchmark":
        from tabduel.analysis.benchmark.result import Benchmark  # it needs SciPy's statistics

        return Benchmark.of(results)


def run_class(store: Store) -> type[CompareRun] | type[BenchmarkRun]:
    return CompareRun if isinstance(store.spec, CompareSpec) else BenchmarkRun
