"""Read and write one run. Fits are committed as they end, so a kill loses only unfinished fits."""

import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tabduel.errors import InputError, TabduelError
from tabduel.store import folder as folders
from tabduel.store import snapshot
from tabduel.store.old_fits import lift_saved_fit
from tabduel.store.records import ALL_ROWS, AS_IS, SCORED, Fit, Key, Predictions, Status
from tabduel.tables.table import Task

AT_KEY = "task=? AND view=? AND model=? AND config=? AND fold=?"
FIT_COLUMNS = (
    *Key._fields,
    *("family", "status", "validation", "test", "fit_seconds", "predict_seconds", "params", "note"),
)


def _file_name(saved_model: bytes) -> str:
    return f"{hashlib.sha256(saved_model).hexdigest()[:32]}.npz"


class Store:
    """Use it in a `with` block. To write, enter through `start` or hold `folder.locked`."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        study = folders.stored_study(self.folder)
        if study is None:
            raise InputError(f"{folder} holds no tabduel run; name the --out folder of one.")
        self.study = study
        self._db = folders.connect(self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    @classmethod
    @contextmanager
    def start(cls, folder: Path, study: folders.Study) -> Iterator["Store"]:
        """Open the run of `study` as its one writer, creating it if it is new."""
        with folders.claimed(folder, study), cls(folder) as store:
            yield store

    def note(self, name: str, default: Any = None) -> Any:
        row = self._db.execute("SELECT value FROM notes WHERE name=?", [name]).fetchone()
        return json.loads(row[0]) if row else default

    def set_note(self, name: str, value: Any) -> None:
        with self._db:
            self._db.execute("REPLACE INTO notes VALUES (?, ?)", [name, json.dumps(value)])

    def task_digests(self) -> dict[str, str]:
        """The stored tasks by name, in the order that they were added."""
        return dict(self._db.execute("SELECT name, digest FROM tasks ORDER BY rowid"))

    def fold_counts(self) -> dict[str, int]:
        rows = self._db.execute("SELECT name, description FROM tasks")
        return {name: json.loads(description)["folds"] for name, description in rows}

    def add_task(self, task: Task) -> None:
        """Store a task. One that is stored already must be the same."""
        digest = snapshot.task_digest(task)
        stored = self.task_digests().get(task.name)
        if stored is None:
            folders.write_whole(self._table_path(digest), task.table.features.to_parquet())
            with self._db:
                row = [task.name, digest, *snapshot.pack_task(task)]
                self._db.execute("INSERT INTO tasks VALUES (?, ?, ?, ?)", row)
        elif stored != digest:
            raise InputError(
                f"{self.folder} holds other rows or folds for {task.name}, so it was left "
                "untouched; choose another --out."
            )

    def task(self, name: str | None = None, *, features: bool = True) -> Task:
        """A task by name, or the first. Without `features`, its table's frame is empty."""
        query = "SELECT * FROM tasks WHERE name = coalesce(?, name) ORDER BY rowid"
        row = self._db.execute(query, [name]).fetchone()
        if row is None:
            raise TabduelError(
                f"The run in {self.folder} holds no table yet; run its command again."
            )
        stored_name, digest, description, arrays = row
        frame = pd.read_parquet(self._table_path(digest)) if features else pd.DataFrame()
        return snapshot.unpack_task(stored_name, description, arrays, frame)

    def _table_path(self, digest: str) -> Path:
        return self.folder / "tables" / f"{Path(digest).name}.parquet"

    def add_fits(self, fits: Iterable[Fit]) -> list[Fit]:
        """Store fits and return them, but for any retry that got less far than the stored fit."""
        with self._db:
            return [fit for fit in fits if self._add_fit(fit)]

    def _add_fit(self, fit: Fit) -> bool:
        query = f"SELECT status FROM fits WHERE {AT_KEY}"
        (earlier,) = self._db.execute(query, fit.key).fetchone() or [None]
        if earlier in SCORED and fit.status not in (Status.OK, earlier):
            return False
        about = [fit.identity, fit.family, json.dumps(fit.params), fit.status, fit.note]
        results = [fit.validation, fit.test, fit.fit_seconds, fit.predict_seconds]
        self._replace("fits", [*fit.key, *about, *results, json.dumps(fit.versions)])
        for table in ("predictions", "models"):
            self._db.execute(f"DELETE FROM {table} WHERE {AT_KEY}", fit.key)
        if fit.predictions:
            arrays = snapshot.pack_arrays(**fit.predictions._asdict())
            self._replace("predictions", [*fit.key, arrays])
        if fit.saved_model:
            file = _file_name(fit.saved_model)
            folders.write_whole(self.folder / "models" / file, fit.saved_model)
            self._replace("models", [*fit.key, file])
        return True

    def _replace(self, table: str, row: list[Any]) -> None:
        self._db.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def fits(self, view: str | None = None) -> pd.DataFrame:
        """One row per fit of one view, or per trial of any. `params` is JSON text."""
        query = f"SELECT {', '.join(FIT_COLUMNS)} FROM fits WHERE view {'=' if view else '!='} ?"
        query += f" ORDER BY {', '.join(Key._fields)}"
        floats = ("validation", "test", "fit_seconds", "predict_seconds")
        types = dict.fromkeys(floats, "float64")
        return pd.read_sql(query, self._db, params=[view or ALL_ROWS], dtype=types)

    def versions(self) -> dict[str, list[str]]:
        """Every version of each library that made a fit."""
        seen: dict[str, set[str]] = {}
        for (versions,) in self._db.execute("SELECT DISTINCT versions FROM fits"):
            for library, version in json.loads(versions).items():
                seen.setdefault(library, set()).add(version)
        return {library: sorted(each) for library, each in sorted(seen.items())}

    def predictions(self, key: Key) -> Predictions:
        row = self._db.execute(f"SELECT arrays FROM predictions WHERE {AT_KEY}", key).fetchone()
        return Predictions(**snapshot.unpack_arrays(row[0]))

    def with_predictions(self) -> set[Key]:
        return self._keys("predictions")

    def with_models(self) -> set[Key]:
        return self._keys("models")

    def _keys(self, table: str) -> set[Key]:
        rows = self._db.execute(f"SELECT {', '.join(Key._fields)} FROM {table}")
        return {Key(*row) for row in rows}

    def saved_model(self, key: Key) -> bytes:
        (file,) = self._db.execute(f"SELECT file FROM models WHERE {AT_KEY}", key).fetchone()
        path = self.folder / "models" / Path(file).name
        saved = path.read_bytes() if path.is_file() else b""
        if _file_name(saved) != file:
            raise TabduelError(
                f"The model file {path} is missing or damaged; restore it from a copy, "
                "or run compare again with a new --out."
            )
        lifted = io.BytesIO()
        np.savez(lifted, **lift_saved_fit(key.model, dict(np.load(io.BytesIO(saved)))))
        return lifted.getvalue()

    def drop_probe_fits(self, model: str) -> None:
        with self._db:
            for table in ("fits", "predictions"):
                query = f"DELETE FROM {table} WHERE model=? AND view NOT IN (?, ?)"
                self._db.execute(query, [model, AS_IS, ALL_ROWS])

    def drop_predictions(self, keys: Iterable[Key]) -> None:
        with self._db:
            self._db.executemany(f"DELETE FROM predictions WHERE {AT_KEY}", keys)

    def drop_models(self, keys: Iterable[Key]) -> None:
        with self._db:
            self._db.executemany(f"DELETE FROM models WHERE {AT_KEY}", keys)
        wanted = {file for (file,) in self._db.execute("SELECT file FROM models")}
        for path in self.folder.glob(f"models/*{'[0-9a-f]' * 32}.npz*"):
            if path.name not in wanted:
                path.unlink()
