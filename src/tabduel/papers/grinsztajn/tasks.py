"""Which tables a benchmark runs on, and each of them as a task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from tabduel.errors import InputError, unknown_name
from tabduel.papers import openml, suite_of
from tabduel.papers.grinsztajn.catalogue import (
    DOUBTS,
    LEAKS,
    SUITES,
    TRAINING_ROWS,
    Listing,
    catalogue,
)
from tabduel.papers.grinsztajn.splits import paper_task
from tabduel.papers.shwartz_ziv import datasets as shwartz_ziv
from tabduel.tables import limits
from tabduel.tables.io.reading import read_table
from tabduel.tables.loading import load_table
from tabduel.tables.options import ReadOptions, TableOptions
from tabduel.tables.prepare import audited
from tabduel.tables.schema import Column, Role, Schema
from tabduel.tables.table import Finding, Table, Task

SUFFIXES = (".parquet", ".csv", ".csv.gz", ".tsv", ".tsv.gz", ".xlsx", ".arff", ".jsonl")


@dataclass(frozen=True)
class Located:
    """A catalogue task has a listing, and a path unless it is downloaded. Others have a path."""

    suite: str  # empty for a user's table outside any suite's folder
    dataset: str
    listing: Listing | None
    path: Path | None

    @property
    def name(self) -> str:
        return f"{self.suite}/{self.dataset}".lstrip("/")


def files_in(folder: Path, suite: str) -> dict[str, Path]:
    """The tables in one suite's folder, by name without the suffix."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; pass --data-dir one that holds tables.")
    found: dict[str, Path] = {}
    for suffix in SUFFIXES:  # of two copies of one table, the first kind is used
        for path in sorted((folder / suite).glob(f"[!.~]*{suffix}")):
            found.setdefault(path.name.removesuffix(suffix), path)
    return found


def _tables_in(folder: Path) -> list[Located]:
    return [
        Located(suite, dataset, catalogue().get(f"{suite}/{dataset}"), path)
        for suite in (*SUITES, "")
        for dataset, path in files_in(folder, suite).items()
    ]


def locate(
    suites: Sequence[str], tasks: Sequence[str], folder: Path | None, size: str, skip_leaky: bool
) -> tuple[list[Located], list[str]]:
    """The tables to run, and the names of the catalogue's that `folder` lacks."""
    for kind, names, known in (
        ("suite", suites, [*SUITES, shwartz_ziv.SUITE]),
        ("size", [size], TRAINING_ROWS),
    ):
        if unknown := [name for name in names if name not in known]:
            raise unknown_name(kind, unknown[0], known)
    own = _tables_in(folder) if folder else []
    everything = {
        each.name: Located(each.suite, each.dataset, each, None) for each in catalogue().values()
    }
    everything |= {each.name: each for each in own}
    in_suites = [each for each in everything.values() if not suites or each.suite in (*suites, "")]
    spellings = {name for each in in_suites for name in (each.name, each.dataset)}
    if unknown := [name for name in tasks if name not in spellings]:
        raise unknown_name("task", unknown[0], sorted(spellings))

    def wanted(each: Located) -> bool:
        if tasks and each.name not in tasks and each.dataset not in tasks:
            return False
        left_out = each.listing and (
            not each.listing.has_size(size) or (skip_leaky and each.dataset in LEAKS)
        )
        return not left_out

    chosen = [each for each in in_suites if wanted(each)]
    present = [each for each in chosen if each.path or not folder]
    reached = {name for each in present for name in (each.name, each.dataset)}
    if not present or set(tasks) - reached:
        named = next((repr(name) for name in tasks if name not in reached), "any task")
        raise InputError(
            f"These options leave no table for {named}; check --data-dir, --size and --skip-leaky."
        )
    uses_catalogue = any(each.listing for each in present)
    return present, [each.name for each in chosen if each not in present and uses_catalogue]


