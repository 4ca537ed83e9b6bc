"""`export`: one file that holds a model, and none of the table."""

import sys
from collections.abc import Iterable
from pathlib import Path

from tabduel.errors import InputError, printable
from tabduel.fitted.file import SUFFIX
from tabduel.parameters import documented
from tabduel.reporting.exported import Export
from tabduel.store.store import Store
from tabduel.study.exporting import export_model
from tabduel.study.shipping import SavedModels


@documented(out="The file to write, whose name ends in `.tabduel`.")
def export(
    run: str | Path,
    out: str | Path,
    *,
    model: str | None = None,
    compact: bool = False,
    trust: str | Iterable[str] = (),
    quiet: bool = False,
) -> Export:
    """Write a run's model to one file, for `load_model` and `predict`.

    Examples
    --------
    >>> tabduel.export("runs/churn", "churn.tabduel", compact=True).loss_ratio
    """
    path = Path(out).expanduser()
    if path.suffix != SUFFIX or path.is_dir():  # so that no table or report is overwritten
        raise InputError(f"{str(path)!r} can't be written; pass --out a file like model{SUFFIX}.")
    with Store(run) as store:
        exported = export_model(SavedModels(store, trust), path, model, compact)
    for sentence in () if quiet else exported.sentences():
        print(printable(sentence), file=sys.stderr)
    return exported
