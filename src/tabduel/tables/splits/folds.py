"""Folds: at random, by group, forward in time, or against the user's own test rows.

`copies` gives each table row the position of the first row that it is a copy of, or its own.
"""

from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from tabduel.errors import InputError
from tabduel.tables import limits
from tabduel.tables.splits.sampling import sample_units, shuffled_units
from tabduel.tables.table import FOLDS, Fold, Split, Table

REPEATS = {0: 5, 20_000: 2, 200_000: 1}  # the most that time may buy, from so many rows
MIN_TIMES = 4  # two folds, each with earlier times to train and validate on


@dataclass(frozen=True)
class Splitter:
    table: Table
    copies: np.ndarray
    max_rows: int | None
    rng: np.random.Generator

    def at_random(self) -> Split:
        return self._cross_validation(np.arange(len(self.copies)), self.copies, "", "")

    def by_group(self, name: str, groups: np.ndarray) -> Split:
        """`groups` holds a code for each row, or -1 if it has none: it is then its own group."""
        units = np.where(groups < 0, groups.max() + 1 + self.copies, groups)
        if (count := len(np.unique(units))) < FOLDS:
            raise InputError(
                f"{name!r} has {count} different values, and {FOLDS} folds need a group each; "
                "pass a finer column to --group, or hold some groups out with --test."
            )
        rows = np.flatnonzero(units == units[self.copies])
        note = _left_out(len(units) - len(rows), "copies of a row in another group")
        return self._cross_validation(rows, units, f" that keep each {name!r} on one side", note)

    def forward(self, name: str, times: np.ndarray) -> Split:
        """`times` ranks the rows, with -1 for no time. Rows of one time stay together."""
        dated = np.flatnonzero(times >= 0)
        earliest = np.full(len(times), times.max())
        np.minimum.at(earliest, self.copies[dated], times[dated])
        rows = dated[times[dated] == earliest[self.copies[dated]]]
        note = _left_out(len(times) - len(dated), f"rows with no {name!r}")
        note += _left_out(len(dated) - len(rows), "copies of an earlier row")
        rows, sampled = self._sample(rows, self.copies)
        _, time, sizes = np.unique(times[rows], return_inverse=True, return_counts=True)
        if len(sizes) < MIN_TIMES:
            raise InputError(
                f"{name!r} has {len(sizes)} different values, and folds in time order need "
                f"{MIN_TIMES}; pass a finer column to --order-by, or the latest rows to --test."
            )
        before = np.cumsum(sizes) - sizes  # how many rows precede each time
        count = min(FOLDS, len(sizes) - 2)
        folds, end = [], len(sizes)
        for remaining in reversed(range(count)):  # the test blocks share the later half
            ideal = len(rows) * (1 + remaining / count) / 2
            start = int(np.clip(np.abs(before - ideal).argmin(), remaining + 2, end - 1))
            cut = int(np.clip(np.abs(before - 0.8 * before[start]).argmin(), 1, start - 1))
            part = np.digitize(time, [cut, start, end])
            folds.append(Fold(rows[part == 0], rows[part == 1], rows[part == 2]))
            end = start
        description = (
            f"{count} folds forward in {name!r}: each tests on a later stretch of rows, and "
            f"validates on the latest fifth or so of the rows before it.{sampled}{note}"
        )
        advice = "add earlier rows of other classes, or split another way"
        return self._checked(
            Split(tuple(folds[::-1]), self.copies, description, folds_are_units=True), advice
        )

    def against_test(self, training_rows: int) -> Split:
        """The table's rows from `training_rows` on are the user's test rows."""
        test = np.arange(training_rows, len(self.copies))
        rows = np.flatnonzero(~np.isin(self.copies[:training_rows], self.copies[test]))
        if len(rows) < min(limits.MIN_ROWS, training_rows):
            raise InputError(
                "Nearly every training row is in the test table too; pass --test other rows."
            )
        note = _left_out(training_rows - len(rows), "training rows that are in the test table too")
        rows, sampled = self._sample(rows, self.copies)
        parts = [self._deal(rows, self.copies) for _ in range(_most_repeats(len(rows)))]
        folds = [Fold(rows[p != at], rows[p == at], test) for p in parts for at in range(FOLDS)]
        description = (
            f"The {len(test):,} test rows are the given ones. Each of {FOLDS} folds validates on "
            f"another fifth of the training table and learns from the rest.{sampled}{note}"
        )
        return self._with_spare(
            Split(tuple(folds[:FOLDS]), self.copies, description, fixed_test=True), folds[FOLDS:]
        )

    def _cross_validation(
        self, rows: np.ndarray, units: np.ndarray, manner: str, note: str
    ) -> Split:
        rows, sampled = self._sample(rows, units)
        repeats = 3 if len(rows) < 500 else 2 if len(rows) < 2000 else 1
        folds = []
        for _ in range(_most_repeats(len(rows))):
            part = self._deal(rows, units)
            for at in range(FOLDS):
                rest = rows[part != at]
                validating = self._validation_rows(rest, units)
                folds.append(Fold(rest[~validating], rest[validating], rows[part == at]))
        kind = "stratified" if self.table.schema.classes else "random"
        description = (
            f"{FOLDS} {kind} folds{manner}. Each validates on a fifth of the rows that it "
            f"does not test on.{sampled}{note}"
        )
        split = Split(tuple(folds[: FOLDS * repeats]), units, description, repeats)
        return self._with_spare(split, folds[FOLDS * repeats :])

    def _with_spare(self, split: Split, spare: list[Fold]) -> Split:
        """Spare folds end at the first in which some part has a single target value."""

        def varies(fold: Fold) -> bool:
            parts = (self.table.target[rows] for rows in (fold.train, fold.validation, fold.test))
            return all(len(each) and np.ptp(each) for each in parts)

        return replace(self._checked(split), spare=tuple(takewhile(varies, spare)))

    def _strata(self, rows: np.ndarray) -> np.ndarray:
        return self.table.target[rows] if self.table.schema.classes else np.zeros(len(rows), int)

    def _sample(self, rows: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, str]:
        size = max(self.max_rows or len(rows), limits.MIN_ROWS)
        chosen = rows[sample_units(units[rows], self._strata(rows), size, self.rng)]
        note = f" To fit the budget, a sample of {len(chosen):,} of the {len(rows):,} rows is used."
        return chosen, note if len(chosen) < len(rows) else ""

    def _deal(self, rows: np.ndarray, units: np.ndarray) -> np.ndarray:
        """Each row's fold. Units are dealt like cards, one stratum after the other."""
        unit, order, _ = shuffled_units(units[rows], self._strata(rows), self.rng)
        part = np.empty(len(order), int)
        part[order] = np.arange(len(order)) % FOLDS
        return part[unit]

    def _validation_rows(self, rows: np.ndarray, units: np.ndarray) -> np.ndarray:
        """Which rows validate. Each stratum's first unit stays, so that training has them all."""
        if not len(rows):
            return np.zeros(0, bool)
        unit, order, stratum = shuffled_units(units[rows], self._strata(rows), self.rng)
        spare = order[1:][stratum[1:] == stratum[:-1]]
        count = min(len(spare), max(1, round(len(order) / 5)))
        chosen = np.zeros(len(order), bool)
        chosen[spare[((np.arange(count) + 0.5) * len(spare) / max(count, 1)).astype(int)]] = True
        return chosen[unit]

    def _checked(self, split: Split, advice: str = "add rows or groups that differ") -> Split:
        for fold in split.folds:
            if not (len(fold.train) and len(fold.validation) and len(fold.test)):
                raise InputError(
                    f"The table has too few independent rows or groups for {FOLDS} folds; add more."
                )
            if np.ptp(self.table.target[fold.train]) == 0:
                raise InputError(
                    f"One fold would train on a single value of {self.table.schema.target!r}, "
                    f"as the others are too rare or too bunched; {advice}."
                )
        return split


def _most_repeats(rows: int) -> int:
    return [repeats for least, repeats in REPEATS.items() if rows >= least][-1]


def _left_out(count: int, what: str) -> str:
    return f" Left out: {what} ({count:,})." if count else ""
