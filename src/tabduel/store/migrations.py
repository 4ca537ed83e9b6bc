"""Lift runs of formats 1 to 3 to the current one. No other code knows of those formats.

Reading lifts in memory and leaves the folder as it is. The first write stores what was lifted.
"""

import json
import sqlite3
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.store import snapshot
from tabduel.store.spec import CompareSpec, Spec
from tabduel.tables.parsing.cells import TextFormat, spell
from tabduel.tables.parsing.dates import DateFormat, to_utc
from tabduel.tables.parsing.levels import Levels
from tabduel.tables.parsing.numbers import NumberFormat
from tabduel.tables.schema import Format, Role
from tabduel.tables.table import Table, Task
from tabduel.tables.text import is_text

FORMAT = 4

Json = dict[str, Any]
Arrays = dict[str, np.ndarray]


class Migration:
    """Gives what a run stores as the current format would hold it."""

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self.version = db.execute("PRAGMA user_version").fetchone()[0]
        self._notes = {name: json.loads(value) for name, value in db.execute("SELECT * FROM notes")}
        digests = db.execute("SELECT name, digest FROM tasks")
        self._tables = {name: folder / "tables" / f"{Path(d).name}.parquet" for name, d in digests}
        self._lost_values = cache(_lost_values)

    @property
    def needed(self) -> bool:
        return self.version < FORMAT

    def notes(self) -> Json:
        return _lift_notes(self._notes) if self.needed else self._notes

    def task(self, description: str) -> Json:
        saved = json.loads(description)
        if not self.needed:
            return saved
        # Their intervals took folds for units, which is too narrow only against given test rows.
        split = saved["split"] | {"folds_are_units": not saved["split"]["fixed_test"]}
        return saved | {"schema": _lift_schema(saved["schema"]), "split": split, "spare": 0}

    def saved_fit(self, model: str, saved: bytes) -> bytes:
        if not self.needed:
            return saved
        return snapshot.pack_arrays(**_lift_saved_fit(model, snapshot.unpack_arrays(saved)))

    def identity(self, identity: str, task: str, model: str) -> str:
        """An old identity left out the model's definition, so this adds the one that it had."""
        if not self.needed:
            return identity
        study = self._notes["study"]
        revision = 0 if self._lost_values(self._tables[task]) else 1
        encoding = _encoding(model, study["space"], self.version)
        # Every model was trained for log loss or squared error, as these still are for classes.
        metric, unchanged = study.get("metric"), model in ("linear", "svm", "random-forest")
        as_today = metric in ("log_loss", "rmse", "r2") or (unchanged and metric != "mae")
        objective = metric if as_today else None
        source = self._notes.get("plugins", {}).get(model)
        return snapshot.fit_identity(identity, revision, encoding, objective, source)


# The notes


def _lift_notes(notes: Json) -> Json:
    """The spec and the state, from the loose notes that held them."""
    study = notes["study"]
    lifted = {
        "command": study["command"],
        "search_effort": notes.get("search effort", {}),
        "probe_effort": notes.get("why effort", {}),
    }
    if "why" in notes:
        lifted["probes"] = _probe_plan(notes["why"], lifted["probe_effort"].get("trials") or 1)
    shared = {name: study[name] for name in ("seed", "space", "search")}
    if study["command"] == "benchmark":
        spec = {
            "paper": study.get("protocol") or "grinsztajn",
            "size": study["size"],
            "xgboost_stopping": study["xgboost-stopping"],
        }
        selection = {name: notes.get(name, []) for name in ("absent", "earlier")}
        return lifted | selection | {"spec": shared | spec}

    spec = dict(zip(("group", "order_by", "fixed_test"), study["split"], strict=True)) | {
        "table": _FOLDED + study["table"],
        "metric": study["metric"],
        "unlabelled": study["unlabelled"],
        "weight": None,
    }
    refits = notes.get("refitting", {"share": 0.5, "slack": 0.0, "judged_on": "validation"})
    lifted["spec"] = shared | spec
    lifted["setup"] = {
        "sample": notes.get("sample"),
        "portfolio": notes.get("portfolio", []),
        "refits": refits | {"judged_on_test": refits["judged_on"] == "test"},
        "contestant_size": 1,
        "most_bagged": None,
        "calibrated": False,
    }
    lifted["margin"] = notes.get("margin", 0.01)
    if recipe := notes.get("recipe"):
        lifted["recipe"] = _recipe(recipe)
    if explained := notes.get("explain"):
        lifted["explanation"] = explained | {"recipe": _recipe(explained["recipe"])}
    return lifted


