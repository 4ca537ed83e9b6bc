"""What a Python caller sees of a call before and after it fails."""

import inspect

import pytest

import tabduel
from tabduel.errors import InputError

CALLS = [name for name in tabduel.__all__ if name.islower()]


@pytest.mark.parametrize("name", CALLS)
def test_it_lists_and_describes_every_parameter(name):
    call = getattr(tabduel, name)
    for parameter in inspect.signature(call).parameters.values():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert f"\n{parameter.name}\n    " in call.__doc__
    assert f">>> tabduel.{name}(" in call.__doc__ or f"= tabduel.{name}(" in call.__doc__


@pytest.mark.parametrize(
    ("message", "in_python"),
    [
        ("pass --header-row 0 or --date-order dmy.", "pass `header_row=0` or `date_order='dmy'`."),
        ("It can't use '--drop x'; try --drop.", "It can't use '--drop x'; try `drop`."),
        ("pass --decimal , if so, or --decimal.", "pass `decimal=','` if so, or `decimal`."),
        ("a--b stays; give a larger --time.", "a--b stays; give a larger `time`."),
    ],
)
def test_an_error_names_keywords_and_leaves_the_users_text(message, in_python):
    assert (str(InputError(message)), InputError(message).message) == (in_python, message)
