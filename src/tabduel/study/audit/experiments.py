"""Each experiment changes one thing about the run, and sets the two scores side by side."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from tabduel.metrics import Metric, metrics_for
from tabduel.reporting.format import listed
from tabduel.study.audit.learner import (
    COARSE,
    FINE,
    TEST_ROWS,
    Fitted,
    Predictions,
    QuickLearner,
    sampled,
)
from tabduel.study.audit.scores import MORE_LOSS, Score, with_scores
from tabduel.tables.audit import entities, order
from tabduel.tables.audit.association import shuffled_sample
from tabduel.tables.options import FILE_ORDER, to_paste
from tabduel.tables.parsing.missing_rules import meets, parse_rules
from tabduel.tables.splits.folds import FOLDS
from tabduel.tables.table import Finding, Task

DOMINANT = 0.45  # of the gain over a constant guess
LEANED_ON = 0.3  # of the trees' gains; a column with less is not tried
LATER = 0.2  # of the rows
MIN_DATED = 150  # rows; the latest fifth of fewer gives no score worth quoting
MAX_TIMES, MAX_ENTITIES = 3, 3  # columns tried
TEST_ENTITIES = 200  # enough for one score

Folds = Sequence[tuple[np.ndarray, np.ndarray]]  # rows to learn from, and rows to test on


class Experiments:
    def __init__(self, task: Task, metric: Metric, deadline: float, kept: np.ndarray) -> None:
        """Only the table rows that are `kept` take part."""
        self.task, self.table, self.metric, self.kept = task, task.table, metric, kept
        self.learner = QuickLearner(task.table, metric, deadline)
        self.classify = bool(task.table.schema.classes)

    # The run as it is

    @cached_property
    def folds(self) -> Folds:
        return self._run_folds(self.kept)

    @cached_property
    def fits(self) -> list[Fitted]:
        return [self.learner.fit(train, test) for train, test in self.folds]

    @cached_property
    def predictions(self) -> Predictions:
        return Predictions.joined(fit.tests[0] for fit in self.fits)

    @cached_property
    def as_run(self) -> Score:
        return self._score(self.predictions)

    @cached_property
    def originals(self) -> np.ndarray:
        """One row of each set of copies, in a random split."""
        return np.flatnonzero(self.kept & (self.task.split.units == np.arange(len(self.kept))))

    # Columns

    def without_leaks(self, leaks: Sequence[Finding]) -> list[Finding]:
        """All are left out at once, as one may stand in for another."""
        names = option_values(leaks)
        label = f"without {listed(map(repr, names)) if len(names) < 4 else 'all such columns'}"
        score = self._score(self._predict(self.folds, without=names))
        return [with_scores(each, self.as_run, "as it is", score, label) for each in leaks]

    def dominant(self, known: Collection[str]) -> list[Finding]:
        """The column that the learner leans on most, if others cannot make up for it."""
        gains = pd.concat([fit.gains for fit in self.fits], axis=1).sum(axis=1)
        name = str(gains.idxmax())
        if (
            self.table.features.shape[1] < 2
            or name in known
            or gains[name] <= LEANED_ON * gains.sum()
        ):
            return []
        # Whatever the run's metric, shares are of log loss or squared error, which add up.
        share_metric, power = metrics_for(self.classify)[0], 1 if self.classify else 2
        full = Score.of(self.predictions, self.table.target, share_metric)
        if full.skill <= 2 * full.error:
            return []
        made = self._predict(self.folds, without=[name])
        rest = Score.of(made, self.table.target, share_metric)
        share = (rest.loss**power - full.loss**power) / (full.constant**power - full.loss**power)
        if share < DOMINANT or not rest.is_worse_than(full):
            return []
        message = (
            f"{name!r} carries {min(share, 1):.0%} of the gain over a constant guess. "
            "If it is not known when a prediction is made, drop it."
        )
        finding = Finding("dominant", name, message, to_paste("--drop", name))
        return [
            with_scores(finding, self.as_run, "with it", self._score(made), f"without {name!r}")
        ]

    def without_extremes(self, findings: Sequence[Finding]) -> list[Finding]:
        """Extremes in columns, which are all blanked at once."""
        features = self.table.features.copy(deep=False)
        rules = option_values(findings)
        for name, conditions in parse_rules(rules, list(features.columns)).items():
            features[name] = features[name].mask(meets(features[name].to_numpy(), conditions))
        task = replace(self.task, table=replace(self.table, features=features))
        score = Experiments(task, self.metric, self.learner.deadline, self.kept).as_run
        label = "with far-off cells as missing values"
        return [with_scores(each, self.as_run, "as it is", score, label) for each in findings]

    # Rows

    def with_extreme_targets(self, findings: Sequence[Finding]) -> list[Finding]:
        """The rows that are not `kept` are put back. Each counts, as a sample could miss them."""
        target, everything = self.table.target, np.ones(len(self.kept), bool)
        trains = [train for train, _ in self._run_folds(everything)]
        made = self._predict([*zip(trains, (test for _, test in self.folds), strict=False)])
        errors = np.resize(made.predicted - target[made.rows], len(target))
        predicted = np.where(self.kept, target + errors, made.predicted.mean())
        constant = np.full(len(target), made.constant[0])
        score = self._score(Predictions(np.arange(len(target)), predicted, constant))
        return [
            replace(
                with_scores(each, score, "as it is", self.as_run, "without far-off targets"),
                undermines=each.undermines or score.loss > (1 + MORE_LOSS) * self.as_run.loss,
            )
            for each in findings
        ]

    def with_copies_apart(self, finding: Finding) -> Finding:
        rows = self._whole_units(np.flatnonzero(self.kept), self.task.split.units)
        part = np.random.default_rng(0).permutation(len(rows)) % FOLDS
        folds = _enough([(rows[part != at], rows[part == at]) for at in range(FOLDS)])
        score = self._score(self._predict(folds))
        return with_scores(finding, self.as_run, "as it is", score, "if they were split apart")

    def entities(self, named: Sequence[Finding]) -> Iterator[Finding]:
        """The `named` columns with their scores, and others on whose new values it is worse."""
        suspects = [str(each.column) for each in named]
        found: list[np.ndarray] = []
        suspects += [name for name in self._likely_entities() if name not in suspects]
        for at, name in enumerate(suspects[: max(MAX_ENTITIES, len(named))]):
            codes = pd.factorize(self.table.features[name])[0]
            count, is_named = int(codes.max()) + 1, at < len(named)
            # As under --group, a blank is an entity of its own.
            codes = np.where(codes < 0, count + np.arange(len(codes)), codes)
            repeating = np.mean(np.bincount(codes)[codes] > 1)
            if not is_named and (repeating < 0.3 or any(_nested(codes, b) for b in found)):
                continue
            seen, new = self._seen_and_new(codes)
            worse = new.is_worse_than(seen, suspected=is_named)
            found += [codes] * worse
            if worse or is_named:
                finding = (
                    named[at] if is_named else entities.entity_finding(name, count, len(codes))
                )
                label = f"on new values of {name!r}"
                yield _judged(finding, seen, "on values already seen", new, label, worse)

    def later_rows(self) -> list[Finding]:
        """By the time column that costs most, and by the file's order unless that explains it."""
        features, findings = self.table.features, []
        times = order.time_columns(features)[:MAX_TIMES]
        scores = {name: self._on_later(features[name].to_numpy()) for name in times}
        worse = [name for name in times if scores[name].is_worse_than(self.as_run, suspected=True)]
        for name in [max(worse, key=lambda each: scores[each].loss)] if worse else times[:1]:
            finding = replace(order.time_finding(name), kind="drift" if worse else "time")
            findings.append(self._with_later_score(finding, scores[name], bool(worse)))
        if worse or order.is_sorted_by_target(self.table) or order.sorting_column(features):
            return findings
        score = self._on_later(np.arange(len(self.kept), dtype=np.float64))
        if score.is_worse_than(self.as_run):
            message = (
                "The file's last rows differ from those before, but the split is random. "
                "If the file is in time order, or new rows may differ as much, split in its order."
            )
            finding = Finding("drift", None, message, f"--order-by {FILE_ORDER}", undermines=True)
            findings.append(self._with_later_score(finding, score, True))
        return findings

    def _with_later_score(self, finding: Finding, score: Score, worse: bool) -> Finding:
        return _judged(finding, self.as_run, "on random rows", score, "on later rows", worse)

    def _on_later(self, times: np.ndarray) -> Score:
        """The score on the latest fifth of the rows, or as near as whole times allow."""
        rows = self.originals[~np.isnan(times[self.originals])]
        ranks = pd.factorize(times[rows], sort=True)[0]
        before = np.cumsum(np.bincount(ranks))[:-1]
        if len(rows) < MIN_DATED or not len(before) or before[-1] < len(rows) / 3:
            return Score(self.metric, np.nan, np.nan, np.nan)
        later = ranks > np.abs(before - (1 - LATER) * len(rows)).argmin()
        return self._score(self._predict([(rows[~later], sampled(rows[later]))]))

    def _likely_entities(self) -> list[str]:
        rows, target = shuffled_sample(self.table, self.originals)
        features = self.table.features.take(rows)
        if not (names := entities.repeating_columns(features)):
            return []
        levels = [name for name in names if features[name].dtype.kind != "f"]
        made = self.learner.fit(rows, rows, without=levels, changes=COARSE).tests[0]
        if self.classify:  # one number a row, in which each class has its own weight
            weights = np.random.default_rng(0).permutation(made.predicted.shape[1])
            errors = weights[target] - made.predicted @ weights
        else:
            errors = self.table.target[rows] - made.predicted
        likeness = {n: entities.likeness(features[n], target, errors, self.classify) for n in names}
        return sorted(filter(likeness.get, names), key=lambda name: -likeness[name])

    def _seen_and_new(self, codes: np.ndarray) -> tuple[Score, Score]:
        """Each fit holds out some whole entities, and some rows of the others."""
        rng, rows = np.random.default_rng(0), self._whole_units(self.originals, codes)
        entity = pd.factorize(codes[rows])[0]
        count = entity.max() + 1
        by_entity = (rng.permutation(count) % FOLDS)[entity]
        by_row = rng.permutation(len(rows)) % (FOLDS + 1)
        is_repeated = np.bincount(entity)[entity] > 1
        tests = []
        for at in range(FOLDS):
            new = by_entity == at
            seen = ~new & (by_row == at) & is_repeated
            tested = (sampled(rows[each], TEST_ROWS // 2) for each in (seen, new))
            tests.append(self.learner.fit(rows[~new & ~seen], *tested, changes=FINE).tests)
            on_seen, on_new = map(Predictions.joined, zip(*tests, strict=True))
            scores = self._score(on_seen), self._score(on_new, codes)
            is_enough = (at + 1) * count / FOLDS >= TEST_ENTITIES
            is_harmless = at and scores[1].loss - scores[0].loss < 0.05 * scores[0].skill
            if len(on_new.rows) >= TEST_ROWS and (is_enough or is_harmless):
                break
        return scores

    def _whole_units(self, rows: np.ndarray, units: np.ndarray) -> np.ndarray:
        """A sample that keeps each unit's rows together, so that the learner sees them repeat."""
        unit = pd.factorize(units[rows])[0]
        place = np.random.default_rng(0).permutation(unit.max() + 1)[unit]
        fitting = np.searchsorted(np.cumsum(np.bincount(place)), 1.5 * self.learner.size)
        return rows[place <= max(fitting, TEST_ENTITIES)]

    def _run_folds(self, kept: np.ndarray) -> Folds:
        folds = []
        for fold in self.task.split.folds[-FOLDS:]:
            train = np.concatenate([fold.train, fold.validation])
            folds.append((train[kept[train]], fold.test[kept[fold.test]]))
        if len(folds[0][0]) < len(folds[-1][0]) / 1.2:  # forward in time, no fold is typical
            return [(train, sampled(test, TEST_ROWS // len(folds))) for train, test in folds]
        return _enough(folds)

    def _predict(self, folds: Folds, without: Collection[str] = ()) -> Predictions:
        fits = (self.learner.fit(train, test, without=without) for train, test in folds)
        return Predictions.joined(fit.tests[0] for fit in fits)

    def _score(self, made: Predictions, units: np.ndarray | None = None) -> Score:
        return Score.of(made, self.table.target, self.metric, units)


def option_values(findings: Iterable[Finding]) -> list[str]:
    """What their options name. An experiment does what pasting those options would do."""
    return [value for each in findings for value in shlex.split(each.option)[1::2]]


def _judged(
    finding: Finding, as_run: Score, when: str, otherwise: Score, label: str, worse: bool
) -> Finding:
    """A suspicion about the split is only a note once it is measured and found harmless."""
    finding = with_scores(finding, as_run, when, otherwise, label, headline=worse)
    return replace(finding, undermines=worse or finding.consequence is None)


def _enough(folds: Folds) -> Folds:
    """As many of the folds as one score needs."""
    count = 1 + np.searchsorted(np.cumsum([len(test) for _, test in folds]), TEST_ROWS / 2)
    return [(train, sampled(test)) for train, test in folds[: int(count)]]


def _nested(one: np.ndarray, other: np.ndarray) -> bool:
    """Does either column's value nearly always fix the other's, as a site fixes its altitude?"""
    pairs = len(pd.unique(one * (other.max() + 1) + other))
    return pairs <= 1.1 * max(len(pd.unique(one)), len(pd.unique(other)))
