"""One reader per file format. Libraries do the parsing, and are imported when needed."""

import bz2
import gzip
import io
import json
import lzma
import re
import zipfile
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import charset_normalizer
import pandas as pd
import pyarrow as pa

from tabduel.errors import InputError, unknown_name
from tabduel.tables import limits
from tabduel.tables.io.delimited import read_delimited
from tabduel.tables.io.header import HEAD_ROWS, find_layout
from tabduel.tables.options import ReadOptions
from tabduel.tables.table import Finding, RawTable

USUAL_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
PARQUET = {".parquet", ".pq"}
JSON_LINES = {".jsonl", ".ndjson", ".json"}
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
NOT_DELIMITED = {*PARQUET, *JSON_LINES, *WORKBOOKS, ".arff"}
_ARFF_DATE = re.compile(r"""(?im)^(@attribute\s+(?:'.*?'|".*?"|\S+))\s+date\b.*""")
DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, compression="zstd"),
}


def read_file(path: Path, options: ReadOptions, expected: Collection[str]) -> RawTable:
    limits.check_bytes(path.stat().st_size)
    stream, suffix = opened(path)
    with stream:
        data = stream.read() if isinstance(stream, io.BufferedReader) else _within_limit(stream)
    if not data:
        raise InputError("The file is empty; pass one that holds a table.")
    if suffix in PARQUET:
        return RawTable(_parquet(data))
    if suffix in WORKBOOKS:
        return _workbook(data, options, expected)
    data, findings = as_utf8(data, options.encoding)
    if suffix == ".arff":
        raw = RawTable(_arff(data))
    elif suffix in JSON_LINES:
        raw = RawTable(_json_lines(data))
    else:
        raw = read_delimited(data, options, expected)
    return replace(raw, findings=(*findings, *raw.findings))


def opened(path: Path) -> tuple[Any, str]:
    """A stream of the file's content, and the suffix that gives its format."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            files = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
            if len(files) != 1:
                raise InputError(f"The archive holds {len(files)} files; unpack it and pass one.")
            return archive.open(files[0]), Path(files[0]).suffix.lower()
    if suffix in DECOMPRESSORS:
        return DECOMPRESSORS[suffix](path), Path(path.stem).suffix.lower()
    return path.open("rb"), suffix


def _within_limit(stream: Any) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**24):
        content.write(block)
        limits.check_bytes(content.tell())
    return content.getvalue()


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[Finding]]:
    if not encoding and data.isascii() and b"\x00" not in data[:1000]:  # nothing to convert
        return data, []
    encodings = [encoding] if encoding else USUAL_ENCODINGS
    readings = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=10)
    # Valid UTF-8 is UTF-8, even where the library finds another reading more like a language.
    text = min(readings, key=lambda each: each.encoding != "utf_8", default=None)
    if text is None or str(text).count("\x00", 0, 1000) > 200:
        raise InputError(
            f"The file is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; name its "
            "encoding with --encoding, or save it as CSV, Parquet, xlsx, ARFF or JSON Lines."
        )
    note = Finding("encoding", None, "The file was read as Windows-1252; --encoding names another.")
    as_it_is = text.encoding == "utf_8" and not text.bom
    data = data if as_it_is else str(text).encode()
    return data, [note] if text.encoding == "cp1252" and not encoding else []


def _parquet(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    shape = pyarrow.parquet.read_metadata(pa.BufferReader(data))
    limits.check_columns(shape.num_columns)
    limits.check_cell_count(shape.num_rows * shape.num_columns)
    return with_named_index(pd.read_parquet(io.BytesIO(data)))


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.reset_index() if all(frame.index.names) else frame


def _workbook(data: bytes, options: ReadOptions, expected: Collection[str]) -> RawTable:
    from python_calamine import CalamineWorkbook

    if data.startswith(b"PK"):  # all but .xls are zip archives
        limits.check_bytes(
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).filelist)
        )
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = book.sheet_names
    if options.sheet is not None and options.sheet not in sheets:
        raise unknown_name("sheet", options.sheet, sheets)
    loaded = {}
    for name in [options.sheet] if options.sheet else sheets:  # past any cover sheet
        loaded[name] = book.get_sheet_by_name(name, load_merged_cells=False)
        if loaded[name].height > limits.MIN_ROWS:
            break
    name = max(loaded, key=lambda each: loaded[each].height)
    cells = loaded[name].to_python(skip_empty_area=False)
    rows = [
        [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]
        for row in cells
    ]
    layout = find_layout(
        rows[: HEAD_ROWS + (options.header_row or 0)], options.header_row, expected
    )
    frame = pd.DataFrame(rows[layout.first_row :], columns=layout.names, dtype="str")
    findings = layout.findings
    if len(sheets) > 1 and options.sheet is None:
        message = f"Sheet {name!r} was read, of {len(sheets)}; --sheet picks another."
        findings += (Finding("sheet", None, message),)
    return RawTable(frame.mask(frame == ""), findings)


def _arff(data: bytes) -> pd.DataFrame:
    import arff

    text = io.StringIO(data.decode(), newline=None).read()
    # liac-arff knows no date type, and our roles find dates in text anyway.
    content = arff.loads(_ARFF_DATE.sub(r"\1 string", text))
    frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    return frame.astype(
        {name: "category" for name, kind in content["attributes"] if isinstance(kind, list)}
    )


def _json_lines(data: bytes) -> pd.DataFrame:
    records = []
    for number, line in enumerate(data.splitlines(), start=1):
        try:
            records += [{**json.loads(line)}] if line.strip() else []
        except (ValueError, TypeError) as error:
            raise InputError(
                f"Line {number:,} is not a JSON object; JSON Lines has one object on each line."
            ) from error
    return pd.DataFrame(records, dtype=object)  # as objects, long integers keep every digit
