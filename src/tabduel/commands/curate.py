"""`curate`: turn a raw table into a benchmark task by the paper's rules."""

from typing import Any

from tabduel.errors import InputError, unknown_name
from tabduel.papers.grinsztajn.curation import Curation, apply_rules
from tabduel.papers.grinsztajn.too_easy import reject_if_too_easy
from tabduel.tables.loading import load_table
from tabduel.tables.options import Source, TableOptions

SETTINGS = ("numerical", "categorical")


def curate(
    data: Source,
    target: str,
    *,
    setting: str = "numerical",
    log_target: bool = False,
    easy_test: bool = True,
    **table_options: Any,
) -> Curation:
    """The result has the curated `table`, a log of its `steps`, and the reason if `rejected`."""
    if setting not in SETTINGS:
        raise unknown_name("setting", setting, SETTINGS)
    table = load_table(data, target, TableOptions(**table_options)).table
    if log_target and table.schema.classes:
        raise InputError(
            "--log-target is for regression; leave it out, or set --problem regression."
        )
    result = apply_rules(table, keep_categorical=setting == "categorical", log_target=log_target)
    if easy_test and not result.rejected:
        reject_if_too_easy(result)
    return result
