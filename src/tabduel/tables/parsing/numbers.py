"""Numbers as people write them: 1,234.5, 1.234,5, 1 234,5, $12, (12) and 12%."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from tabduel.errors import InputError
from tabduel.tables.parsing.cells import MEASUREMENT_GAPS, holds_text, to_text

_OTHER_MARK = {".": ",", ",": "."}
_DECORATION = r"^'|'$|\s*[$€£¥₹%]\s*"
_TRIMMINGS = re.compile(r"[^\d.,eE]")
_LOOSE = re.compile(r"['(+\-−$€£¥₹\s]*[.,]?\d[\d.,'’\s]*([eE][+-]?\d+)?[$€£¥₹%)'\s]*")


def _grammar(decimal: str) -> str:
    between = f"[{_OTHER_MARK[decimal]} '’]"
    lakhs = r"|(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""  # 12,34,567
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:{between}[0-9]{{3}})+{lakhs})"
    digits = rf"(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"[+-]?(?:(?:{digits})(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))"


def looks_like_number(cell: str) -> bool:
    return _LOOSE.fullmatch(cell) is not None


def to_numbers(column: pd.Series, decimal: str = "") -> np.ndarray:
    """Floats, with NaN for gaps, infinities and words. `decimal` settles cells like 1,234."""
    if holds_text(column):
        values = _parse(column.astype("str"), decimal or ".")
    elif column.dtype.kind == "M":
        values = np.full(len(column), np.nan)
    else:
        values = column.to_numpy(np.float64, na_value=np.nan)
    return np.where(np.isinf(values), np.nan, values)


def decimal_mark(samples: Mapping[str, list[str]], separator: str, saved: str = "") -> str:
    """The decimal mark of a file, from samples of its text columns; empty if nothing shows it."""
    shown: set[str] = set()
    doubtful: dict[str, tuple[str, str]] = {}
    for name, cells in samples.items():
        numbers = [_TRIMMINGS.sub("", cell) for cell in cells if looks_like_number(cell)]
        if len(numbers) < len(cells) / 2:
            continue
        marked = {cell for cell in numbers if "." in cell or "," in cell}
        point, comma = (set(filter(re.compile(_grammar(m)).fullmatch, marked)) for m in ".,")
        if len(point) != len(comma):
            shown.add("." if len(point) > len(comma) else ",")
        elif cell := min(point & comma, default=""):
            doubtful["." if "." in cell else ","] = name, cell
    if len(shown) == 1:
        return shown.pop()
    if not doubtful:
        return "" if shown else saved
    # No cell settles it, so go by the training table and by what is usual with this separator.
    custom = {",": ".", ";": ","}.get(separator, "")
    if saved == "," and ("." not in doubtful or custom == ","):
        return ","
    if saved == "." and ("," not in doubtful or custom != ","):
        return "."
    if custom == "." or not (saved or custom or "," in doubtful):
        return "."
    name, cell = doubtful.get(",") or doubtful["."]
    raise InputError(
        f"In column {name!r}, {cell} could hold a decimal mark or a thousands separator; "
        "pass --decimal . or --decimal , to say which mark is the decimal one."
    )


def _parse(text: pd.Series, decimal: str) -> np.ndarray:
    # Most columns need no more than a cast, which is ten times as fast as a regular expression.
    for clear_gaps in (lambda cells: cells, _without_usual_gaps, _without_any_gaps):
        text = clear_gaps(text)
        if (values := _cast_plain(text, decimal)) is not None:
            return values
    positions, distinct = pd.factorize(text)
    return np.append(_parse_spelt(pd.Series(distinct), decimal), np.nan)[positions]


def _without_usual_gaps(text: pd.Series) -> pd.Series:
    return text.mask(text.isin(["NA", "N/A", "?", "NULL", "null", "-", " "]))


def _without_any_gaps(text: pd.Series) -> pd.Series:
    return to_text(text, MEASUREMENT_GAPS)


def _parse_spelt(text: pd.Series, decimal: str) -> np.ndarray:
    bare = _undecorated(text)
    readable = {
        mark: bare.str.fullmatch(_grammar(mark)) for mark in (decimal, _OTHER_MARK[decimal])
    }
    values = np.full(len(text), np.nan)
    # The mark that reads more cells decides those that both can read; a tie goes to `decimal`.
    for mark in sorted(readable, key=lambda each: (readable[each].sum(), each == decimal)):
        digits = bare[readable[mark]].str.replace(f"[{_OTHER_MARK[mark]} '’]", "", regex=True)
        values[readable[mark]] = _cast(digits.str.replace(",", "."))
    return np.where(text.str.endswith("%"), values / 100, values)


def _cast_plain(text: pd.Series, decimal: str) -> np.ndarray | None:
    if decimal == ",":
        if text.str.contains(".", regex=False).any():
            return None
        text = text.str.replace(",", ".")
    try:
        _cast(text.iloc[:200])  # a cast that fails is slow, so fail early
        return _cast(text)
    except pa.ArrowInvalid:
        return None


def _cast(text: pd.Series) -> np.ndarray:
    return pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _undecorated(text: pd.Series) -> pd.Series:
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.replace("−", "-")
    text = text.str.replace(_DECORATION, "", regex=True)
    return text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)  # accountants' negatives
