"""The error that earmark raises for anything its user can put right."""

from collections.abc import Callable


class EarmarkError(ValueError):
    """Bad input. Each line of the message names a file or a value, the cause and, where it helps, the cure."""


def or_error[Item, Result](use: Callable[[Item], Result], item: Item) -> Result | EarmarkError:
    """Return the error instead of raising it, so that one bad file does not hide the others."""
    try:
        return use(item)
    except EarmarkError as error:
        return error
