"""Further rows, for `predict` or `--test`. The saved schema alone says what each cell means."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_scalar

from tabduel.errors import InputError
from tabduel.tables import names
from tabduel.tables.io.pieces import read_pieces
from tabduel.tables.io.reading import read_table
from tabduel.tables.options import ReadOptions, Source
from tabduel.tables.parsing.cells import is_filled, naming_column, spell, unread_cells
from tabduel.tables.parsing.date_inference import usual_zone
from tabduel.tables.parsing.dates import DateFormat
from tabduel.tables.parsing.numbers import NumberFormat
from tabduel.tables.parsing.roles import unreadable_finding
from tabduel.tables.schema import Column, Role, Schema
from tabduel.tables.table import Finding, RawTable

FEW_ROWS = 200  # up to here, going cell by cell is quicker than pandas
_NOVELTY = {
    "unseen-level": "{!r} has a level unseen in training in {}.",
    "new-blank": "{!r} is blank in {}, and never was in training.",
}


@dataclass(frozen=True)
class NewRows:
    cells: pd.DataFrame  # every column as it was read, under the training table's names
    features: pd.DataFrame
    schema: Schema  # as `Schema.for_file` adapts it to this file
    findings: tuple[Finding, ...]
    separator: str


def read_new_rows(source: Source, schema: Schema, options: ReadOptions) -> NewRows:
    return _typed(read_table(source, options, expected=schema.roles), source, schema, options)


def read_new_pieces(source: Source, schema: Schema, options: ReadOptions) -> Iterator[NewRows]:
    """The same for a file of any length. A later piece's findings say where it starts."""
    rows = 0
    for raw in read_pieces(source, options, expected=schema.roles):
        new = _typed(raw, source, schema, options, first=not rows)
        if rows:
            later = (replace(f, message=f"After row {rows:,}: {f.message}") for f in new.findings)
            new = replace(new, findings=tuple(later))
        yield new
        rows += len(new.cells)


def typed_columns(rows: Any, schema: Schema) -> dict[str, Any]:
    """The features of `read_new_rows` as arrays, quickly even for one row.

    `rows` is a frame, a dict, a list of dicts or a Series. Numbers are float64 and dates
    datetime64[us]. Text is an object array with None for missing values, and so are the levels
    of a few rows; those of many are a Categorical.
    """
    used, cells = schema.for_frames.used, _few_rows_by_name(rows)
    if all(column.name in cells and _are_plain(cells[column.name]) for column in used):
        return {column.name: _parse_cells(column, cells[column.name]) for column in used}
    features = read_new_rows(rows, schema, ReadOptions()).features
    return {column.name: _as_array(features[column.name], column.role) for column in used}


def _few_rows_by_name(rows: Any) -> dict[str, Sequence[Any]]:
    """Each column's cells as Python objects, or nothing if `read_new_rows` had better do it."""
    labels: Any = ()
    columns: Any = ()
    if isinstance(rows, pd.DataFrame):
        if 0 < len(rows) <= FEW_ROWS:
            labels, columns = rows.columns.tolist(), rows.to_numpy(object).T.tolist()
    elif isinstance(rows, pd.Series):
        labels, columns = rows.index.tolist(), zip(rows.tolist())
    elif isinstance(rows, Mapping):
        labels, columns = rows.keys(), zip(rows.values())
    elif isinstance(rows, list) and len(rows) <= FEW_ROWS and _are_dicts(rows):
        labels = {label: None for row in rows for label in row}
        columns = ([row.get(label) for row in rows] for label in labels)
    cells = dict(zip(map(str, labels), columns, strict=True))
    return cells if len(cells) == len(labels) else {}


def _are_dicts(rows: list[Any]) -> bool:
    return all(isinstance(row, Mapping) for row in rows)


def _are_plain(cells: Sequence[Any]) -> bool:
    return all(map(is_scalar, cells))