def _recipe(saved: Json) -> Json:
    blends = {model: [[[model, config], 1.0]] for model, config in saved["best"].items()}
    ensemble = [[[model, config], weight] for model, config, weight in saved["weights"]]
    return {"blends": {"ensemble": ensemble} | blends if ensemble else {}}


def _probe_plan(saved: Json, trials: int) -> Json:
    tasks = {
        name: task["setup"] | {"levels": task["probes"], "skipped": task["skipped"]}
        for name, task in saved["tasks"].items()
    }
    before_format_3 = {"basis": saved["models"], "trials": dict.fromkeys(saved["models"], trials)}
    return before_format_3 | saved | {"tasks": tasks}


# The fits

TEXT_LIMIT = 1000  # characters
_STANDARD = {"numeric": "standard", "one_hot": True, "max_levels": 100}
_NATIVE = {"numeric": "centred", "keep_missing": True}
_ENCODINGS: dict[str, Json] = {
    **dict.fromkeys(["linear", "svm"], _STANDARD),
    **dict.fromkeys(["xgboost", "lightgbm"], _NATIVE),
    "catboost": _NATIVE | {"max_levels": 100_000},
    "random-forest": _NATIVE | {"one_hot": True, "max_levels": 32},
    "gradient-boosting": {"numeric": "centred", "one_hot": True, "max_levels": 32},
    "hist-gradient-boosting": {"numeric": "centred", "max_levels": 254},
    "realmlp": {"numeric": "centred"},
}
_PAPER_ENCODINGS: dict[str, Json] = {
    **{name: {"one_hot": True} for name in ("random-forest", "gradient-boosting", "xgboost")},
    **{
        name: {"numeric": "paper-gaussian"} for name in ("mlp", "resnet", "ft-transformer", "saint")
    },
    **{name: {"numeric": "standard"} for name in ("tabnet", "tabnet-pretrained")},
    **dict.fromkeys(["node", "dnf-net", "cnn-1d"], _STANDARD),
    "hist-gradient-boosting": {"max_levels": 254},
}


def _lost_values(table: Path) -> bool:
    """Did the old encoders cut a text short, or round times or long numbers together?"""
    for _, cells in pd.read_parquet(table).items():
        if is_text(cells) and (cells.str.len() > TEXT_LIMIT).any():
            return True
        if cells.dtype.kind == "M" and (cells.dt.microsecond > 0).any():
            return True
        if cells.dtype.kind == "f":
            whole = cells[cells % 1 == 0].drop_duplicates()
            if (whole - whole.median()).astype("float32").duplicated().any():
                return True
    return False


def _encoding(model: str, space: str, version: int) -> Json:
    """Its fields that are not the defaults."""
    if ":" in model:
        return _STANDARD
    network = {"numeric": "gaussian"} | ({"bounded": True} if version >= 3 else {})
    known = _ENCODINGS | _PAPER_ENCODINGS if space == "paper" else _ENCODINGS
    return known.get(model, network)


def _lift_saved_fit(model_name: str, arrays: Arrays) -> Arrays:
    """The lifted fit predicts what the old one did."""
    lifted = {"length": np.array(0), **arrays}  # format 1 has no length
    lifted["encoder/with_missing"] = lifted.pop("encoder/gappy")

    layout = json.loads(arrays["encoder/layout"].tobytes())
    encoding = {"bounded": False, "prescaled": False, **layout["encoding"]}  # new in format 3
    encoding["keep_missing"] = encoding.pop("keep_gaps")
    layout["encoding"] = encoding | {"text_limit": TEXT_LIMIT, "time_unit": "s"}
    lifted["encoder/layout"] = np.frombuffer(json.dumps(layout).encode(), np.uint8)

    if "encoder/range" not in arrays:  # before format 3; it then serves only to make up rows
        knots, medians = arrays["encoder/knots"], arrays["encoder/medians"]
        around_medians = np.stack([medians - knots[1], medians + knots[1]])
        by_rank = encoding["numeric"].endswith("gaussian")
        lifted["encoder/range"] = knots[[0, -1]] if by_rank else around_medians
    if model_name == "random-forest":
        forest = _forest(lifted.pop("learner/skops").tobytes())
        lifted |= {f"learner/{key}": array for key, array in forest.items()}
    return lifted


