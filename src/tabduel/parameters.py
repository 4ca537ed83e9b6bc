"""Each keyword of the public calls, described once for all the docstrings that list it."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

Call = TypeVar("Call", bound=Callable[..., Any])
Options = TypeVar("Options")

DESCRIPTIONS = {
    # A table
    "data": "A file's path, or a pandas or polars frame.",
    "target": "The column to predict.",
    "problem": '"classification" or "regression". By default the target shows which.',
    "drop": "Columns to leave out.",
    "categorical": "Columns to keep as categories, each spelling a level of its own.",
    "numeric": "Columns to keep as numbers.",
    "missing": 'Numbers that count as missing values: -9999, "age=999" or "price>5000".',
    "group": "A column, such as a customer, whose values each stay on one side of every split.",
    "order_by": 'A column of dates or numbers, or "file-order". Models are tested on later rows.',
    "test": "A second table to test on, in place of cross-validation.",
    "weight": "A column that says how much each row counts, in training and in every score.",
    # Reading a file
    "separator": 'One character, "tab" or "space". By default the file shows it.',
    "encoding": 'Such as "cp1251" or "shift_jis". By default the file shows it.',
    "header_row": "The row that holds the names, counted from 1; 0 if there is none.",
    "sheet": "The name of a workbook's sheet.",
    "decimal": 'The decimal mark: "." or ",".',
    "date_order": '"dmy", "mdy" or "ymd", for dates like 01/02/03.',
    "skip_bad_rows": "Leave out rows with too many or too few cells, rather than stop.",
    # A search
    "out": "The run folder. The same call resumes its run, and a larger budget extends it.",
    "models": 'Names, groups, "package.module:Name" or scikit-learn estimators.',
    "metric": '"log_loss" (default), "accuracy", "auc", "brier"; "rmse" (default), "mae", "r2".',
    "margin": "A gap between the families below this share of the loss is a tie.",
    "costs": "For two classes, the costs of a false alarm and of a miss, such as (5, 75). The run "
    "keeps them, and its model labels rows by the threshold that costs least.",
    "search": '"random", or "tpe" to learn from earlier trials.',
    "space": 'The hyperparameters to search: "compact", or "paper" for the published ones.',
    "unlabelled": "Rows without a target, to pretrain TabNet on.",
    "seed": "Seeds the folds, the draws and the models.",
    # Resources
    "time": 'The wall-clock budget, such as "90s", "5m" or a number of seconds. By default "5m".',
    "trials": "Configurations per model, in place of `time`. Scores are then reproducible.",
    "jobs": "Worker processes. By default one per core.",
    "device": '"cpu", "cuda" or "auto".',
    "cluster": "A Dask client, or a scheduler's address, to run the fits.",
    "fit_limit": "The longest that one fit may take.",
    "progress": "Show progress on standard error.",
    "started": "The `time.time()` from which `time` counts. By default now.",
    # A finished run
    "run": "The run folder.",
    "model": '"trees", "networks" or one model\'s name, in place of the "ensemble".',
    "trust": "The plug-ins, as `module:Name`, that may be imported. That runs their code.",
    "keep": "Columns of `data` to copy to the result, such as an ID.",
    "threshold": "For two classes, the probability from which a row gets the last one's label.",
    "interval": "For regression, such as 0.9: adds `<target>_low` and `<target>_high`.",
    "reasons": "Adds so many `reason_<n>` and `effect_<n>`: the columns that moved each "
    "prediction most from a typical row's, and by how much.",
    "quiet": "Print no notes on standard error.",
    "compact": "Keep only the fewest members that stay within 1% of the held-out loss.",
}


def documented(**own: str) -> Callable[[Call], Call]:
    """List a call's parameters in its docstring. `own` describes those that are its alone."""

    def decorate(call: Call) -> Call:
        described, lines = DESCRIPTIONS | own, ["Parameters", "----------"]
        for name in inspect.signature(call).parameters:
            if name != "self":
                lines += [name, textwrap.indent(textwrap.fill(described[name], 76), "    ")]
        text, heading, examples = inspect.cleandoc(call.__doc__ or "").partition("Examples\n")
        call.__doc__ = "\n\n".join([text.strip(), "\n".join(lines), heading + examples]).strip()
        return call

    return decorate


def options_from(kind: type[Options], arguments: Mapping[str, Any]) -> Options:
    """A dataclass of options, from those of a call's arguments that are its fields."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: arguments[name] for name in names if name in arguments})
