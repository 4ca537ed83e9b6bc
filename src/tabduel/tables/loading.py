"""From what the user handed over to a typed table."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tabduel.errors import InputError
from tabduel.tables import names
from tabduel.tables.io.extra_rows import empty_rows
from tabduel.tables.io.reading import read_table
from tabduel.tables.new_rows import NewRows, Novelties, read_new_rows
from tabduel.tables.options import ReadOptions, Source, TableOptions
from tabduel.tables.parsing.cells import naming_column
from tabduel.tables.parsing.levels import joined_levels
from tabduel.tables.parsing.measurements import Conventions, find_conventions, measure_numbers
from tabduel.tables.parsing.missing_rules import Rules, meets, parse_rules
from tabduel.tables.parsing.numbers import ANY_NUMBERS, NumberFormat
from tabduel.tables.parsing.roles import Typed, assign_roles, kept_anyway
from tabduel.tables.parsing.target import read_known_target, read_target
from tabduel.tables.parsing.weights import checked_weights, without_zero_weights
from tabduel.tables.schema import Column, Role, Schema
from tabduel.tables.table import Finding, RawTable, Table


@dataclass(frozen=True)
class Loaded:
    table: Table
    cells: pd.DataFrame  # the same rows as they were read, dropped columns included
    conventions: Conventions
    labels: pd.Index  # of those rows: a frame's own index, or their positions in the file


def load_table(source: Source, target: str | None, options: TableOptions) -> Loaded:
    """Without a `target`, the schema's is empty and the table's is all zeros."""
    raw = read_table(source, options, expected=[] if target is None else [str(target)])
    frame, columns = raw.frame, list(raw.frame.columns)
    name = "" if target is None else _find_target(target, raw)
    given = _given_roles(options, columns, name)
    rules = parse_rules(options.missing, columns)
    measured = [each for each in columns if each not in given or given[each].role == Role.NUMERIC]
    weight = None if options.weight is None else names.find(options.weight, columns)
    measured += [] if weight is None else [weight]
    conventions = find_conventions(frame[measured], raw.separator, options)
    findings = list(raw.findings)
    if conventions.decimal == ",":
        findings.append(Finding("spelling", None, "Numbers were read with a decimal comma."))

    if len(empty := empty_rows(frame)):
        frame = frame.drop(index=empty)
    if frame.empty:
        raise InputError("Every row of the table is empty; pass one that holds data.")
    if weight is not None:
        frame, weights, left_out = without_zero_weights(frame, weight, conventions, "Rows")
        findings += left_out
    schema, values = Schema((), ""), np.zeros(len(frame))
    if name:
        cells = _target_cells(
            frame[name], rules, lambda each: measure_numbers(each, conventions).values
        )
        outcome = read_target(cells, options.problem, conventions, declared=name in given)
        schema = Schema((), name, outcome.classes, columns.index(name), outcome.format)
        frame, values, left_out = _labelled(frame, outcome.values, schema, "Rows")
        findings += [*left_out, *outcome.findings]
    sample_weight = None if weight is None else checked_weights(frame[weight], weights)
    labels = source.index[frame.index] if isinstance(source, pd.DataFrame) else frame.index
    frame = frame.reset_index(drop=True)

    typed = [_with_rules(each, rules) for each in assign_roles(frame, name, given, conventions)]
    findings += [finding for each in typed for finding in each.findings]
    schema, features = _assembled(schema, typed, frame.index)
    table = Table(features, values, schema, tuple(findings), sample_weight)
    return Loaded(table, frame, conventions, labels)


def type_features(frame: pd.DataFrame) -> tuple[Schema, pd.DataFrame]:
    """Type a frame with no target as `load_table` would, but keep every row and column."""
    cells = read_table(frame, ReadOptions(), expected=[]).frame
    conventions = find_conventions(cells, "", ReadOptions())
    typed = [
        kept_anyway(cells[each.column.name], conventions) if each.values is None else each
        for each in assign_roles(cells, "", {}, conventions)
    ]
    return _assembled(Schema((), ""), typed, cells.index)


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
    form, columns = new.schema.target_format, [column.name for column in schema.columns]
    columns.insert(schema.target_position, schema.target)
    numbers = form if isinstance(form, NumberFormat) else ANY_NUMBERS
    weight = None if options.weight is None else names.find(options.weight, columns)
    unweighted: list[Finding] = []
    if weight is not None:
        new, weights, unweighted = _weighted_test_rows(new, weight, options)
    with naming_column(schema.target):
        rules = parse_rules(options.missing, columns)
        cells = _target_cells(new.cells[schema.target], rules, numbers.parse)
    values = read_known_target(cells, form)
    features, values, left_out = _labelled(new.features, values, schema, "Test rows")
    if len(values) < 2:
        raise InputError(f"The test table has too few rows with a {schema.target!r}; add some.")
    novelties = Novelties(Novelties.summarize(table.features))
    about_test = [*new.findings, *novelties.count(features).findings()]
    findings = [replace(each, message=f"Test table: {each.message}") for each in about_test]
    joined = pd.concat([table.features, features], ignore_index=True)
    for name in table.features.select_dtypes("category"):
        joined[name] = joined_levels(table.features[name], features[name])
    sample_weight = table.sample_weight
    if sample_weight is not None:
        given = checked_weights(new.cells[weight][features.index], weights)
        sample_weight = np.concatenate([sample_weight, given])
    return Table(
        joined,
        np.concatenate([table.target, values]),
        schema,
        (*table.findings, *unweighted, *left_out, *findings),
        sample_weight,
    )


def _weighted_test_rows(
    new: NewRows, name: str, options: TableOptions
) -> tuple[NewRows, pd.Series, list[Finding]]:
    if name not in new.cells:
        raise InputError(f"The test table lacks the weights {name!r}; add them, if only as 1s.")
    numeric = [each for each, role in new.schema.roles.items() if role == Role.NUMERIC]
    conventions = find_conventions(new.cells[[name, *numeric]], new.separator, options)
    cells, weights, findings = without_zero_weights(new.cells, name, conventions, "Test rows")
    return replace(new, cells=cells, features=new.features.loc[cells.index]), weights, findings


def _target_cells(
    cells: pd.Series, rules: Rules, read_numbers: Callable[[pd.Series], pd.Series]
) -> pd.Series:
    """The target's cells, blank where `--missing` names their number."""
    conditions = rules.get(None, ()) + rules.get(str(cells.name), ())
    if not conditions:
        return cells
    named = meets(read_numbers(cells).to_numpy(), conditions)
    return (cells.convert_dtypes() if cells.dtype.kind in "iu" else cells).mask(named)


