"""Read and write one run. Fits are committed as they end, so a kill loses only unfinished fits."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import msgspec
import pandas as pd

from tabduel.errors import InputError, TabduelError
from tabduel.files import write_whole
from tabduel.store import folder as folders
from tabduel.store import migrations, snapshot
from tabduel.store.records import ALL_ROWS, AS_IS, SCORED, ArmKey, Fit, Key, Predictions, replaces
from tabduel.store.results import Results
from tabduel.store.spec import Spec, command_of
from tabduel.store.state import State
from tabduel.tables.table import Table, Task

KEY = ", ".join(Key._fields)
AT_KEY = " AND ".join(f"{name}=?" for name in Key._fields)
ROW_LABELS = "tables/row-labels.parquet"
FIGURES = ("validation", "test", "fit_seconds", "predict_seconds")
FIT_COLUMNS = (*Key._fields, "family", "status", *FIGURES, "params", "note")


def _file_name(saved_model: bytes) -> str:
    return f"{hashlib.sha256(saved_model).hexdigest()[:32]}.npz"


class Store:
    """Use it in a `with` block. To write, enter through `start` or `resume`."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        spec = folders.stored_spec(self.folder)
        if spec is None:
            raise InputError(f"{folder} holds no tabduel run; name the --out folder of one.")
        self.spec: Any = spec  # a `CompareSpec` or a `BenchmarkSpec`
        self._db = folders.connect(self.folder)
        self._migration = migrations.Migration(self._db, self.folder)
        self.state = msgspec.convert(self._migration.notes(), State)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    @classmethod
    @contextmanager
    def start(cls, folder: Path, spec: Spec, table: Table | None = None) -> Iterator["Store"]:
        """Open the run of `spec` as its one writer, creating it if it is new."""
        with folders.claimed(folder, spec, table), cls(folder) as store:
            yield store

    @classmethod
    @contextmanager
    def resume(cls, folder: str | Path) -> Iterator["Store"]:
        """Open an existing run as its one writer."""
        with cls(folder), folders.locked(Path(folder)), cls(folder) as store:
            yield store  # opened again, as another writer may have finished meanwhile

    # Reading

    def results(self) -> Results:
        return Results(
            folder=self.folder,
            spec=self.spec,
            state=self.state,
            tasks={name: self.task(name, features=False) for name in self.task_digests()},
            fits=self.fits(),
            versions=self._all_versions(),
            saved=self.with_models(),
            predicted=self.with_predictions(),
            predictions=self.predictions,
            features=lambda: self.task(next(iter(self.task_digests()))).table.features,
        )

    def task_digests(self) -> dict[str, str]:
        """The stored tasks by name, in the order that they were added."""
        return dict(self._db.execute("SELECT name, digest FROM tasks ORDER BY rowid"))

    def task(self, name: str, *, features: bool = True) -> Task:
        """Without `features`, its table's frame is empty."""
        query = "SELECT digest, description, arrays FROM tasks WHERE name=?"
        digest, description, arrays = self._db.execute(query, [name]).fetchone()
        frame = pd.read_parquet(self._table_path(digest)) if features else pd.DataFrame()
        task = snapshot.unpack_task(name, self._migration.task(description), arrays, frame)
        return task.with_folds(self.state.folds) if self.state.folds else task

    def row_labels(self) -> pd.Index:
        """What the user calls each row of a comparison's table; without that, their numbers."""
        if (self.folder / ROW_LABELS).is_file():
            return pd.read_parquet(self.folder / ROW_LABELS).index
        table = self.results().task.table
        if any(finding.kind == "missing-target" for finding in table.findings):
            raise TabduelError(
                f"The run in {self.folder} left out some rows, and does not record which; "
                "run its compare command again, which adds that."
            )
        return pd.RangeIndex(len(table.target))

    def fits(self) -> pd.DataFrame:
        """A row per fit. `params` is JSON text."""
        query = f"SELECT {', '.join(FIT_COLUMNS)} FROM fits ORDER BY {KEY}"
        return pd.read_sql(query, self._db, dtype=dict.fromkeys(FIGURES, "float64"))

    def identities(self) -> Iterator[tuple[Key, dict[str, Any], str]]:
        """One scored fit of each arm, with its parameters and its identity."""
        query = f"SELECT {KEY}, params, identity FROM fits WHERE status IN (?, ?)"
        for *key, params, identity in self._db.execute(f"{query} GROUP BY 1, 2, 3", SCORED):
            fit = Key(*key)
            yield fit, json.loads(params), self._migration.identity(identity, fit.task, fit.model)

    def identity(self, key: Key) -> str:
        return self._migration.identity(self._value("identity", "fits", key), key.task, key.model)

    def versions(self, key: Key) -> dict[str, str]:
        """Of the libraries that made a fit."""
        return json.loads(self._value("versions", "fits", key))

    def _all_versions(self) -> dict[str, list[str]]:
        seen: dict[str, set[str]] = {}
        for (versions,) in self._db.execute("SELECT DISTINCT versions FROM fits"):
            for library, version in json.loads(versions).items():
                seen.setdefault(library, set()).add(version)
        return {library: sorted(each) for library, each in sorted(seen.items())}

    def predictions(self, key: Key) -> Predictions:
        return Predictions(**snapshot.unpack_arrays(self._value("arrays", "predictions", key)))

    def with_predictions(self) -> frozenset[Key]:
        return self._keys("predictions")

    def with_models(self) -> frozenset[Key]:
        return self._keys("models")

    def saved_model(self, key: Key) -> bytes:
        path = self._model_path(key)
        if (saved := _if_intact(path)) is None:
            raise TabduelError(
                f"The model file {path} is missing or damaged; "
                "the compare command that made this run fits it again."
            )
        return self._migration.saved_fit(key.model, saved)

    def damaged_models(self) -> set[Key]:
        return {key for key in self.with_models() if _if_intact(self._model_path(key)) is None}

    def _keys(self, table: str) -> frozenset[Key]:
        return frozenset(map(Key._make, self._db.execute(f"SELECT {KEY} FROM {table}")))

    def _value(self, column: str, table: str, key: Key) -> Any:
        row = self._db.execute(f"SELECT {column} FROM {table} WHERE {AT_KEY}", key).fetchone()
        return row and row[0]

    def _table_path(self, digest: str) -> Path:
        return self.folder / "tables" / f"{Path(digest).name}.parquet"

    def _model_path(self, key: Key) -> Path:
        return self.folder / "models" / Path(self._value("file", "models", key)).name

    # Writing

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        if self._migration.needed:
            self._store_lifted()
        with self._db:
            yield

    def _store_lifted(self) -> None:
        """In one transaction. The old model files stay until the next pruning."""
        db = self._db
        with db:
            db.execute("DELETE FROM notes")
            folders.write_notes(
                db, command=command_of(self.spec), spec=self.spec, **vars(self.state)
            )
            for name, description in db.execute("SELECT name, description FROM tasks").fetchall():
                lifted = json.dumps(self._migration.task(description))
                db.execute("UPDATE tasks SET description=? WHERE name=?", [lifted, name])
            db.create_function("lifted", 3, self._migration.identity)
            db.execute("UPDATE fits SET identity = lifted(identity, task, model)")
            for key in self.with_models() - self.damaged_models():
                self._add_model(key, self.saved_model(key))
            db.execute(f"PRAGMA user_version = {migrations.FORMAT}")
        self._migration = migrations.Migration(db, self.folder)

    def update(self, **changes: Any) -> None:
        """Store new values for some fields of `state`."""
        state = replace(self.state, **changes)
        with self._transaction():
            folders.write_notes(self._db, **changes)
        self.state = state

    def add_task(self, task: Task) -> None:
        """Store a task. One that is stored already must be the same."""
        digest, stored = snapshot.task_digest(task), self.task_digests().get(task.name)
        if stored is None:
            write_whole(self._table_path(digest), task.table.features.to_parquet())
            with self._transaction():
                row = [task.name, digest, *snapshot.pack_task(task)]
                self._db.execute("INSERT INTO tasks VALUES (?, ?, ?, ?)", row)
        elif stored != digest and stored != migrations.digest_as_recorded(
            task, self.task(task.name, features=False)
        ):
            raise InputError(
                f"{self.folder} holds other rows or folds for {task.name}, so it was left "
                "untouched; choose another --out."
            )

    def set_row_labels(self, labels: pd.Index) -> None:
        try:
            content = pd.DataFrame(index=labels).to_parquet(index=True)
        except (TypeError, ValueError, NotImplementedError):  # of types that Arrow lacks
            content = pd.DataFrame(index=labels.astype(str)).to_parquet(index=True)
        write_whole(self.folder / ROW_LABELS, content)

    def add_fits(self, fits: Iterable[Fit]) -> list[Fit]:
        """Store fits and return them, but for any retry that got less far than the stored fit."""
        with self._transaction():
            return [fit for fit in fits if self._add_fit(fit)]

    def _add_fit(self, fit: Fit) -> bool:
        if not replaces(fit.status, self._value("status", "fits", fit.key)):
            return False
        about = [fit.identity, fit.family, json.dumps(fit.params), fit.status, fit.note]
        figures = [getattr(fit, name) for name in FIGURES]
        self._replace("fits", [*fit.key, *about, *figures, json.dumps(fit.versions)])
        for table in ("predictions", "models"):
            self._db.execute(f"DELETE FROM {table} WHERE {AT_KEY}", fit.key)
        if fit.predictions:
            arrays = snapshot.pack_arrays(**fit.predictions._asdict())
            self._replace("predictions", [*fit.key, arrays])
        if fit.saved_model:
            self._add_model(fit.key, fit.saved_model)
        return True

    def _add_model(self, key: Key, saved: bytes) -> None:
        """The file is on disk before the row that names it."""
        file = _file_name(saved)
        write_whole(self.folder / "models" / file, saved)
        self._replace("models", [*key, file])

    def _replace(self, table: str, row: list[Any]) -> None:
        self._db.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def drop_probe_fits(self, model: str) -> None:
        with self._transaction():
            for table in ("fits", "predictions"):
                query = f"DELETE FROM {table} WHERE model=? AND view NOT IN (?, ?)"
                self._db.execute(query, [model, AS_IS, ALL_ROWS])

    def drop_arms(self, arms: Iterable[ArmKey]) -> None:
        """For searches that saved no model."""
        with self._transaction():
            for arm in arms:
                for table in ("fits", "predictions"):
                    self._db.execute(
                        f"DELETE FROM {table} WHERE task=? AND view=? AND model=?", arm
                    )

    def drop_predictions(self, keys: Iterable[Key]) -> None:
        with self._transaction():
            self._db.executemany(f"DELETE FROM predictions WHERE {AT_KEY}", keys)

    def drop_models(self, keys: Iterable[Key]) -> None:
        """Any other file that no row names goes too, as a kill may have left some."""
        with self._transaction():
            self._db.executemany(f"DELETE FROM models WHERE {AT_KEY}", keys)
        wanted = {file for (file,) in self._db.execute("SELECT file FROM models")}
        for path in self.folder.glob(f"models/*{'[0-9a-f]' * 32}.npz*"):
            if path.name not in wanted:
                path.unlink()

    def drop_tasks(self) -> None:
        """With all their fits."""
        files = [self._table_path(digest) for digest in self.task_digests().values()]
        with self._transaction():
            for table in ("tasks", "fits", "predictions", "models"):
                self._db.execute(f"DELETE FROM {table}")
        for path in files:
            path.unlink(missing_ok=True)


def _if_intact(path: Path) -> bytes | None:
    saved = path.read_bytes() if path.is_file() else b""
    return saved if _file_name(saved) == path.name else None
