"""CSV and its relatives. Every cell is read as text; roles decide later what it means."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from tabduel.errors import InputError
from tabduel.tables import limits
from tabduel.tables.io.arrow import to_frame
from tabduel.tables.io.header import HEAD_ROWS, Layout, find_layout
from tabduel.tables.options import ReadOptions
from tabduel.tables.table import Finding, RawTable

SEPARATORS = "\t;,|"  # where several fit equally well, the first wins
BLOCK_BYTES = 2**22  # also the longest row that Arrow takes
# In older versions a parse error can deadlock a thread of Arrow's pool (apache/arrow#48741).
_THREADS_ARE_SAFE = int(pa.__version__.split(".")[0]) >= 24
_NO_DATA = re.compile(r"\s*(```.*|#[^,;|\t]*|\x1a)?\s*")  # blank, a code fence or a comment
_QUOTED = rb'("[^"]*+(?:""[^"]*+)*+")'
_LIBSVM = re.compile(r"\S+(?: +\d+:[-+.\deE]+){2,}\s*")


@dataclass
class Continuation:
    """What the pieces of a file that have been read settle for the next."""

    separator: str = ""
    names: list[str] = field(default_factory=list)
    lines: int = 0


def read_delimited(
    data: bytes, options: ReadOptions, expected: Collection[str], after: Continuation | None = None
) -> RawTable:
    """`data` is UTF-8. If it is a piece of a file, `after` is read and brought up to date."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    known = replace(after) if after else Continuation()
    separator = known.separator or given_separator(options.separator) or _likeliest_separator(data)
    data = _without_alignment(data, separator)
    if known.names:
        layout, skip, offset = Layout(known.names, 0, ()), 0, 0
    else:
        layout, skip, offset = _head(data, separator, options, expected)
    if after:
        after.separator, after.names = separator, layout.names
        after.lines += data.count(b"\n") or data.count(b"\r")

    quoted = b'"' in data
    bad_rows: list[int] = []
    width = len(layout.names)

    def on_ragged(row: arrow_csv.InvalidRow) -> str:
        if _NO_DATA.fullmatch(row.text):
            return "skip"
        bad_rows.append(row.actual_columns)
        return "skip" if options.skip_bad_rows else "error"

    rows = pa.py_buffer(data)[offset:] or pa.py_buffer(b"\n")
    try:
        table = _parse(rows, width, separator, quoted, on_ragged)
    except pa.ArrowInvalid as error:
        _check_lines(data, separator, skip, known.lines, width)
        raise InputError(
            f"A row is longer than the limit of {BLOCK_BYTES // 2**20} MB; shorten its cells."
        ) from error
    # A quote that never closes swallows the rows after it without making any row ragged.
    if quoted and (bad_rows or any(map(_spans_lines, table.columns))):
        _check_lines(data, separator, skip, known.lines, None)

    findings = layout.findings
    if bad_rows:
        message = f"Rows with too many or too few cells were left out: {len(bad_rows):,}."
        findings += (Finding("bad-rows", None, message),)
    frame = to_frame(table).set_axis(layout.names, axis="columns")
    return RawTable(frame, findings, separator)


def _parse(
    rows: pa.Buffer, width: int, separator: str, quoted: bool, on_ragged: Callable
) -> pa.Table:
    keys = [str(position) for position in range(width)]

    def attempt(handler: Callable | None) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(rows),
            arrow_csv.ReadOptions(
                column_names=keys, block_size=BLOCK_BYTES, use_threads=not handler
            ),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=quoted, invalid_row_handler=handler
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )

    # A large file with no ragged row can use every core.
    if _THREADS_ARE_SAFE and rows.size > 2 * BLOCK_BYTES:
        with suppress(pa.ArrowInvalid):
            return attempt(None)
    return attempt(on_ragged)


def _head(
    data: bytes, separator: str, options: ReadOptions, expected: Collection[str]
) -> tuple[Layout, int, int]:
    """The layout, and the lines and bytes that come before the data."""
    lines = list(islice(_lines(data), 20 * HEAD_ROWS))
    reader = csv.reader(lines, delimiter=separator)
    rows, starts = [], [0]
    for row in islice(reader, HEAD_ROWS + (options.header_row or 0)):
        rows.append(row)
        starts.append(reader.line_num)
    layout = find_layout(rows, options.header_row, expected)
    cells_per_character = sum(map(len, rows)) / len("".join(lines[: starts[-1]]))
    limits.check_cell_count(int(cells_per_character * len(data)))
    skip = starts[layout.first_row]
    return layout, skip, len("".join(lines[:skip]).encode())


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def given_separator(given: str | None) -> str | None:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(given or "", given)
    if separator is not None and not re.fullmatch(r"[\t !#-~]", separator):
        raise InputError(f"--separator can't be {given!r}; pass one character, 'tab' or 'space'.")
    return separator


def _likeliest_separator(data: bytes) -> str:
    """The one that cuts the most of the first rows into the same number of cells."""
    lines = [line for line in islice(_lines(data), HEAD_ROWS) if not _NO_DATA.fullmatch(line)]
    if lines and all(map(_LIBSVM.fullmatch, lines)):
        raise InputError(
            "The file is in LIBSVM's index:value format; convert it to columns, as scikit-learn's "
            "load_svmlight_file does, or pass --separator if it is a table."
        )

    def agreement(separator: str, least_width: int = 2) -> float:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = Counter(map(len, rows))
        counts = [count for width, count in widths.items() if width >= least_width]
        return max(counts, default=0) / max(widths.total(), 1)

    best = max(SEPARATORS, key=agreement)
    if agreement(best) < 0.5 and agreement(" ", least_width=3) > 0.9:
        return " "
    return best if agreement(best) > 0.2 else ","


def _without_alignment(data: bytes, separator: str) -> bytes:
    """Arrow takes each space for a separator, and a quote after a space for part of the cell."""
    # A quoted cell is matched whole and put back, which keeps the spaces inside it.
    if separator == " ":
        padding = rb"^ +| +(?=\r?$)| +(?= )"
        return re.sub(rb"(?m)(?<![^ \r\n])%s|%s" % (_QUOTED, padding), rb"\1", data)
    between = re.escape(separator.encode())
    if b'"' in data and b' "' in data and re.search(b'%s +"' % between, data):
        return re.sub(rb"(?<![^%s\r\n]) *%s" % (between, _QUOTED), rb"\1", data)
    return data


def _spans_lines(column: pa.ChunkedArray) -> bool:
    return any(pc.any(pc.match_substring(column, end)).as_py() for end in "\n\r")


def _check_lines(data: bytes, separator: str, skip: int, earlier: int, width: int | None) -> None:
    """Name the first line with a stray quote or, given a `width`, another number of cells.

    `skip` lines of `data` are not rows, and `earlier` lines came in earlier pieces.
    """
    reader = csv.reader(islice(_lines(data), skip, None), delimiter=separator, strict=True)
    line = earlier + skip + 1
    try:
        for row in reader:
            if width and len(row) != width and not _NO_DATA.fullmatch(separator.join(row)):
                raise InputError(
                    f"Line {line:,} has {len(row)} cell{'s' * (len(row) > 1)} where the table has "
                    f"{width} columns; "
                    "mend it, pass --skip-bad-rows to leave such lines out, or correct the "
                    "layout with --separator or --header-row."
                )
            line = earlier + skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {line:,} opens a quote that does not close at the end of a cell; "
            "close it or remove it."
        ) from error