def _with_rules(typed: Typed, rules: Rules) -> Typed:
    """The column under `--missing`, which its format then applies to new rows too."""
    column, values = typed.column, typed.values
    if values is None:
        return typed
    if not isinstance(column.format, NumberFormat):
        if column.name in rules:
            raise InputError(
                f"{column.name!r} was not read as numbers, so --missing can't apply to it; "
                "take it out, or pass it to --numeric too."
            )
        return typed
    conditions = rules.get(None, ()) + rules.get(column.name, ())
    if not conditions:
        return typed
    named, findings = meets(values.to_numpy(), conditions), typed.findings
    if named.any():
        message = f"In {column.name!r}, numbers that count as missing, as asked: {named.sum():,}."
        findings += (Finding("missing", column.name, message),)
    form = replace(column.format, missing=conditions)
    return Typed(replace(column, format=form), values.mask(named), findings)


def _assembled(schema: Schema, typed: list[Typed], index: pd.Index) -> tuple[Schema, pd.DataFrame]:
    kept = {each.column.name: each.values for each in typed if each.values is not None}
    columns = tuple(each.column for each in typed)
    return replace(schema, columns=columns), pd.DataFrame(kept, index=index, copy=False)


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
            if name == target and role != Role.CATEGORICAL:
                raise InputError(
                    f"{name!r} is the target, so take it out of {option}; --problem sets its kind."
                )
            if name in given and role != Role.DROPPED:
                raise InputError(f"{name!r} can't be both --categorical and --numeric; choose one.")
            given[name] = Column(name, role, f"as {option} asks")
    order_by = None if options.in_file_order(columns) else options.order_by
    for option, key in (
        ("--group", options.group),
        ("--order-by", order_by),
        ("--weight", options.weight),
    ):
        if key is not None and names.find(key, columns) == target:
            raise InputError(f"{target!r} is the target; pass another column to {option}.")
    if options.group is not None:
        name = names.find(options.group, columns)
        given[name] = Column(name, Role.DROPPED, "it names the groups of the split")
    if options.weight is not None:
        name = names.find(options.weight, columns)
        given[name] = Column(name, Role.DROPPED, "it holds the rows' weights")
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
