"""Where a table starts in a file: under titles, with a row of units, or with no header at all."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

from tabduel.errors import InputError
from tabduel.tables import limits, names
from tabduel.tables.parsing.cells import MISSING_MEASUREMENTS
from tabduel.tables.parsing.dates import looks_like_date
from tabduel.tables.parsing.numbers import looks_like_number
from tabduel.tables.table import Finding

HEAD_ROWS = 200  # the header is looked for in these, and judged against them

MAX_TITLE_ROWS = 30
_YEAR = re.compile(r"(19|20)\d\d")

Row = Sequence[str]
Spans = Mapping[tuple[int, int], int]  # from a merged cell's row and column to its last column


@dataclass(frozen=True)
class Layout:
    names: list[str]
    first_row: int  # where the data starts, counted from 0
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class _StackedHeader:
    names: list[str]
    top: int  # its first row
    end: int  # the row after its last


def find_layout(
    rows: Sequence[Row],
    header_row: int | None,
    expected: Collection[str],
    spans: Spans | None = None,
) -> Layout:
    """`rows` are the file's first; `expected` are names that its header probably holds."""
    rows = [[cell.strip() for cell in row] for row in rows]
    if not any(map(any, rows)):
        raise InputError("The file is empty; pass one with a header and rows of data.")
    limits.check_columns(max(map(len, rows)))
    body = _Body(rows)
    stacked = None
    if header_row is None:
        stacked = _stacked_header(rows, body, expected, spans or {})
        header = stacked.top if stacked else _row_with_names(rows, body, expected)
        header = _likeliest_header(rows, body) if header is None else header
    elif header_row > len(rows) or (header_row and not any(rows[header_row - 1])):
        raise InputError(f"Row {header_row} can't be the header; check --header-row.")
    else:
        header = header_row - 1 if header_row else None

    notes = []
    if header is None:
        start = next(at for at, row in enumerate(rows) if body.could_be_data(row))
        columns, above = names.by_position(body.width), rows[:start]
        notes.append(f"The file has no header, so its columns are column_1 to {columns[-1]}.")
    else:
        start, columns, above = header + 1, list(rows[header]), rows[:header]
        if stacked:  # pandas leaves an empty row under such a header
            start, columns = stacked.end + (not any(rows[stacked.end])), stacked.names
            notes.append(f"The header's {stacked.end - header} rows were joined into names.")
        elif len(columns) < body.width and body.ends_blank:  # only data rows end in a separator
            columns.append("")
        elif len(columns) < body.width and max(body.counts[0].values()) == 1:  # R's row names
            columns.insert(0, "")
        if start + 1 < len(rows) and body.holds_units(rows[start]):
            start += 1
            notes.append("The row under the header holds units or notes and was skipped.")
    if titles := sum(map(any, above)):
        notes.append(f"Rows above the table were skipped: {titles}.")
    return Layout(columns, start, tuple(Finding("layout", None, note) for note in notes))


def _is_measure(cell: str) -> bool:
    return looks_like_number(cell) or looks_like_date(cell)


def _is_missing(cell: str) -> bool:
    return cell.lower() in MISSING_MEASUREMENTS


