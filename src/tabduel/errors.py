"""The errors that reach users as one sentence rather than a traceback."""

import difflib
from collections.abc import Iterable


class TabduelError(Exception):
    """The work could not be done. The command line exits with status 1."""


class InputError(TabduelError, ValueError):
    """The input or the options are wrong. The command line exits with status 2."""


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
