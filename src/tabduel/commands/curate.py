"""`curate`: turn a raw table into a benchmark task by the paper's rules."""

from collections.abc import Sequence

from tabduel.errors import InputError, unknown_name
from tabduel.papers.grinsztajn.curation import Curation, apply_rules
from tabduel.papers.grinsztajn.too_easy import reject_if_too_easy
from tabduel.parameters import documented, options_from
from tabduel.tables.loading import load_table
from tabduel.tables.options import Source, TableOptions

SETTINGS = ("numerical", "categorical")


@documented(
    setting='"numerical", or "categorical" to keep such columns.',
    log_target="Take the logarithm of a heavy-tailed target.",
    easy_test="Reject a table on which a line or one tree nearly matches the best models.",
)
def curate(
    data: Source,
    target: str,
    *,
    setting: str = "numerical",
    log_target: bool = False,
    easy_test: bool = True,
    problem: str | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    numeric: Sequence[str] = (),
    missing: Sequence[str | float] = (),
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    skip_bad_rows: bool = False,
) -> Curation:
    """Apply the benchmark's curation rules to a table.

    The result has the curated `table`, a log of its `steps`, and the reason if `rejected`.

    Examples
    --------
    >>> tabduel.curate("diamonds.csv", "price", log_target=True).table
    """
    options = options_from(TableOptions, locals())
    if setting not in SETTINGS:
        raise unknown_name("setting", setting, SETTINGS)
    table = load_table(data, target, options).table
    if log_target and table.schema.classes:
        raise InputError(
            "--log-target is for regression; leave it out, or set --problem regression."
        )
    result = apply_rules(table, keep_categorical=setting == "categorical", log_target=log_target)
    if easy_test and not result.rejected:
        reject_if_too_easy(result)
    return result
