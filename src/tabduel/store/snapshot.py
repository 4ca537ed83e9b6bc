"""A task as bytes and back, and the hashes that tell one task from another."""

import hashlib
import io
import json
from dataclasses import asdict, fields
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from tabduel.tables.schema import Schema
from tabduel.tables.table import Finding, Fold, Split, Table, Task

PARTS = ("train", "validation", "test")


def digest(*parts: Any) -> str:
    """A hash of arrays and JSON values that is the same in every process."""
    hasher = hashlib.sha256()
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        data = part.tobytes() if is_array else json.dumps(part, sort_keys=True).encode()
        hasher.update(hashlib.sha256(data).digest())
    return hasher.hexdigest()[:24]


def fit_identity(
    fit: str, revision: int, encoding: dict[str, Any], objective: str | None, source: str | None
) -> str:
    """`fit` is a digest of its rows, view, model, parameters and seed. The rest defines the model:
    the `encoding` fields that are not the defaults, and a digest of a plug-in's `source`."""
    return digest(fit, revision, encoding, objective, source)


def row_hashes(frame: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _weights(table: Table) -> dict[str, np.ndarray]:
    return {} if table.sample_weight is None else {"weight": table.sample_weight}


def table_digest(table: Table) -> str:
    schema, cells = table.schema, row_hashes(table.features)
    target = table.target.astype(np.float64)
    about = (list(schema.roles.items()), schema.target, schema.classes)
    return digest(cells, target, *about, *_weights(table).values())


def task_digest(task: Task) -> str:
    rows = [getattr(fold, part).astype(np.int64) for fold in task.split.folds for part in PARTS]
    return digest(table_digest(task.table), *rows, task.split.stop_on_validation)


def pack_arrays(**arrays: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)  # type: ignore[arg-type]
    return buffer.getvalue()


def unpack_arrays(packed: bytes) -> dict[str, np.ndarray]:
    return dict(np.load(io.BytesIO(packed), allow_pickle=False))


def pack_task(task: Task) -> tuple[str, bytes]:
    """All of a task but its features: a JSON description, and arrays."""
    table, split = task.table, task.split
    plain = [field.name for field in fields(split) if field.name not in ("folds", "spare", "units")]
    description = {
        "schema": table.schema.to_json(),
        "findings": [asdict(finding) for finding in table.findings],
        "split": {name: getattr(split, name) for name in plain},
        "folds": len(split.folds),
        "spare": len(split.spare),
    }
    rows = {
        f"{part}{number}": getattr(fold, part).astype(np.int32)
        for number, fold in enumerate((*split.folds, *split.spare))
        for part in PARTS
    }
    arrays = pack_arrays(target=table.target, units=split.units, **rows, **_weights(table))
    return json.dumps(description), arrays


def unpack_task(name: str, saved: dict[str, Any], packed: bytes, features: pd.DataFrame) -> Task:
    arrays = unpack_arrays(packed)
    findings = msgspec.convert(saved["findings"], tuple[Finding, ...])
    schema = Schema.from_json(saved["schema"])
    table = Table(features, arrays["target"], schema, findings, arrays.get("weight"))
    count, numbers = saved["folds"], range(saved["folds"] + saved["spare"])
    folds = tuple(Fold(*(arrays[f"{part}{n}"] for part in PARTS)) for n in numbers)
    split = Split(folds[:count], arrays["units"], **saved["split"], spare=folds[count:])
    return Task(name, table, split)
