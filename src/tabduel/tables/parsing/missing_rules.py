"""`--missing`: numbers that stand for a missing value, as in `-9999`, `age=999` or `price>5000`."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from tabduel.errors import InputError
from tabduel.tables import names

_RULE = re.compile(r"(?:(.*)([=<>]))?\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*", re.DOTALL)
_COMPARISONS = {"=": np.equal, "<": np.less, ">": np.greater}

Rules = dict[str | None, tuple[str, ...]]  # conditions by column; those of None are for all


def condition(sign: str, number: float) -> str:
    """A rule without its column, such as `=-9999`. It keeps every digit."""
    return f"{sign}{float(number)!r}".removesuffix(".0")


def parse_rules(rules: object, columns: Sequence[str]) -> Rules:
    if isinstance(rules, str | dict) or not isinstance(rules, Iterable):
        rules = [] if rules is None else [rules]
    conditions: Rules = {}
    for rule in map(str, rules):
        found = _RULE.fullmatch(rule)
        if not found or (found[1] or "").endswith(("<", ">")):
            raise InputError(
                f"--missing can't be {rule!r}; pass a number, or one rule at a time like "
                "'age=999', 'age<0' or 'price>5000'."
            )
        name = names.find(found[1], columns) if found[1] else None
        conditions[name] = (*conditions.get(name, ()), condition(found[2] or "=", float(found[3])))
    return conditions


def meets(values: np.ndarray, conditions: Iterable[str]) -> np.ndarray:
    """Which values meet any of the conditions."""
    met = np.zeros(len(values), bool)
    for each in conditions:
        met |= _COMPARISONS[each[0]](values, float(each[1:]))
    return met
