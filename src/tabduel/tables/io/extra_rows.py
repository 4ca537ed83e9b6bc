"""Rows of a file that are not data: headers that recur, as in joined files, and closing totals."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tabduel.tables.io.columns import is_blank
from tabduel.tables.parsing.numbers import looks_like_number, to_numbers
from tabduel.tables.table import Finding, RawTable
from tabduel.tables.text import is_text

_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt):?")


def empty_rows(frame: pd.DataFrame) -> np.ndarray:
    """The positions of the rows in which no cell is filled."""
    rows = np.arange(len(frame))
    for _, column in frame.items():
        cells = column.iloc[rows] if len(rows) < len(column) else column
        if not len(rows := rows[is_blank(cells)]):
            break
    return rows


def drop_extra_rows(raw: RawTable, *, at_end: bool = True) -> RawTable:
    """`at_end` says that no further piece of the file follows."""
    frame, findings = raw.frame, raw.findings
    if frame.shape[1] < 2 or not all(is_text(column) for _, column in frame.items()):
        return raw
    unwanted = _repeated_headers(frame)
    if unwanted:
        message = f"Rows that repeat the header were left out: {len(unwanted):,}."
        findings += (Finding("layout", None, message),)
    filled = np.delete(np.arange(len(frame)), empty_rows(frame))
    if at_end and len(filled) > 2 and _ends_in_totals(frame.iloc[: filled[-1] + 1]):
        unwanted.append(filled[-1])
        findings += (Finding("layout", None, "The last row holds totals and was left out."),)
    if not unwanted:
        return raw
    return replace(raw, frame=frame.drop(index=unwanted).reset_index(drop=True), findings=findings)


def _repeated_headers(frame: pd.DataFrame) -> list[int]:
    named = [name for name in frame if not name.startswith("Unnamed: ")] or list(frame)
    if looks_like_number(named[-1]):
        return []
    suspects = frame.iloc[np.flatnonzero(frame[named[-1]] == named[-1])]
    return (
        list(suspects.index[(suspects[named] == named).all(axis="columns")])
        if len(suspects)
        else []
    )


def _ends_in_totals(frame: pd.DataFrame) -> bool:
    """Total may be a name, so the row must also leave cells empty or hold a column's sum."""
    last = frame.iloc[-1]
    name = last.first_valid_index()
    if not _TOTAL.fullmatch(last[name].strip()) or (frame[name] == last[name]).sum() > 1:
        return False
    numbers = (to_numbers(column) for _, column in frame.items())
    return last.hasnans or any(np.isclose(each[-1], np.nansum(each[:-1])) for each in numbers)
