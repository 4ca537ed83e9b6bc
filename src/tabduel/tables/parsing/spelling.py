"""How one file spells its numbers and dates, judged from all its columns together."""

from collections.abc import Iterable
from dataclasses import replace

from tabduel.tables.options import ReadOptions
from tabduel.tables.parsing.cells import holds_text, sample
from tabduel.tables.parsing.dates import date_order, has_year_last
from tabduel.tables.parsing.numbers import decimal_mark
from tabduel.tables.schema import Schema
from tabduel.tables.table import RawTable


def with_spelling(
    schema: Schema, raw: RawTable, columns: Iterable[str], options: ReadOptions
) -> Schema:
    """The schema to read `raw` with. Options come first, then the file, then what was saved."""
    texts = (raw.frame[name] for name in columns if holds_text(raw.frame[name]))
    samples = {str(cells.name): sample(schema.plain(cells)) for cells in texts}
    dated = [
        raw.frame[name] for name, cells in samples.items() if any(map(has_year_last, cells[:9]))
    ]
    return replace(
        schema,
        decimal=options.decimal or decimal_mark(samples, raw.separator, schema.decimal),
        date_order=options.date_order or date_order(dated, schema.date_order),
    )
