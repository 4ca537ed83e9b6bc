"""Which reader a file's suffix calls for. Libraries parse, and are imported when needed."""

import io
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa

from tabduel.errors import InputError
from tabduel.tables import limits
from tabduel.tables.io.arrow import PARQUET, read_feather, read_parquet, to_frame
from tabduel.tables.io.compression import is_compressed, open_file
from tabduel.tables.io.decoding import as_utf8
from tabduel.tables.io.delimited import read_delimited
from tabduel.tables.io.records import read_json, read_json_lines
from tabduel.tables.io.workbooks import read_workbook
from tabduel.tables.options import ReadOptions
from tabduel.tables.table import RawTable

FEATHER = {".feather", ".ftr", ".arrow", ".ipc"}
JSON_LINES = {".jsonl", ".ndjson"}
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
SAS = {".sas7bdat", ".xpt"}
NOT_DELIMITED = {*PARQUET, *FEATHER, *JSON_LINES, *WORKBOOKS, *SAS, ".json", ".arff", ".dta"}

_ARFF_ATTRIBUTE = re.compile(
    r"""(?im)^[ \t]*(@attribute\s+(?:'.*?'|".*?"|\S+))\s+(numeric|real|integer|date|string)\b.*"""
)
_XPORT_ZERO = 16.0**-65  # what pandas reads for a zero


def read_file(path: Path, options: ReadOptions, expected: Collection[str]) -> RawTable:
    limits.check_bytes(path.stat().st_size)
    with open_file(path) as (stream, suffix):
        data = _read_within_limit(stream) if is_compressed(path) else stream.read()
    if not data:
        raise InputError("The file is empty; pass one that holds a table.")
    if suffix in PARQUET:
        return RawTable(read_parquet(data))
    if suffix in FEATHER:
        return RawTable(read_feather(data))
    if suffix in WORKBOOKS:
        return read_workbook(data, options, expected)
    if suffix in SAS:
        return RawTable(_read_sas(data, suffix, options.encoding))
    if suffix == ".dta":
        return RawTable(_read_stata(data))
    data, findings = as_utf8(data, options.encoding)
    if suffix == ".arff":
        raw = RawTable(_read_arff(data))
    elif suffix in JSON_LINES and not re.match(rb"\s*\[", data):
        raw = RawTable(read_json_lines(data))
    elif suffix in {*JSON_LINES, ".json"}:
        raw = read_json(data, options, expected)
    else:
        raw = read_delimited(data, options, expected)
    return replace(raw, findings=(*findings, *raw.findings))


def _read_within_limit(stream: BinaryIO) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**24):
        content.write(block)
        limits.check_bytes(content.tell())
    return content.getvalue()


def _read_sas(data: bytes, suffix: str, encoding: str | None) -> pd.DataFrame:
    if suffix == ".sas7bdat":
        return pd.read_sas(io.BytesIO(data), format="sas7bdat", encoding=encoding or "infer")
    frame = pd.read_sas(io.BytesIO(data), format="xport", encoding=encoding)
    return frame.mask(frame == _XPORT_ZERO, 0.0)


def _read_stata(data: bytes) -> pd.DataFrame:
    frame = pd.read_stata(io.BytesIO(data))
    # Labels for only some values, such as "refused" among incomes, do not declare levels.
    labelled = frame.select_dtypes("category").items()
    partly = [name for name, column in labelled if column.cat.categories.inferred_type != "string"]
    return frame.astype(dict.fromkeys(partly, object))


def _read_arff(data: bytes) -> pd.DataFrame:
    import arff

    text = io.StringIO(data.decode(), newline=None).read()
    # liac-arff knows neither dates nor ranges, and rounds long integers, so it is asked for text.
    kinds = iter(kind.lower() for _, kind in _ARFF_ATTRIBUTE.findall(text))
    content = arff.loads(_ARFF_ATTRIBUTE.sub(r"\1 string", text))
    columns = {}
    for position, (name, kind) in enumerate(content["attributes"]):
        cells = pa.array([row[position] for row in content["data"]], pa.string())
        if isinstance(kind, list):
            cells = cells.dictionary_encode()
        elif next(kinds) not in ("date", "string"):
            cells = _as_numbers(cells)
        columns[name] = cells
    return to_frame(pa.table(columns))


def _as_numbers(cells: pa.Array) -> pa.Array:
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.int64())
    return cells.cast(pa.float64())
