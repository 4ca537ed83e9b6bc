"""The run folder: what it holds, whether it is ours, and who may write to it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import filelock
import msgspec

from tabduel.errors import InputError, TabduelError
from tabduel.store import migrations
from tabduel.store.spec import COMMANDS, Spec, command_of, first_difference
from tabduel.tables.table import Table

APPLICATION_ID = 0x74616264  # "tabd"
DATABASE = "run.sqlite"
LOCK = "run.lock"

KEY = "task TEXT, view TEXT, model TEXT, config INTEGER, fold INTEGER"
PRIMARY_KEY = "PRIMARY KEY (task, view, model, config, fold)"
TABLES = (
    "notes (name TEXT PRIMARY KEY, value TEXT)",
    "tasks (name TEXT PRIMARY KEY, digest TEXT, description TEXT, arrays BLOB)",
    f"""fits ({KEY}, identity TEXT, family TEXT, params TEXT, status TEXT, note TEXT,
        validation REAL, test REAL, fit_seconds REAL, predict_seconds REAL, versions TEXT,
        {PRIMARY_KEY})""",
    f"predictions ({KEY}, arrays BLOB, {PRIMARY_KEY})",
    f"models ({KEY}, file TEXT, {PRIMARY_KEY})",
)


def connect(folder: Path) -> sqlite3.Connection:
    return sqlite3.connect(folder / DATABASE, timeout=60)


def write_notes(db: sqlite3.Connection, **records: Any) -> None:
    rows = [(name, json.dumps(msgspec.to_builtins(each))) for name, each in records.items()]
    db.executemany("REPLACE INTO notes VALUES (?, ?)", rows)


def stored_spec(folder: Path) -> Spec | None:
    """The spec of the study in `folder`, or None if it holds no run. Nothing is written."""
    if not (folder / DATABASE).is_file():
        return None
    try:
        with closing(connect(folder)) as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                return None
            migration = migrations.Migration(db, folder)
            if (version := migration.version) > migrations.FORMAT:
                raise InputError(
                    f"The run in {folder} has format {version} and this tabduel reads up to "
                    f"{migrations.FORMAT}; upgrade tabduel."
                )
            notes = migration.notes()
            return msgspec.convert(notes["spec"], COMMANDS[notes["command"]])
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{folder / DATABASE} is damaged ({error}); restore it from a copy, or use a new --out."
        ) from error


def conflict(folder: Path, spec: Spec, table: Table | None = None) -> str | None:
    """Why the study of `spec` may not be written to `folder`. `table` is a comparison's."""
    if not folder.exists():
        return None
    if not folder.is_dir():
        return "is a file"
    if stored := stored_spec(folder):
        difference = first_difference(stored, migrations.as_recorded(spec, table, stored))
        return difference and f"holds a study with another {difference}"
    # A command killed as it began leaves only a lock and an empty database.
    leftovers = (LOCK, DATABASE, f"{DATABASE}-journal", ".DS_Store")
    for path in folder.iterdir():
        if path.name not in leftovers or (path.name == DATABASE and path.stat().st_size):
            return "holds other files"
    return None


def first_free(preferred: Path, spec: Spec, table: Table | None = None) -> Path:
    """`preferred`, or the first of `preferred-2`, `preferred-3`… that can take the study."""
    folder, number = preferred, 1
    while conflict(folder, spec, table):
        number += 1
        folder = preferred.with_name(f"{preferred.name}-{number}")
    return folder


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's one writer. The system frees the lock if this process dies."""
    lock = filelock.FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise TabduelError(
            f"Another tabduel command is working in {folder}; wait for it, or use another --out."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def claimed(folder: Path, spec: Spec, table: Table | None) -> Iterator[None]:
    """Lock `folder` for a study, starting a run there if it holds none."""

    def refuse_conflict() -> None:
        if reason := conflict(folder, spec, table):
            raise InputError(f"{folder} {reason}, so it was left untouched; choose another --out.")

    refuse_conflict()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create {folder} ({error.strerror}); change --out.") from error
    with locked(folder):
        refuse_conflict()  # another command may have come first
        if not stored_spec(folder):
            _create(folder, spec)
        yield


def _create(folder: Path, spec: Spec) -> None:
    with closing(connect(folder)) as db, db:
        db.execute("PRAGMA auto_vacuum = FULL")  # pruned predictions give their space back
        db.execute("BEGIN")
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {migrations.FORMAT}")
        for table in TABLES:
            db.execute(f"CREATE TABLE {table}")
        write_notes(db, command=command_of(spec), spec=spec)