class _Body:
    """What the columns hold, to tell rows of data from the rows around them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        filled = [row for row in rows if any(row)]
        lower = filled[min(len(filled) // 2, 30) :]
        lower = [row for row in lower if row != filled[0]] or lower  # a header may recur
        self.width = Counter(map(len, lower)).most_common(1)[0][0]
        lower = [row for row in lower if len(row) == self.width]
        self.rows = len(filled)
        self.ends_blank = not any(row[-1] for row in lower)
        wide = (row for row in filled if len(row) >= self.width)
        self.in_use = list(map(any, zip(*wide, strict=False)))  # per column
        self.used = sum(self.in_use)
        self.counts = [
            Counter(column)
            for column in zip(*(row for row in filled if len(row) == self.width), strict=True)
        ]
        self.measured = []  # per column: does it hold numbers or dates?
        for column in zip(*lower[-40:], strict=True):
            kinds = [_is_measure(cell) for cell in column if not _is_missing(cell)]
            self.measured.append(sum(kinds) > 0.7 * len(kinds))

    def is_wide(self, row: Row) -> bool:
        filled = 1 + sum(map(bool, row[1:]))  # an index column has no name
        return any(row) and len(row) >= self.width - 1 and filled > self.used / 2

    def could_be_data(self, row: Row) -> bool:
        return len(row) == self.width and (self.is_wide(row) or not self.words_in_measures(row))

    def measures(self, row: Row) -> list[str]:
        pairs = zip(row, self.measured, strict=False)
        return [cell for cell, measured in pairs if measured and not _is_missing(cell)]

    def words_in_measures(self, row: Row) -> int:
        return sum(not _is_measure(cell) for cell in self.measures(row))

    def recurring(self, row: Row) -> list[bool]:
        """For each filled cell in a column of words: does another row have it too?"""
        cells = zip(row, self.measured, self.counts, strict=False)
        return [counts[cell] > 1 for cell, measured, counts in cells if cell and not measured]

    def is_header(self, row: Row) -> bool:
        measures, recurring = self.measures(row), self.recurring(row)
        if self.words_in_measures(row):
            return self.words_in_measures(row) >= sum(recurring)
        if not measures:
            return sum(recurring) <= len(recurring) / 2
        # Names that are numbers count up evenly: 0, 1, 2 or 2019, 2020, 2021.
        if any(recurring) or not all(cell.isdecimal() for cell in measures):
            return False
        steps = {int(after) - int(before) for before, after in pairwise(measures)}
        evenly = len(steps) == 1 and min(steps) > 0
        # In a few columns, small numbers may do so by chance, but then they are typical values.
        novel = any(counts[cell] == 1 for cell, counts in zip(row, self.counts, strict=False))
        return evenly and (len(measures) > 5 or (novel and len(measures) > 2 and self.rows > 9))

    def is_only_words(self, row: Row) -> bool:
        words = self.words_in_measures(row)
        return sum(self.recurring(row)) < words == len(self.measures(row))

    def names_all(self, row: Row, but_first: bool = False) -> bool:
        """Whether each column in use has a name of its own. An index column may have none."""
        cells = list(compress(row, self.in_use))
        return all(cells[but_first:]) and len(set(cells)) == len(cells)

    def could_name_groups(self, row: Row) -> bool:
        """A title fills only the first column, and data holds other numbers than years."""
        cells = list(compress(row, self.in_use))
        numbers = [cell for cell in cells if _is_measure(cell) and not _YEAR.fullmatch(cell)]
        return len(row) == self.width and any(cells[1:]) and not numbers

    def could_be_subheader(self, row: Row) -> bool:
        """It has words over numbers, years over other numbers, or new words over repeated ones."""
        measures = self.measures(row)
        if self.words_in_measures(row):
            return self.is_only_words(row)
        filled = [(cell, counts) for cell, counts in zip(row, self.counts, strict=True) if cell]
        if measures:
            years = [sum(map(bool, map(_YEAR.fullmatch, counts))) for _, counts in filled]
            return all(map(_YEAR.fullmatch, measures)) and years.count(1) == len(measures) > 1
        novel = [counts[cell] == 1 for cell, counts in filled if len(counts) < self.rows / 2]
        return not any(self.measured) and len(novel) > 1 and all(novel)

    def holds_units(self, row: Row) -> bool:
        if all(map(_is_missing, row)):
            return "-" in row
        others = self.recurring(row)
        return self.is_only_words(row) and (
            not others or (len(self.measures(row)) > 1 and not any(others))
        )


def _stacked_header(
    rows: Sequence[Row], body: _Body, expected: Collection[str], spans: Spans
) -> _StackedHeader | None:
    """A header of two or three rows, none of which names every column: `Body` over `height`."""
    for top, first in enumerate(rows[:MAX_TITLE_ROWS]):
        if body.names_all(first, but_first=True) and body.is_wide(first):
            break
        for end in range(top + 2, min(top + 4, len(rows))) if body.could_name_groups(first) else ():
            if len(rows[end - 1]) != body.width:
                break
            # A name written in both rows stands for a cell merged downwards.
            pairs = zip(rows[end - 2], rows[end - 1], strict=True)
            last = ["" if cell == above else cell for above, cell in pairs]
            columns = _join_rows(rows, top, end, spans)
            # The target keeps the name that the user knows it by.
            alone = {c for c in last if c in expected and last.count(c) == 1} - set(columns)
            if body.names_all(last, but_first=bool(alone)):
                break
            is_known = not set(columns).difference(first, last).isdisjoint(expected)
            if not (is_known or body.could_be_subheader(last)):
                break
            if body.names_all(columns, but_first=True):
                columns = [c if c in alone else name for c, name in zip(last, columns, strict=True)]
                return _StackedHeader(columns, top, end)
    return None


def _join_rows(rows: Sequence[Row], top: int, end: int, spans: Spans) -> list[str]:
    """A group's name reaches over its merged cells, or else up to the next name."""
    columns = list(rows[end - 1])
    for at in reversed(range(top, end - 1)):
        is_merged = any(row == at for row, _ in spans)
        group, reach = "", 0
        for position, (cell, below) in enumerate(zip(rows[at], columns, strict=True)):
            if cell:
                group = cell
                reach = spans.get((at, position), position) if is_merged else len(columns)
                reach = reach if below else position
            elif position > reach or not below or any(row[position] for row in rows[top:at]):
                group = ""
            columns[position] = below if group == below else f"{group} {below}".strip()
    return columns


def _row_with_names(rows: Sequence[Row], body: _Body, expected: Collection[str]) -> int | None:
    wanted = {names.fold(name) for name in expected if not _is_measure(name)} - {"first", "last"}
    for at, row in enumerate(rows[:MAX_TITLE_ROWS] if wanted else ()):
        found = wanted.intersection(map(names.fold, row))
        if len(found) > len(wanted) / 2 and body.is_wide(row) and (len(row) == 1 or any(row[1:])):
            return at
    return None


def _likeliest_header(rows: Sequence[Row], body: _Body) -> int | None:
    wide = [at for at, row in enumerate(rows) if body.is_wide(row)]
    if not wide:
        return next(at for at, row in enumerate(rows) if any(row))
    if not body.is_header(rows[wide[0]]):
        return None
    candidates = wide[:1]
    for at in wide[1:]:
        if not body.is_only_words(rows[at]):
            break
        set_apart = not any(rows[at - 1]) and len(set(rows[at])) >= len(set(rows[candidates[-1]]))
        candidates = [at] if set_apart else [*candidates, at]  # an empty row ends the titles
    # Titles, group names and units are fewer or shorter than the names of the columns.
    return max(candidates, key=lambda at: (len(set(rows[at]) - {""}), len("".join(rows[at]))))