def _forest(saved: bytes) -> Arrays:
    """A forest was saved whole, by skops."""
    import skops.io

    trusted = ["sklearn.tree._tree.Tree"]
    if unsafe := sorted(set(skops.io.get_untrusted_types(data=saved)) - set(trusted)):
        raise InputError(
            f"A saved model holds the type {unsafe[0]}, which is not safe to load; "
            "run compare again with a new --out."
        )
    trees = [each.tree_ for each in skops.io.loads(saved, trusted=trusted)]
    left, right, columns, thresholds, missing_left, values = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in (
            "children_left",
            "children_right",
            "feature",
            "threshold",
            "missing_go_to_left",
            "value",
        )
    )
    splits = left >= 0
    return {
        "sizes": np.array([tree.node_count for tree in trees]),
        "splits": splits,
        "children": np.column_stack([left, right])[splits].astype(np.int32),
        "columns": columns[splits].astype(np.int32),
        "thresholds": thresholds[splits],
        "missing_left": missing_left[splits].astype(bool),
        "values": values[~splits, 0],
        "median": np.array(False),
    }


# The tables. Their digests were taken after levels had been folded, as to lower case.

_FOLDED = "folded:"


def as_recorded(spec: Spec, table: Table | None, stored: Spec) -> Spec:
    """`spec`, with its table's digest as the run of `stored` would have recorded it."""
    folded = isinstance(stored, CompareSpec) and stored.table.startswith(_FOLDED)
    if not (folded and table and isinstance(spec, CompareSpec)):
        return spec
    return replace(spec, table=_FOLDED + snapshot.table_digest(_as_read_before(table)))


def digest_as_recorded(task: Task, stored: Task) -> str:
    """The digest that `task` would have, had it been read as `stored` was."""
    formats = [column.format for column in stored.table.schema.used]
    if all(each.fold for each in formats if isinstance(each, Levels)):
        task = replace(task, table=_as_read_before(task.table))
    return snapshot.task_digest(task)


def _lift_schema(saved: dict[str, Any]) -> dict[str, Any]:
    """A schema of formats 1 to 3 as `Schema.from_json` takes it.

    Those runs had one decimal mark and date order, folded every level, read two-digit years from
    1970 and turned time zones to UTC. Formats 1 and 2 knew no units.
    """
    decimal, units, target = saved["decimal"], saved.get("units", {}), saved["target"]

    def numbers(name: str) -> NumberFormat:
        return NumberFormat(decimal, thousands=decimal == ".", unit=units.get(name, ""))

    def format_of(name: str, role: str) -> dict[str, Any]:
        others: dict[Role, Format] = {
            Role.NUMERIC: numbers(name),
            Role.CATEGORICAL: Levels(fold=True),
            Role.DATETIME: DateFormat(saved["date_order"], 1970, "UTC", zone_stated=False),
        }
        return asdict(others.get(Role(role), TextFormat()))

    classes = tuple(map(spell, saved["classes"]))
    return {
        "columns": [
            {**column, "format": format_of(column["name"], column["role"])}
            for column in saved["columns"]
        ],
        "target": target,
        "classes": saved["classes"],
        "target_position": saved["target_position"],
        "target_format": asdict(Levels(classes) if classes else numbers(target)),
    }


def _as_read_before(table: Table) -> Table:
    """A newly read table as formats 1 to 3 held it, where the roles are the same."""
    features = table.features.copy(deep=False)
    for column in table.schema.used:
        values = features[column.name]
        if isinstance(column.format, Levels):
            features[column.name] = Levels(fold=True).parse(values)
        elif isinstance(column.format, DateFormat) and column.format.zone:
            features[column.name] = to_utc(values, column.format.zone)
    return replace(table, features=features)
