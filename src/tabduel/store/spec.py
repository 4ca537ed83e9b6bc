"""What defines a study. A command with another spec cannot add to a run."""

from dataclasses import dataclass, fields


@dataclass(frozen=True)
class CompareSpec:
    table: str  # a digest of its typed columns and target
    seed: int
    group: str | None
    order_by: str | None
    fixed_test: bool
    metric: str
    space: str
    search: str
    unlabelled: str | None  # a digest of the rows to pretrain on
    weight: str | None  # the column of row weights


@dataclass(frozen=True)
class BenchmarkSpec:
    paper: str  # whose protocol it follows
    size: str
    seed: int
    space: str
    search: str
    xgboost_stopping: bool


Spec = CompareSpec | BenchmarkSpec
COMMANDS: dict[str, type[Spec]] = {"compare": CompareSpec, "benchmark": BenchmarkSpec}

_IN_WORDS = {
    "table": "table, target or choice of columns",
    "unlabelled": "--unlabelled file",
    "xgboost_stopping": "--xgboost-stopping",
    "paper": "protocol",
    "weight": "--weight",
    **dict.fromkeys(["group", "order_by", "fixed_test"], "split"),
}


def command_of(spec: Spec) -> str:
    return next(command for command, kind in COMMANDS.items() if isinstance(spec, kind))


def first_difference(one: Spec, other: Spec) -> str | None:
    """In words that can follow "another"."""
    if type(one) is not type(other):
        return "command"
    for field in fields(one):
        if getattr(one, field.name) != getattr(other, field.name):
            return _IN_WORDS.get(field.name, field.name)
    return None
