"""Further rows, for `predict` or `--test`, read in the terms of the training table."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.tables import names
from tabduel.tables.io.pieces import read_pieces
from tabduel.tables.io.reading import read_table
from tabduel.tables.options import ReadOptions, Source
from tabduel.tables.parsing.roles import unread_cells
from tabduel.tables.parsing.spelling import with_spelling
from tabduel.tables.schema import Role, Schema
from tabduel.tables.table import Finding, RawTable

SAMPLED_PER_PIECE = 1000  # rows
_MEASURED = (Role.NUMERIC, Role.DATETIME)
_NOVELTY = {
    "unseen-level": "{!r} has a level unseen in training in {}.",
    "new-blank": "{!r} is blank in {}, and never was in training.",
}


@dataclass(frozen=True)
class NewRows:
    cells: pd.DataFrame  # every column as it was read, under the training table's names
    features: pd.DataFrame
    schema: Schema  # with this file's spelling of numbers and dates
    findings: tuple[Finding, ...]


def read_new_rows(source: Source, schema: Schema, options: ReadOptions) -> NewRows:
    return _in_terms_of(schema, read_table(source, options, expected=schema.roles), options)


def typed_columns(rows: Any, schema: Schema) -> dict[str, np.ndarray]:
    """The model's columns of a frame, a dict, a list of dicts or a Series, as plain arrays."""
    frame = pd.DataFrame([dict(rows)] if isinstance(rows, Mapping | pd.Series) else rows)
    features = read_new_rows(frame, schema, ReadOptions()).features
    return {
        name: features[name].to_numpy()
        if role in _MEASURED
        else features[name].astype(object).to_numpy(object, na_value=None)
        for name, role in schema.roles.items()
    }


def read_new_pieces(source: Source, schema: Schema, options: ReadOptions) -> Iterator[NewRows]:
    """The same for a file of any length. A later piece's findings say where it starts."""
    rows, earlier = 0, None
    for raw in read_pieces(source, options, expected=schema.roles):
        new = _in_terms_of(schema, raw, options, earlier)
        if rows:
            later = (replace(f, message=f"After row {rows:,}: {f.message}") for f in new.findings)
            new = replace(new, findings=tuple(later))
        yield new
        rows, earlier = rows + len(new.cells), _with_sample(earlier, new)


def _with_sample(earlier: NewRows | None, new: NewRows) -> NewRows:
    def joined(part: str) -> pd.DataFrame:
        frame = getattr(new, part)
        sample = frame.sample(min(len(frame), SAMPLED_PER_PIECE), random_state=0)
        return pd.concat([getattr(earlier, part, None), sample], ignore_index=True)

    return replace(new, cells=joined("cells"), features=joined("features"))


def _require_same_values(before: pd.Series, after: pd.Series, cells: pd.Series) -> None:
    changed = (before != after) & (before.notna() | after.notna())
    if changed.any():
        raise InputError(
            f"In column {cells.name!r}, later rows show that {cells[changed].iloc[0]} has another "
            "meaning than it was given; pass --date-order or --decimal, or write it all one way."
        )


def _in_terms_of(
    schema: Schema, raw: RawTable, options: ReadOptions, earlier: NewRows | None = None
) -> NewRows:
    """`earlier` samples the pieces before. Read again beside this one, it must mean the same."""
    roles, findings = schema.roles, list(raw.findings)
    found = list(raw.frame.columns)
    if positional := _names_by_position(found, schema):
        renamed = positional
        message = "Columns were matched to the training table's by position, for want of names."
        findings.append(Finding("layout", None, message))
    else:
        spare = [name for name in found if name not in _layout(schema)]
        known = {names.match(name, spare): name for name in _layout(schema) if name not in found}
        renamed = [known.get(name, name) for name in found]
    raw = replace(raw, frame=raw.frame.set_axis(renamed, axis="columns"))

    measured = [name for name, role in roles.items() if role in _MEASURED and name in raw.frame]
    quantity = [schema.target] if schema.target in raw.frame and not schema.classes else []
    cells, sampled = raw.frame, 0
    if earlier:
        cells, sampled = pd.concat([earlier.cells, cells], ignore_index=True), len(earlier.cells)
    schema = with_spelling(schema, replace(raw, frame=cells), measured + quantity, options)
    again = schema.features(cells)
    features = again.iloc[sampled:].reset_index(drop=True)
    for name in measured:
        unread = unread_cells(raw.frame[name], features[name])
        kind = schema.kind_of_cells(name, roles[name])
        if earlier:
            _require_same_values(earlier.features[name], again[name][:sampled], earlier.cells[name])
        elif len(unread) > max(features[name].count(), 0 if name in schema.units else 2):
            raise InputError(
                f"Column {name!r} held {kind} in training, but here it holds cells like "
                f"{unread.iloc[0][:40]!r}; write them as in the training table."
            )
        if len(unread):
            message = f"In {name!r}, cells that are not {kind} count as gaps: {len(unread):,}."
            findings.append(Finding("unreadable", name, message))
    return NewRows(raw.frame, features, schema, tuple(findings))


class Novelties:
    """Counts, per column, levels that training never showed and blanks where it had none."""

    def __init__(self, summary: Mapping[str, Any]) -> None:
        """`summary` comes from `Novelties.summarize`."""
        self._levels: dict[str, list[str]] = summary["levels"]
        self._whole: list[str] = summary["never_missing"]
        self._counts: Counter[tuple[str, str]] = Counter()
        self._rows = 0

    @staticmethod
    def summarize(training: pd.DataFrame) -> dict[str, Any]:
        """All that is needed of the training features, as JSON values that hold no row."""
        categories = training.select_dtypes("category")
        return {
            "levels": {name: sorted(each.dropna().unique()) for name, each in categories.items()},
            "never_missing": [name for name, each in training.items() if not each.hasnans],
        }

    def count(self, new: pd.DataFrame) -> Self:
        self._rows += len(new)
        for name, levels in self._levels.items():
            self._counts["unseen-level", name] += (
                new[name].notna() & ~new[name].isin(levels)
            ).sum()
        for name in self._whole:
            self._counts["new-blank", name] += new[name].isna().sum()
        return self

    def findings(self) -> list[Finding]:
        return [
            Finding(kind, name, _NOVELTY[kind].format(name, f"{count:,} of {self._rows:,} rows"))
            for (kind, name), count in self._counts.items()
            if count
        ]


def _layout(schema: Schema) -> list[str]:
    """The training table's column names, in its order."""
    layout = [column.name for column in schema.columns]
    layout.insert(schema.target_position % (len(layout) + 1), schema.target)
    return layout


def _names_by_position(found: list[str], schema: Schema) -> list[str] | None:
    """Where either table has no header, columns can only be matched by their order."""
    layout = _layout(schema)
    if found == names.by_position(len(found)):
        if found == layout:
            return None
    elif not names.are_positions(layout) or set(found) & set(layout):
        return None
    for candidate in (layout, [name for name in layout if name != schema.target]):
        if len(candidate) == len(found):
            return candidate
    raise InputError(
        f"With no header to go by, the table needs the training table's {len(layout)} columns in "
        f"order, with or without the target, but it has {len(found)}; add a header that names them."
    )