def _parse_cells(column: Column, cells: Sequence[Any]) -> np.ndarray:
    with naming_column(column.name):
        values = column.format.parse_cells(cells)
    if isinstance(column.format, NumberFormat | DateFormat):
        plain = _without_rules(column.format)
        read = plain.parse_cells(cells) if plain else values
        lost = [cell for cell, missing in zip(cells, np.isnan(read), strict=True) if missing]
        if unread := [spell(cell).strip() for cell in lost if is_filled(cell)]:
            _check_readable(column.name, column.format, unread, len(cells) - len(lost))
    return values


def _without_rules(form: NumberFormat | DateFormat) -> NumberFormat | None:
    """If `--missing` applies, the format that tells the numbers it names from unreadable cells."""
    return replace(form, missing=()) if isinstance(form, NumberFormat) and form.missing else None


def _as_array(values: pd.Series, role: Role) -> Any:
    if role == Role.TEXT:
        return values.to_numpy(object, na_value=None)
    return values.array if role == Role.CATEGORICAL else values.to_numpy()


def _typed(
    raw: RawTable, source: Source, schema: Schema, options: ReadOptions, *, first: bool = True
) -> NewRows:
    """Only the `first` piece of a file is refused for being mostly unreadable."""
    findings, found = list(raw.findings), list(raw.frame.columns)
    if renamed := _names_by_position(found, schema):
        message = "Columns were matched to the training table's by position, for want of names."
        findings.append(Finding("layout", None, message))
    else:
        renamed = _names_by_likeness(found, schema)
    cells = raw.frame.set_axis(renamed, axis="columns")
    schema = schema.for_file(raw.separator, options)
    features = schema.features(_with_floats(raw.frame, source).set_axis(renamed, axis="columns"))
    for column in schema.used:
        name, form = column.name, column.format
        if not isinstance(form, NumberFormat | DateFormat):
            continue
        read = plain.parse(cells[name]) if (plain := _without_rules(form)) else features[name]
        if unread := unread_cells(cells[name], read).tolist():
            if first:
                _check_readable(name, form, unread, read.count())
            findings.append(unreadable_finding(name, form.description, len(unread)))
        if isinstance(form, DateFormat) and features[name].count():
            findings += _zone_findings(cells[name], form)
    return NewRows(cells, features, schema, tuple(findings), raw.separator)


def _with_floats(cells: pd.DataFrame, source: Any) -> pd.DataFrame:
    """Reading makes text of floats that share a column with text, but their 1.234 is never 1234."""
    passed = pd.DataFrame(source, dtype=object) if isinstance(source, list) else source
    if not isinstance(passed, pd.DataFrame):
        return cells
    cells = cells.copy(deep=False)
    for label, column in passed.items():
        mixed = column.dtype == object and infer_dtype(column).startswith("mixed")
        if mixed and (name := names.from_label(label)) in cells:
            floats = [isinstance(cell, float | np.floating) for cell in column]
            cells[name] = pd.Series(np.where(floats, column, cells[name]), dtype=object)
    return cells


def _check_readable(
    name: str, form: NumberFormat | DateFormat, unread: list[str], read: int
) -> None:
    slips = 0 if isinstance(form, NumberFormat) and form.unit else 2
    if len(unread) > max(read, slips):
        raise InputError(
            f"Column {name!r} held {form.description} in training, but here it holds cells like "
            f"{unread[0][:40]!r}; write them as in the training table."
        )


def _zone_findings(cells: pd.Series, form: DateFormat) -> list[Finding]:
    name, zoned = str(cells.name), bool(usual_zone(cells))
    if form.zone and form.zone_stated and not zoned:
        message = f"{name!r} has no time zone, so the training table's applies: {form.zone}."
    elif zoned and not form.zone:
        message = f"{name!r} had no time zone in training, so its clock times count as written."
    else:
        return []
    return [Finding("zone", name, message)]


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


def _names_by_likeness(found: list[str], schema: Schema) -> list[str]:
    """A column may differ from the training table's in case, spaces or underscores."""
    layout, present = _layout(schema), set(found)
    spare = sorted(present.difference(layout))
    known = {names.match(name, spare): name for name in layout if name not in present}
    return [known.get(name, name) for name in found]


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
