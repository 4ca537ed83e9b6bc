"""The run folder: what it holds, whether it is ours, and who may write to it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import filelock

from tabduel.errors import InputError, TabduelError

FORMAT_VERSION = 3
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

Study = dict[str, Any]  # the settings that all of a run's fits share


def connect(folder: Path) -> sqlite3.Connection:
    return sqlite3.connect(folder / DATABASE, timeout=60)


def stored_study(folder: Path) -> Study | None:
    """The study in `folder`, or None if it holds no run. Nothing is written."""
    if not (folder / DATABASE).is_file():
        return None
    try:
        with closing(connect(folder)) as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                return None
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise InputError(
                    f"The run in {folder} has format {version} and this tabduel reads up to "
                    f"{FORMAT_VERSION}; upgrade tabduel."
                )
            return json.loads(
                db.execute("SELECT value FROM notes WHERE name='study'").fetchone()[0]
            )
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{folder / DATABASE} is damaged ({error}); restore it from a copy, or use a new --out."
        ) from error


def conflict(folder: Path, study: Study) -> str | None:
    """Why `study` may not be written to `folder`, if it may not."""
    if not folder.exists():
        return None
    if not folder.is_dir():
        return "is a file"
    if stored := stored_study(folder):
        changed = [name for name in study if stored.get(name) != study[name]]
        names = {"table": "table, target or choice of columns", "unlabelled": "--unlabelled file"}
        return (
            f"holds a study with another {names.get(changed[0], changed[0])}" if changed else None
        )
    # A command killed as it began leaves only a lock and an empty database.
    leftovers = (LOCK, DATABASE, f"{DATABASE}-journal", ".DS_Store")
    for path in folder.iterdir():
        if path.name not in leftovers or (path.name == DATABASE and path.stat().st_size):
            return "holds other files"
    return None


def first_free(preferred: Path, study: Study) -> Path:
    """`preferred`, or the first of `preferred-2`, `preferred-3`… that can take `study`."""
    folder, number = preferred, 1
    while conflict(folder, study):
        number += 1
        folder = preferred.with_name(f"{preferred.name}-{number}")
    return folder


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's one writer. The system frees the lock if this process dies."""
    lock = filelock.FileLock(folder / LOCK, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise TabduelError(
            f"Another tabduel command is working in {folder}; wait for it, or use another --out."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def claimed(folder: Path, study: Study) -> Iterator[None]:
    """Lock `folder` for `study`, starting a run there if it holds none."""

    def refuse_conflict() -> None:
        if reason := conflict(folder, study):
            raise InputError(f"{folder} {reason}, so it was left untouched; choose another --out.")

    refuse_conflict()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create {folder} ({error.strerror}); change --out.") from error
    with locked(folder):
        refuse_conflict()  # another command may have come first
        if not stored_study(folder):
            _create(folder, study)
        with closing(connect(folder)) as db:  # each format only adds to the one before
            if db.execute("PRAGMA user_version").fetchone()[0] < FORMAT_VERSION:
                db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        yield


def _create(folder: Path, study: Study) -> None:
    with closing(connect(folder)) as db, db:
        db.execute("PRAGMA auto_vacuum = FULL")  # pruned predictions give their space back
        db.execute("BEGIN")
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        for table in TABLES:
            db.execute(f"CREATE TABLE {table}")
        db.execute("INSERT INTO notes VALUES ('study', ?)", [json.dumps(study)])


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a kill, never meets half of it."""
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)
