"""Checks on the parts of a model file, which may come from a stranger."""

from collections.abc import Mapping

import numpy as np

from earmark.arrays import Array, Ints, Singles
from earmark.hmm.probabilities import checked_array
from earmark.speech.corpus.takes import is_readable
from earmark.speech.limits import MOST_WORDS


def words(given: object) -> tuple[str, ...]:
    if (
        not isinstance(given, list)
        or not 0 < len(set(given)) == len(given) <= MOST_WORDS
        or not all(map(is_readable, given))
    ):
        raise ValueError("its list of words is wrong")
    return tuple(given)


def numbers(arrays: Mapping[str, Array], name: str, shape: tuple[int | None, ...], largest: float = 1e6) -> Singles:
    """`largest` is far above any trained value, and small enough that scoring cannot overflow."""
    values = checked_array(name, arrays[name], shape)
    if abs(values).max() > largest:
        raise ValueError(f"{name} holds an absurd value")
    return values.astype(np.float32)


def counts(arrays: Mapping[str, Array], name: str, length: int | None, least: int, most: int) -> Ints:
    values = checked_array(name, arrays[name], (length,), least)
    if arrays[name].dtype.kind != "i" or values.max() > most:
        raise ValueError(f"{name} must be whole numbers up to {most}")
    return values.astype(np.int64)
