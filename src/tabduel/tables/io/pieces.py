"""A large Parquet or delimited file, a piece at a time. Any other table is one piece."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tabduel.tables import limits
from tabduel.tables.io.arrow import PARQUET, to_frame, with_named_index
from tabduel.tables.io.compression import open_file
from tabduel.tables.io.decoding import as_utf8
from tabduel.tables.io.delimited import SEPARATORS, Continuation, given_separator, read_delimited
from tabduel.tables.io.extra_rows import drop_extra_rows
from tabduel.tables.io.formats import NOT_DELIMITED
from tabduel.tables.io.reading import checked_table, read_table, reading_errors
from tabduel.tables.options import ReadOptions, Source
from tabduel.tables.table import RawTable

PIECE_BYTES = 2**27  # of text
PIECE_CELLS = 2**24  # of Parquet


def read_pieces(
    source: Source, options: ReadOptions, expected: Collection[str]
) -> Iterator[RawTable]:
    path = Path(source).expanduser() if isinstance(source, str | Path) else None
    if path and path.is_file():
        with limits.refusing_memory_errors(), reading_errors(path):
            if path.suffix.lower() in PARQUET:
                pieces = _parquet(path, expected)
            else:
                pieces = _delimited(path, options, expected)
            if first := next(pieces, None):
                yield first
                yield from pieces
                return
    yield read_table(source, options, expected)


def _parquet(path: Path, expected: Collection[str]) -> Iterator[RawTable]:
    """Nothing if the file is small."""
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path, pre_buffer=False)
    rows, columns = file.metadata.num_rows, file.metadata.num_columns
    limits.check_columns(columns)
    if rows * columns <= PIECE_CELLS:
        return

    (index, *_), start = (file.schema_arrow.pandas_metadata or {}).get("index_columns") or [""], 0
    for batch in file.iter_batches(PIECE_CELLS // columns):
        frame = to_frame(batch)
        if isinstance(index, dict):  # pandas stores a range as its ends alone
            whole = pd.RangeIndex(index["start"], index["stop"], index["step"], name=index["name"])
            frame.index = whole[start : start + len(frame)] if len(whole) == rows else frame.index
        start += len(frame)
        yield checked_table(RawTable(with_named_index(frame)), expected)


def _delimited(path: Path, options: ReadOptions, expected: Collection[str]) -> Iterator[RawTable]:
    """Nothing if the file is small, of another format, or in an encoding of wide characters."""
    with open_file(path) as (stream, suffix):
        data = stream.read(PIECE_BYTES) if suffix not in NOT_DELIMITED else b""
        if len(data) < PIECE_BYTES or b"\x00" in data[:1000]:
            return
        after, possible = Continuation(), given_separator(options.separator) or SEPARATORS
        while data:
            more = stream.read(PIECE_BYTES)
            limits.check_bytes(len(data))
            if end := _end_of_rows(data, after.separator or possible) if more else len(data):
                text, findings = as_utf8(data[:end], options.encoding)
                raw = read_delimited(text, options, expected, after)
                if len(raw.frame):
                    raw = replace(raw, findings=(*findings, *raw.findings))
                    yield drop_extra_rows(checked_table(raw, expected), at_end=not more)
            data = data[end:] + more


def _end_of_rows(data: bytes, separators: str) -> int:
    """Just past the last line end outside quoted cells. Only a cell's start opens a quote."""
    ending, before = b"\n" if b"\n" in data else b"\r", re.escape(separators.encode()) + b"\r\n"
    quoted = rb'"(?:(?<![^%s]")|(?<=[%s] "))[^"]*(?:""[^"]*)*(?:"|\Z)' % (before, before)
    end = last = data.rfind(ending) + 1
    for cell in reversed(deque(re.finditer(quoted, data), 2 * limits.MAX_COLUMNS)):
        if cell.start() < end <= cell.end():
            end = data.rfind(ending, 0, cell.start()) + 1
    return end or last
