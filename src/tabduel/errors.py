"""The errors that reach users as one sentence rather than a traceback."""

import difflib
import re
from collections.abc import Iterable

# Quoted text is the user's own, and stays as it is. An option may come with its value.
_QUOTED_OR_OPTION = re.compile(
    r"""(?<!\w)('.*?'|".*?")(?!\w)"""
    r"|(?<![^\s(])--(?P<name>[a-z][a-z-]*[a-z])"
    r"(?: (?:(?P<number>-?\d+(?:\.\d+)?)(?![\w:])"
    r"|(?P<word>(?:dmy|mdy|ymd|classification|regression|cpu|cuda|file-order|[\w.]+:\w+)\b|[.,])))?"
)


def _as_keyword(found: re.Match[str]) -> str:
    if not found["name"]:
        return found[0]
    keyword = found["name"].removeprefix("no-").replace("-", "_")
    value = found["number"] or (found["word"] and repr(found["word"]))
    return f"`{keyword}={value}`" if value else f"`{keyword}`"


class TabduelError(Exception):
    """The work could not be done. The command line exits with status 1.

    `message` names options as the command line does, and `str(error)` as Python keywords.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message

    def __str__(self) -> str:
        return _QUOTED_OR_OPTION.sub(_as_keyword, self.message)


class InputError(TabduelError, ValueError):
    """The input or the options are wrong. The command line exits with status 2."""


def printable(text: object) -> str:
    """Users' text without control characters, which a terminal would obey."""
    return "".join(
        c if c.isprintable() else repr(c)[1:-1]
        for c in str(text).replace("\N{NO-BREAK SPACE}", " ")
    )


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """An error for a misspelt name that offers the nearest real ones."""
    by_folded = {option.casefold(): option for option in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=3, cutoff=0.5)
    if nearest:
        advice = f"did you mean {' or '.join(repr(by_folded[near]) for near in nearest)}?"
    else:
        options = [repr(option) for option in by_folded.values()]
        advice = f"choose from {', '.join(options[:20])}{', …' if len(options) > 20 else ''}."
    return InputError(f"There is no {kind} {name!r}; {advice}")
