"""Checking arrays that users give, with errors that name the place."""

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Bools, Floats

SUM_TOLERANCE = 1e-5


def place(name: str, wrong: Bools | np.bool_) -> str:
    """`name[i, j]` for the first place that is `wrong`."""
    return f"{name}[{', '.join(map(str, np.argwhere(wrong)[0]))}]" if wrong.ndim else name


def checked_array(name: str, values: ArrayLike, shape: tuple[int | None, ...], least: float = -np.inf) -> Floats:
    """A float64 copy of `values`, which must be finite and have `shape` (None stands for any size but 0)."""
    array = np.array(values, np.float64, order="C")
    if (
        array.ndim != len(shape)
        or not array.size
        or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True))
    ):
        wanted = ", ".join("any" if size is None else str(size) for size in shape)
        raise ValueError(f"{name} must have shape ({wanted}), not {array.shape}.")
    if not (right := np.isfinite(array) & (array >= least)).all():
        rule = "finite" if least == -np.inf else f"finite and at least {least:g}"
        raise ValueError(f"{place(name, ~right)} is {array[~right][0]}; it must be {rule}.")
    return array


def checked_rows(name: str, values: ArrayLike, shape: tuple[int | None, ...]) -> Floats:
    """As `checked_array`, for probabilities whose last axis must sum to one."""
    array = checked_array(name, values, shape, least=0)
    sums = array.sum(axis=-1)
    if (wrong := abs(sums - 1) > SUM_TOLERANCE).any():
        raise ValueError(f"{place(name, wrong)} must sum to 1, but sums to {np.extract(wrong, sums)[0]:.8g}.")
    return array
