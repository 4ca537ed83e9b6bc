"""A run as it stood at one moment, to be read and never changed. Analysis sees nothing else."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, Self, TypeVar

import pandas as pd

from tabduel.errors import TabduelError
from tabduel.store.records import ALL_ROWS, Key, Predictions
from tabduel.store.spec import BenchmarkSpec, CompareSpec
from tabduel.store.state import State
from tabduel.tables.table import Task

AnySpec = TypeVar("AnySpec", CompareSpec, BenchmarkSpec)


@dataclass(frozen=True)
class Results(Generic[AnySpec]):
    folder: Path
    spec: AnySpec
    state: State
    tasks: Mapping[str, Task]  # without their features
    fits: pd.DataFrame  # a row per fit of every view; `params` is JSON text
    versions: dict[str, list[str]]  # of each library that made a fit
    saved: frozenset[Key]  # the fits whose models are kept
    predicted: frozenset[Key]  # those whose predictions are
    predictions: Callable[[Key], Predictions]  # read on demand, while the store is open
    features: Callable[[], pd.DataFrame]  # a comparison's typed columns, likewise

    @property
    def task(self) -> Task:
        """A comparison's one task."""
        if not self.tasks:
            raise TabduelError(
                f"The run in {self.folder} holds no table yet; run its command again."
            )
        return next(iter(self.tasks.values()))

    def with_first_folds(self) -> Self:
        """A comparison on the folds that it began with, which are those that `why` probes."""
        task = self.task.with_folds(self.state.setup.folds or len(self.task.split.folds))
        return replace(self, tasks={task.name: task})

    @property
    def trials(self) -> pd.DataFrame:
        """Every fit but the refits."""
        return self.fits[self.fits.view != ALL_ROWS].reset_index(drop=True)

    @property
    def display_names(self) -> dict[str, str]:
        """What to call each model: the name that it gives itself, unless another has that too."""
        names = {
            each: self.state.display_names.get(each, each) for each in self.fits.model.unique()
        }
        counts = Counter(names.values())
        return {model: name if counts[name] == 1 else model for model, name in names.items()}

    def fits_of(self, view: str) -> pd.DataFrame:
        return self.fits[self.fits.view == view].reset_index(drop=True)

    def no_result(self) -> TabduelError:
        """The error for a run in which no configuration has all its folds."""
        failed = self.fits[self.fits.status == "failed"]
        if failed.empty:
            return TabduelError(
                "No model has finished all its folds; run again with a larger --time."
            )
        model, note = failed.iloc[0][["model", "note"]]
        return TabduelError(
            f"No model finished all its folds: {model} failed ({note}); mend that or choose other "
            f"--models. {self.folder / 'trials.csv'} lists every cause."
        )
