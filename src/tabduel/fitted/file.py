"""The model file: a zip archive of JSON and plain arrays, with nothing pickled.

It holds made-up rows and each member's predictions for them, which loading must reproduce.
"""

import io
import json
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from tabduel.decisions.intervals import Intervals
from tabduel.errors import InputError
from tabduel.fitted.member import (
    Member,
    installed_versions,
    require_same_predictions,
    require_trust,
)
from tabduel.fitted.model import FittedModel, by_member
from tabduel.fitted.reasons import Typical
from tabduel.tables.schema import Schema

FORMAT = 1
SUFFIX = ".tabduel"
MADE_UP_ROWS = 32
MANIFEST, ROWS = "model.json", "made-up-rows.arrow"


@dataclass(frozen=True)
class _Listing:
    model: str
    weight: float
    predictions: list[Any]  # for the made-up rows


@dataclass(frozen=True)
class _Manifest:
    format: int
    name: str
    versions: dict[str, str]
    schema: dict[str, Any]
    power: float
    seen: dict[str, Any]
    typical: Typical
    over_represented: list[float] | None
    threshold: float | None
    intervals: Intervals | None
    members: list[_Listing]


def made_up_rows(model: FittedModel, count: int = MADE_UP_ROWS) -> dict[str, np.ndarray]:
    return model.members[0].predictor.encoder.example_rows(count, 0)


def to_bytes(model: FittedModel) -> bytes:
    rows = made_up_rows(model)
    (predicted,) = by_member(model.members, rows)
    manifest = _Manifest(
        FORMAT,
        model.name,
        installed_versions(member.model for member in model.members),
        model.schema.to_json(),
        model.power,
        model.seen,
        model.typical,
        None if model.over_represented is None else list(model.over_represented),
        model.threshold,
        model.intervals if model.calibrate else None,
        [
            _Listing(member.model, member.weight, each.tolist())
            for member, each in zip(model.members, predicted, strict=True)
        ],
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        archive.writestr(MANIFEST, json.dumps(msgspec.to_builtins(manifest)))
        table = pa.table(rows)
        with archive.open(ROWS, "w") as entry, pa.ipc.new_stream(entry, table.schema) as writer:
            writer.write_table(table)
        for number, member in enumerate(model.members):
            archive.writestr(f"members/{number}.npz", member.saved)
    return buffer.getvalue()


def from_bytes(content: bytes, trust: str | Iterable[str] = ()) -> FittedModel:
    manifest, rows, saved = _unpack(content)
    require_trust((each.model for each in manifest.members), trust)
    members = [
        Member.load(each.model, each.weight, fit, manifest.versions)
        for each, fit in zip(manifest.members, saved, strict=True)
    ]
    (predicted,) = by_member(members, rows)
    for each, now in zip(manifest.members, predicted, strict=True):
        require_same_predictions(each.model, now, np.array(each.predictions), manifest.versions)
    intervals = manifest.intervals
    return FittedModel(
        name=manifest.name,
        schema=Schema.from_json(manifest.schema),
        members=members,
        power=manifest.power,
        seen=manifest.seen,
        typical=manifest.typical,
        over_represented=manifest.over_represented,
        threshold=manifest.threshold,
        calibrate=(lambda: intervals) if intervals else None,
    )


def _unpack(content: bytes) -> tuple[_Manifest, dict[str, np.ndarray], list[bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            described = json.loads(archive.read(MANIFEST))
            newer = described["format"] > FORMAT
            if not newer:
                manifest = msgspec.convert(described, _Manifest)
                table = pa.ipc.open_stream(archive.read(ROWS)).read_all()
                rows = {name: table[name].to_numpy() for name in table.column_names}
                saved = [archive.read(f"members/{n}.npz") for n in range(len(manifest.members))]
    except Exception as error:  # zipfile, zlib, JSON and Arrow each have errors of their own
        raise InputError(
            "It is damaged, or is no tabduel model; name a file that `tabduel export` wrote."
        ) from error
    if newer:
        raise InputError(
            f"It has format {described['format']} and this tabduel reads up to {FORMAT}; "
            "upgrade tabduel."
        )
    return manifest, rows, saved


def read(path: Path, trust: str | Iterable[str]) -> FittedModel:
    if not path.is_file():
        raise InputError(f"There is no model file {str(path)!r}; check the path.")
    try:
        return from_bytes(path.read_bytes(), trust)
    except InputError as error:
        raise InputError(f"Cannot load {str(path)!r}. {error.message}") from error
