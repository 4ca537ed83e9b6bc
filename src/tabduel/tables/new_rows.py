"""Further rows, for `predict` or `--test`, read in the terms of the training table."""

from dataclasses import dataclass, replace

import pandas as pd

from tabduel.errors import InputError
from tabduel.tables import names
from tabduel.tables.options import ReadOptions, Source
from tabduel.tables.reading import read_table
from tabduel.tables.roles import unread_cells
from tabduel.tables.schema import Role, Schema
from tabduel.tables.spelling import with_spelling
from tabduel.tables.table import Finding

_MEASURED = {Role.NUMERIC: "numbers", Role.DATETIME: "dates"}


@dataclass(frozen=True)
class NewRows:
    cells: pd.DataFrame  # every column as it was read, under the training table's names
    features: pd.DataFrame
    schema: Schema  # with this file's spelling of numbers and dates
    findings: tuple[Finding, ...]


def read_new_rows(source: Source, schema: Schema, options: ReadOptions) -> NewRows:
    roles = schema.roles
    raw = read_table(source, options, expected=roles)
    findings = list(raw.findings)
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
    schema = with_spelling(schema, raw, measured + quantity, options)
    features = schema.features(raw.frame)
    for name in measured:
        unread, kind = unread_cells(raw.frame[name], features[name]), _MEASURED[roles[name]]
        if len(unread) > max(features[name].count(), 2):
            raise InputError(
                f"Column {name!r} held {kind} in training, but here it holds cells like "
                f"{unread.iloc[0][:40]!r}; write them as in the training table."
            )
        if len(unread):
            message = f"In {name!r}, cells that are not {kind} count as gaps: {len(unread):,}."
            findings.append(Finding("unreadable", name, message))
    return NewRows(raw.frame, features, schema, tuple(findings))


def novelties(training: pd.DataFrame, new: pd.DataFrame) -> list[Finding]:
    """Per column: levels that training never showed, and blanks where it had none."""
    findings = []
    for name, values in new.items():
        of_all = f"of {len(new):,} rows"
        if values.dtype == "category":
            unseen = values.notna() & ~values.isin(training[name].dropna().unique())
            if count := int(unseen.sum()):
                message = f"{name!r} has a level unseen in training in {count:,} {of_all}."
                findings.append(Finding("unseen-level", name, message))
        if (count := int(values.isna().sum())) and not training[name].hasnans:
            message = f"{name!r} is blank in {count:,} {of_all}, and never was in training."
            findings.append(Finding("new-blank", name, message))
    return findings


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
