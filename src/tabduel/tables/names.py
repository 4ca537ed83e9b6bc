"""Column names: finding the one a user means, and what a name says about its column."""

import re
from collections.abc import Iterable, Sequence

from tabduel.errors import InputError, unknown_name
from tabduel.tables.parsing.cells import tidy

_UNNAMED_LEVEL = re.compile(r"(Unnamed: \d+_level_\d+)?")  # as pandas reads a blank in a header
_ID_WORDS = {"id", "uuid", "guid", "uid", "pk", "identifier"}
_NUMBER_WORDS = {"no", "nr", "num", "number", "key", "code", "ref", "index", "idx"}
_ENTITIES = {
    *("account", "client", "customer", "cust", "device", "employee", "household", "member"),
    *("participant", "passenger", "patient", "person", "player", "respondent", "session"),
    *("speaker", "student", "subject", "user"),
}
_RECORDS = {
    *("case", "invoice", "line", "loan", "obs", "order", "phone", "policy", "record"),
    *("reference", "row", "sample", "serial", "ticket", "transaction"),
}
_TIME_WORDS = {"date", "datetime", "timestamp", "time", "year", "month", "week", "day", "period"}


def from_label(label: object) -> str:
    """The name of a frame's column: `0` for 0, and `price mean` for ("price", "mean")."""
    if isinstance(label, tuple):
        parts = (name for name in map(from_label, label) if not _UNNAMED_LEVEL.fullmatch(name))
        return " ".join(parts)
    return tidy(label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label))


def by_position(count: int) -> list[str]:
    """The names of the columns of a file with no header."""
    return [f"column_{position}" for position in range(1, count + 1)]


def are_positions(names: Iterable[str]) -> bool:
    return all(re.fullmatch(r"column_\d+", name) for name in names)


def fold(name: str) -> str:
    """The same for `MonthlyCharges`, `monthly_charges` and `Monthly Charges`."""
    return re.sub(r"[\s_]+", "", tidy(name).casefold())


def match(name: str, names: Sequence[str]) -> str | None:
    """The column with this name, or the only one that differs just in case or spacing."""
    if name in names:
        return name
    alike = [each for each in names if fold(each) == fold(name)]
    return alike[0] if len(alike) == 1 else None


def find(name: object, names: Sequence[str]) -> str:
    """The column a user means: by name, as `first` or `last`, or by number if none has a name."""
    wanted = from_label(name)
    positional = are_positions(names)
    found = match(wanted, names) or (match(f"column_{wanted}", names) if positional else None)
    found = found or {"first": names[0], "last": names[-1]}.get(wanted)
    if found:
        return found
    if positional:
        raise InputError(
            f"There is no column {wanted!r}, as the table seems to have no header; use column_1 "
            f"to column_{len(names)}, or pass --header-row 1 if its first row holds the names."
        )
    raise unknown_name("column", wanted, names)


def find_all(wanted: object, names: Sequence[str]) -> list[str]:
    """As `find`, for one label or many. One that names no column is split at its commas."""
    is_label = isinstance(wanted, tuple) and from_label(wanted) in names
    if isinstance(wanted, str | bytes) or not isinstance(wanted, Iterable):
        wanted = [] if wanted is None else [wanted]
    elif is_label and not all(from_label(part) in names for part in wanted):
        wanted = [wanted]
    found = []
    for entry in map(from_label, wanted):
        parts = [entry] if match(entry, names) else filter(None, map(str.strip, entry.split(",")))
        found += [find(part, names) for part in parts]
    return list(dict.fromkeys(found))


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower()) or [""]


def suggests_identifier(name: str) -> bool:
    first, last, joined = words(name)[0], words(name)[-1], "".join(words(name))
    return (
        last in _ID_WORDS
        or first == "id"
        or joined in {"index", "idx", "row", "rownames", "key", "no", "unnamed0"}
        or any(
            joined.removesuffix(ending) in _ENTITIES | _RECORDS
            for ending in _ID_WORDS | _NUMBER_WORDS
            if joined.endswith(ending)
        )
    )


def suggests_entity(name: str) -> bool:
    joined = "".join(words(name))
    endings = {"", "name"} | _ID_WORDS | _NUMBER_WORDS
    return joined == "id" or any(joined.removesuffix(ending) in _ENTITIES for ending in endings)


def suggests_date(name: str) -> bool:
    """As `order_date` does, and `sales_to_date` does not."""
    parts = words(name)
    return parts[-1] in {"date", "datetime"} and parts[-2:] != ["to", "date"]


def suggests_time(name: str) -> bool:
    return words(name)[-1] in _TIME_WORDS
