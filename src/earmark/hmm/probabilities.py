"""Checking, estimating and preparing rows of probabilities."""

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Bools, Floats
from earmark.hmm.kernels import tables

_SUM_TOLERANCE = 1e-5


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
    if (wrong := abs(sums - 1) > _SUM_TOLERANCE).any():
        raise ValueError(f"{place(name, wrong)} must sum to 1, but sums to {np.extract(wrong, sums)[0]:.8g}.")
    return array


def logarithm(values: Floats) -> Floats:
    """The natural logarithm, with -inf for zero and no warning about it."""
    return np.log(values, out=np.full(values.shape, -np.inf), where=values > 0)


def normalised(weights: Array) -> Floats:
    rows: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return rows


def reestimated(old: Floats, counts: Floats, keep_zeros: bool = False) -> Floats:
    """Rows in proportion to `counts` (negative ones count as zero). A row with none stays as it was."""
    rows = counts.copy()
    tables.reestimate(old.ravel(), rows.ravel(), keep_zeros, old.shape[-1])
    return rows


def log_dirichlet(probabilities: Floats, pseudo_counts: Floats | float) -> float:
    """The log density, up to a constant, of the prior that `pseudo_counts` stand for."""
    if isinstance(pseudo_counts, float) and not pseudo_counts:
        return 0.0
    return float((pseudo_counts * np.log(np.where(probabilities > 0, probabilities, 1))).sum())


def free_in_rows(probabilities: Floats) -> int:
    """The number of free parameters: zeros are structure, and each row's sum is fixed."""
    return int(np.count_nonzero(probabilities) - probabilities.size // probabilities.shape[-1])


def cumulative(probabilities: Floats) -> Floats:
    """Running sums that end at exactly one, so that a draw never lands on a trailing zero."""
    sums = probabilities.cumsum(axis=-1)
    scaled: Floats = sums / sums[..., -1:]
    return scaled
