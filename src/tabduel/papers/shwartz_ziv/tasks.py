"""Find the datasets of Shwartz-Ziv and Armon, and make a task of each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tabduel.errors import InputError, unknown_name
from tabduel.papers import openml
from tabduel.papers.grinsztajn.tasks import files_in, without_copies
from tabduel.papers.shwartz_ziv.datasets import DATASETS, ROW_TOLERANCE, SUITE, Dataset, split_for
from tabduel.tables.io.reading import read_table
from tabduel.tables.loading import load_table
from tabduel.tables.options import ReadOptions, TableOptions
from tabduel.tables.prepare import audited
from tabduel.tables.table import Finding, Task


def load_tasks(names: Sequence[str], folder: Path | None) -> tuple[list[Task], list[str]]:
    """The tasks that are in `folder`, or without one on OpenML, and the names of the others."""
    wanted = [name.removeprefix(f"{SUITE}/") for name in names]
    if unknown := [name for name in wanted if name not in DATASETS]:
        raise unknown_name("task", unknown[0], DATASETS)
    files = files_in(folder, "") | files_in(folder, SUITE) if folder else {}
    tasks, absent = [], []
    for dataset in (DATASETS[name] for name in dict.fromkeys(wanted or DATASETS)):
        path = _copy_of(dataset, files)
        if path or (dataset.openml_id and not folder):
            try:
                tasks.append(_task(dataset, path))
            except InputError as error:
                raise InputError(f"In {path or dataset.name}: {error.message}") from error
        elif wanted:
            raise InputError(
                f"There is no copy of {dataset.name}; get it from {dataset.source}, save it as "
                f"DIR/{dataset.name}.csv and pass --data-dir DIR."
            )
        else:
            absent.append(f"{SUITE}/{dataset.name}")
    if not tasks:
        raise InputError(f"{folder} holds none of these tables: {', '.join(DATASETS)}.")
    return tasks, absent


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _copy_of(dataset: Dataset, files: dict[str, Path]) -> Path | None:
    if dataset.name in files:
        return files[dataset.name]
    starts = tuple(map(_letters, (dataset.name, *dataset.file_names)))
    found = [path for stem, path in files.items() if _letters(stem).startswith(starts)]
    if len(found) > 1:
        raise InputError(
            f"Both {found[0].name} and {found[1].name} may be {dataset.name}; "
            f"rename the right one to {dataset.name}, with its suffix."
        )
    return found[0] if found else None


def _task(dataset: Dataset, path: Path | None) -> Task:
    name = f"{SUITE}/{dataset.name}"
    frame = (
        read_table(path, ReadOptions()).frame if path else openml.download(name, dataset.openml_id)
    )
    columns = {column.casefold(): column for column in frame.columns}
    named = [columns[each] for each in dataset.targets if each in columns]
    if not (named or dataset.classes):  # the count of classes checks a guess; nothing checks here
        raise InputError(f"no column is called {dataset.targets[0]!r}; name the target so.")
    options = TableOptions(
        problem="classification" if dataset.classes else "regression",
        drop=[columns[each] for each in dataset.drop if each in columns],
    )
    source, target = path or frame, (named or frame.columns[-1:])[0]
    del frame  # a file is read again, and may be too large to hold twice
    table = load_table(source, target, options).table
    if len(table.schema.classes) != dataset.classes:
        raise InputError(
            f"{table.schema.target!r} has {len(table.schema.classes):,} classes, not "
            f"{dataset.classes}; name the target {dataset.targets[0]!r}."
        )
    rows = len(table.target)
    whole = rows == dataset.rows
    # Given test rows stay where they are, copies included.
    keep_all = whole and dataset.last_rows_test
    table = (
        audited(table, TableOptions(), near_copies=False)[0] if keep_all else without_copies(table)
    )
    if not whole and (dataset.last_rows_test or abs(rows / dataset.rows - 1) > ROW_TOLERANCE):
        message = f"Not comparable with the paper: {rows:,} rows, against {dataset.rows:,}."
        table = replace(table, findings=(*table.findings, Finding("not-comparable", None, message)))
    return Task(name, table, split_for(dataset, table, whole))
