"""From what the user handed over to a typed table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.tables import names
from tabduel.tables.io.reading import empty_rows, read_table
from tabduel.tables.new_rows import Novelties, read_new_rows
from tabduel.tables.options import Source, TableOptions
from tabduel.tables.parsing.roles import assign_roles
from tabduel.tables.parsing.spelling import with_spelling
from tabduel.tables.parsing.target import MAX_NUMBERED_CLASSES, read_known_target, read_target
from tabduel.tables.parsing.units import is_all_in, usual_unit
from tabduel.tables.schema import Column, Role, Schema
from tabduel.tables.table import Finding, RawTable, Table


@dataclass(frozen=True)
class Loaded:
    table: Table
    cells: pd.DataFrame  # the same rows as they were read, dropped columns included


def load_table(source: Source, target: str | None, options: TableOptions) -> Loaded:
    """Without a `target`, the schema's is empty and the table's is all zeros."""
    raw = read_table(source, options, expected=[] if target is None else [str(target)])
    columns = list(raw.frame.columns)
    name = "" if target is None else _find_target(target, raw)
    given = _given_roles(options, columns, name)
    measured = [each for each in columns if each not in given or given[each].role == Role.NUMERIC]
    quantities = {*given, name} if options.problem == "regression" else set(given)
    units = _units(raw.frame[measured], name, quantities)
    schema = with_spelling(Schema((), name, units=units), raw, measured, options)
    findings = list(raw.findings)
    if schema.decimal == ",":
        findings.append(Finding("spelling", None, "Numbers were read with a decimal comma."))

    frame = raw.frame
    if len(empty := empty_rows(frame)):
        frame = frame.drop(index=empty)
    if frame.empty:
        raise InputError("Every row of the table is empty; pass one that holds data.")
    values = np.zeros(len(frame))
    if name:
        outcome = read_target(frame[name], options.problem, schema)
        schema = replace(schema, classes=outcome.classes, target_position=columns.index(name))
        frame, values, left_out = _labelled(frame, outcome.values, schema, "Rows")
        findings += [*left_out, *outcome.findings]
    frame = frame.reset_index(drop=True)

    typed = assign_roles(frame, given, schema)
    schema = _with_units_in_use(replace(schema, columns=tuple(each.column for each in typed)))
    kept = {each.column.name: each.values for each in typed if each.values is not None}
    findings += [each.finding for each in typed if each.finding]
    features = pd.DataFrame(kept, index=frame.index, copy=False)
    return Loaded(Table(features, values, schema, tuple(findings)), frame)


def type_features(frame: pd.DataFrame) -> tuple[Schema, pd.DataFrame]:
    """Type a frame with no target as `load_table` would, but keep every row and column."""
    options = TableOptions()
    raw = read_table(frame, options)
    schema = with_spelling(
        Schema((), "", units=_units(raw.frame, "", set())), raw, raw.frame.columns, options
    )
    columns = []
    for typed in assign_roles(raw.frame, {}, schema):
        name = typed.column.name
        kept = Role.NUMERIC if raw.frame[name].dtype.kind in "iuf" else Role.CATEGORICAL
        columns.append(Column(name, kept) if typed.values is None else typed.column)
    schema = _with_units_in_use(replace(schema, columns=tuple(columns)))
    return schema, schema.features(raw.frame)


def with_test_rows(table: Table, source: Source, options: TableOptions) -> Table:
    """The table with the user's test rows after its own."""
    schema = table.schema
    # The test file has sheets and titles of its own, and the known names find its header.
    options = replace(options, sheet=None, header_row=0 if options.header_row == 0 else None)
    try:
        new = read_new_rows(source, schema, options)
    except InputError as error:
        raise InputError(f"In the test table: {error.message}") from error
    if schema.target not in new.cells:
        raise InputError(f"The test table lacks the target {schema.target!r}; add it.")
    values = read_known_target(new.cells[schema.target], new.schema)
    features, values, left_out = _labelled(new.features, values, schema, "Test rows")
    if len(values) < 2:
        raise InputError(f"The test table has too few rows with a {schema.target!r}; add some.")
    novelties = Novelties(Novelties.summarize(table.features))
    about_test = [*new.findings, *novelties.count(features).findings()]
    findings = [replace(each, message=f"Test table: {each.message}") for each in about_test]
    joined = pd.concat([table.features, features], ignore_index=True)
    levels = {name: "category" for name, role in schema.roles.items() if role == Role.CATEGORICAL}
    return Table(
        joined.astype(levels),
        np.concatenate([table.target, values]),
        schema,
        (*table.findings, *left_out, *findings),
    )


def _units(frame: pd.DataFrame, target: str, quantities: set[str]) -> dict[str, str]:
    """The user has named `quantities` as such. Otherwise a target of few values holds labels."""

    def holds(name: str, unit: str) -> bool:
        labels = name == target and frame[name].nunique() <= MAX_NUMBERED_CLASSES
        return name in quantities or (not labels and is_all_in(frame[name], unit))

    usual = {str(name): usual_unit(cells) for name, cells in frame.items()}
    return {name: unit for name, unit in usual.items() if unit and holds(name, unit)}


def _with_units_in_use(schema: Schema) -> Schema:
    roles = schema.roles | ({} if schema.classes else {schema.target: Role.NUMERIC})
    units = {name: unit for name, unit in schema.units.items() if roles.get(name) == Role.NUMERIC}
    return replace(schema, units=units)


def _find_target(target: str, raw: RawTable) -> str:
    try:
        return names.find(target, list(raw.frame.columns))
    except InputError as error:  # the way the file was read may be the cause
        if names.are_positions(raw.frame.columns):
            raise
        raise InputError(" ".join([error.message, *(f.message for f in raw.findings)])) from error


def _given_roles(options: TableOptions, columns: list[str], target: str) -> dict[str, Column]:
    given: dict[str, Column] = {}
    for option, wanted, role in (
        ("--categorical", options.categorical, Role.CATEGORICAL),
        ("--numeric", options.numeric, Role.NUMERIC),
        ("--drop", options.drop, Role.DROPPED),
    ):
        for name in names.find_all(wanted, columns):
            if name == target:
                raise InputError(
                    f"{name!r} is the target, so take it out of {option}; --problem sets its kind."
                )
            if name in given and role != Role.DROPPED:
                raise InputError(f"{name!r} can't be both --categorical and --numeric; choose one.")
            given[name] = Column(name, role, f"as {option} asks")
    for option, key in (("--group", options.group), ("--order-by", options.order_by)):
        if key is not None and names.find(key, columns) == target:
            raise InputError(f"{target!r} is the target; pass another column to {option}.")
    if options.group is not None:
        name = names.find(options.group, columns)
        given[name] = Column(name, Role.DROPPED, "it names the groups of the split")
    return given


def _labelled(
    frame: pd.DataFrame, values: np.ndarray, schema: Schema, rows: str
) -> tuple[pd.DataFrame, np.ndarray, list[Finding]]:
    """The rows that have a target, their targets, and a count of the others."""
    known = ~np.isnan(values)
    values = values[known].astype(np.int64 if schema.classes else np.float64)
    if known.all():
        return frame, values, []
    message = f"{rows} with no {schema.target!r} were left out: {np.count_nonzero(~known):,}."
    return frame[known], values, [Finding("missing-target", schema.target, message)]
