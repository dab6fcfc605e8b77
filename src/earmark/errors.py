"""The error that earmark raises for anything its user can put right."""


class EarmarkError(ValueError):
    """Bad input. Each line of the message names a file or a value, the cause and, where it helps, the cure."""
