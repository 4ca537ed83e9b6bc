"""Options for reading and splitting a table: one for each field of `TableOptions`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _table(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Table")


def _reading(help: str, metavar: str, *flag: str) -> Any:
    return typer.Option(*flag, help=help, metavar=metavar, rich_help_panel="Reading")


Data = Annotated[
    Path,
    typer.Argument(
        metavar="DATA",
        help="A CSV, TSV, Parquet, Feather, Excel, JSON, ARFF, Stata or SAS file, or a folder of "
        "Parquet parts.",
    ),
]

READING: dict[str, Any] = {
    "separator": Annotated[str | None, _reading("One character, tab or space.", "CHAR")],
    "encoding": Annotated[str | None, _reading("Such as cp1251 or shift_jis.", "NAME")],
    "header_row": Annotated[int | None, _reading("The row with the names; 0 for none.", "N")],
    "sheet": Annotated[str | None, _reading("The workbook's sheet.", "NAME")],
    "decimal": Annotated[str | None, _reading("The decimal mark: . or ,", "MARK")],
    "date_order": Annotated[str | None, _reading("dmy, mdy or ymd.", "ORDER")],
    "skip_bad_rows": Annotated[
        bool | None,
        _reading("Leave out rows with too many or too few cells.", "", "--skip-bad-rows"),
    ],
}
TABLE: dict[str, Any] = {
    "problem": Annotated[str | None, _table("classification or regression.", "KIND")],
    "drop": Annotated[list[str] | None, _table("Columns to leave out.", "COL,..")],
    "categorical": Annotated[list[str] | None, _table("Columns to keep as categories.", "COL,..")],
    "numeric": Annotated[list[str] | None, _table("Columns to keep as numbers.", "COL,..")],
    "missing": Annotated[
        list[str] | None,
        _table("Numbers that count as missing: -9999, age=999 or 'price>5000'.", "RULE"),
    ],
    "group": Annotated[str | None, _table("Keep each value on one side of every split.", "COL")],
    "order_by": Annotated[
        str | None, _table("Split forward in this date or number, or in file-order.", "COL")
    ],
    "test": Annotated[Path | None, _table("Test on this file's rows.", "FILE")],
    "weight": Annotated[str | None, _table("How much each row counts, in fits and scores.", "COL")],
    **READING,
}
