"""Spreadsheets: which sheet holds the table, and what its merged cells stand for."""

import io
import re
import zipfile
from collections.abc import Collection
from dataclasses import replace

from tabduel.errors import unknown_name
from tabduel.tables import limits
from tabduel.tables.io.grid import read_grid
from tabduel.tables.options import ReadOptions
from tabduel.tables.table import Finding, RawTable

_MERGED_DOWN_IN_ODS = re.compile(rb'number-rows-spanned="(?!1")')


def read_workbook(data: bytes, options: ReadOptions, expected: Collection[str]) -> RawTable:
    from python_calamine import CalamineWorkbook

    has_merges, findings = True, []
    if data.startswith(b"PK"):  # all but .xls are zip archives
        archive = zipfile.ZipFile(io.BytesIO(data))
        limits.check_bytes(sum(part.file_size for part in archive.filelist))
        has_merges = "content.xml" not in archive.namelist()  # calamine reads none from .ods
        if not has_merges and _MERGED_DOWN_IN_ODS.search(archive.read("content.xml")):
            message = "In .ods, merged cells fill only their first row; save the file as .xlsx."
            findings.append(Finding("layout", None, message))
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = book.sheet_names
    if options.sheet is not None and options.sheet not in sheets:
        raise unknown_name("sheet", options.sheet, sheets)
    loaded = {}
    for name in [options.sheet] if options.sheet else sheets:  # past any cover sheet
        loaded[name] = book.get_sheet_by_name(name, load_merged_cells=has_merges)
        if loaded[name].height > limits.MIN_ROWS:
            break
    name = max(loaded, key=lambda each: loaded[each].height)
    sheet = loaded[name]
    last_row, last_column = sheet.end or (0, 0)
    limits.check_shape(last_row + 1, last_column + 1)
    merged = sheet.merged_cell_ranges if has_merges else []
    raw = read_grid(sheet.to_python(skip_empty_area=False), options, expected, merged)
    if len(sheets) > 1 and options.sheet is None:
        message = f"Sheet {name!r} was read, of {len(sheets)}; --sheet picks another."
        findings.append(Finding("sheet", None, message))
    return replace(raw, findings=(*raw.findings, *findings))