def load_tasks(located: Sequence[Located], suites: Sequence[str], size: str) -> list[Task]:
    """A table outside the suites' folders shows its suite only once it is read."""
    tasks = (load_task(each, size) for each in located)
    if wanted := [task for task in tasks if not suites or suite_of(task.name) in suites]:
        return wanted
    raise InputError("No table belongs to that --suite; check it and --data-dir.")


def load_task(located: Located, size: str) -> Task:
    """A task is named `suite/dataset`. The target is a table's last column."""
    try:
        if located.path:
            frame = read_table(located.path, ReadOptions()).frame
        elif located.listing:
            frame = openml.download(located.name, located.listing.openml_id)
        if located.listing:
            table = _as_published(frame, located.listing)
        else:
            table = _own_table(located, frame.columns[-1])
    except InputError as error:
        raise InputError(f"In {located.name}: {error.message}") from error
    problem = "clf" if table.schema.classes else "reg"
    columns = "cat" if Role.CATEGORICAL in table.schema.roles.values() else "num"
    suite = located.suite or f"{problem}_{columns}"
    return paper_task(f"{suite}/{located.dataset}", table, TRAINING_ROWS[size])


def _own_table(located: Located, target: str) -> Table:
    problem = {"clf": "classification", "reg": "regression"}.get(located.suite[:3])
    return without_copies(load_table(located.path, target, TableOptions(problem=problem)).table)


def without_copies(table: Table) -> Table:
    """The audited table. A paper's splits cannot keep copies of a row together, so one stays."""
    limits.check_rows(len(table.target))
    table, copies = audited(table, TableOptions(), near_copies=False)
    originals = copies == np.arange(len(copies))
    findings = [each.without_advice() for each in table.findings if each.kind != "duplicates"]
    if not originals.all():
        message = f"Duplicate rows were left out: {np.count_nonzero(~originals):,}."
        findings.append(Finding("duplicates", None, message))
    features = table.features[originals].reset_index(drop=True)
    return Table(features, table.target[originals], table.schema, tuple(findings))


def _as_published(frame: pd.DataFrame, listing: Listing) -> Table:
    """The authors have curated these, so every row and column stays as it is."""
    *names, target = frame.columns

    def plain(name: str) -> str:  # some copies strip the punctuation from names
        return "".join(filter(str.isalnum, name))

    coded = {plain(name) for name in listing.categorical}
    all_coded = listing.categorical == ("*",)
    columns = tuple(
        Column(name, Role.CATEGORICAL if all_coded or plain(name) in coded else Role.NUMERIC)
        for name in names
    )
    schema = Schema(columns, target).for_file(",", ReadOptions(decimal="."))
    features = schema.features(frame)
    if listing.suite.startswith("clf"):
        values, classes = pd.factorize(
            Column(target, Role.CATEGORICAL).parse(frame[target]), sort=True
        )
        schema = replace(schema, classes=tuple(classes))
        usable = len(classes) == 2 and (values >= 0).all()
    else:
        values = schema.target_format.parse(frame[target]).to_numpy()
        usable = np.isfinite(values).all()
    if not usable:
        raise InputError(f"the last column, {target!r}, is not this task's target; move that last.")
    return Table(features, values, schema, tuple(_remarks(listing, features, schema)))


def _remarks(listing: Listing, features: pd.DataFrame, schema: Schema) -> Iterable[Finding]:
    if reason := LEAKS.get(listing.dataset):
        yield Finding("leak", None, f"Known leak: {reason}.", "--skip-leaky", undermines=True)
    if reason := DOUBTS.get(listing.dataset):
        yield Finding("doubt", None, f"Known flaw: {reason}.")
    coded = list(schema.roles.values()).count(Role.CATEGORICAL)
    listed = listing.features if listing.categorical == ("*",) else len(listing.categorical)
    found = (*features.shape, coded, int(features.isna().sum().sum()))
    if found != (listing.rows, listing.features, listed, 0):
        message = (
            "Not comparable with the paper: this copy has {:,} rows, {} features ({} categorical) "
            "and {:,} gaps, against {:,}, {} ({}) and none."
        ).format(*found, listing.rows, listing.features, listed)
        yield Finding("not-comparable", None, message)
