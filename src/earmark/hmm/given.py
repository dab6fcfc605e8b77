"""What a user writes for a parameter: which entries are free, which are held, and which are tied."""

from numbers import Real
from typing import Any

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.checks import SUM_TOLERANCE, place
from earmark.hmm.domains import Domain
from earmark.hmm.ties import HELD, Ties

RULES = """
    Notes
    -----
    A parameter that is None is estimated for each state, a number is held, and a word such as "tied" gives all the
    states one estimate. A list says one of these for each state, and those with the same word are tied.
"""


def parsed(
    name: str, given: Any, shape: tuple[int, ...], domain: Domain, ties_anywhere: bool = False
) -> tuple[Floats, Ties]:
    """The values, with NaN for those that are to be estimated, and their ties.

    Unless it `ties_anywhere`, a word ties only entries that differ in nothing but their state.
    """
    if given is None:
        return np.full(shape, np.nan), Ties.free(np.ones(shape))
    if isinstance(given, np.ndarray) and given.dtype == np.float64 and given.shape == shape:  # it may be edited later
        values, ties = given, Ties.free(np.isnan(given))
    else:
        values, ties = _entry_by_entry(name, given, shape, ties_anywhere)
    if (wrong := domain.range.excludes(values)).any():
        raise ValueError(f"{place(name, wrong)} is {values[wrong][0]:g}; it must be {domain.range.description}.")
    if domain.sums_to_one:
        _check_rows(name, values, ties.numbers)
    return values, ties


def _entry_by_entry(name: str, given: Any, shape: tuple[int, ...], ties_anywhere: bool) -> tuple[Floats, Ties]:
    try:
        entries = np.broadcast_to(np.array(given, object), shape)
    except ValueError:
        raise ValueError(f"{name} must be one entry, or fit the shape {shape}, but is {given!r}.") from None
    values, numbers, groups = np.full(shape, np.nan), np.full(shape, HELD), dict[object, int]()
    for at, entry in np.ndenumerate(entries):
        if isinstance(entry, str):
            numbers[at] = groups.setdefault((entry, ties_anywhere or at[1:]), len(groups))
        elif entry is None or entry != entry:
            numbers[at] = groups.setdefault(at, len(groups))
        elif isinstance(entry, Real):
            values[at] = entry
        else:
            raise ValueError(f"{name}{list(at)} is {entry!r}; it must be a number, None, or a word that ties states.")
    return values, Ties(numbers)


def check_whole_states(name: str, numbers: Ints) -> None:
    """For a parameter whose entries depend on each other, so that a state's are held or tied together."""
    rows = numbers.reshape(len(numbers), -1)
    is_held, is_shared = rows == HELD, rows[:, None] == rows
    if (wrong := (is_held != is_held[:, :1]).any(axis=1) | (is_shared != is_shared[..., :1]).any(axis=(1, 2))).any():
        raise ValueError(f"{place(name, wrong)} must be all numbers, all None, or all one word.")


def _check_rows(name: str, values: Floats, numbers: Ints) -> None:
    check_whole_states(name, numbers)
    if (wrong := abs((sums := values.sum(axis=-1)) - 1) > SUM_TOLERANCE).any():
        raise ValueError(f"{place(name, wrong)} must sum to 1, but sums to {sums[wrong][0]:.8g}.")
