"""The error that earmark raises for anything its user can put right."""

from collections.abc import Callable
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class EarmarkError(ValueError):
    """Bad input. Each line of the message names a file or a value, the cause and, where it helps, the cure."""


def or_error(use: Callable[[_Item], _Result], item: _Item) -> _Result | EarmarkError:
    """Return the error instead of raising it, so that one bad file does not hide the others."""
    try:
        return use(item)
    except EarmarkError as error:
        return error
