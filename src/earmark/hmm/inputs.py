"""Turns the forms in which people pass data into `Sequences`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Ints
from earmark.hmm.frames import Joined, Streamed
from earmark.hmm.probabilities import checked_array, place
from earmark.hmm.sequences import Sequences, bounds_of

_COPY_UP_TO = 1 << 18  # numbers; a larger list of sequences is joined a chunk at a time


def as_sequences(X: Any, lengths: ArrayLike | None, width: int | None) -> Sequences:
    """`width` is the number of columns that a frame must have, if that is known."""
    if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] == width and X.size and X.dtype.kind in "iuf":
        return Sequences(X, _bounds(lengths, len(X)))
    if not hasattr(X, "__array__") and not isinstance(X, Sequence) and (callable(X) or isinstance(X, Iterable)):
        return _streamed(X, lengths, width)
    if lengths is None and _is_list_of_sequences(X, width):
        return _listed(X, width)
    frames = _numbers(X, "X")
    if width == 1 and frames.ndim == 2 and len(frames) == 1:
        frames = frames.T
    frames = _frames(frames, width, "X")
    return Sequences(frames, _bounds(lengths, len(frames)))


def with_guidance(sequences: Sequences, n_states: int, weights: ArrayLike | None, states: Any) -> Sequences:
    """Attach sequence weights and known states, where given."""
    if weights is not None:
        sequences.weights = checked_array("weights", weights, (len(sequences),), least=0)
        if not sequences.weights.any():
            raise ValueError("weights must not all be zero.")
    if states is not None:
        sequences.states = _known_states(states, sequences, n_states)
    return sequences


def _known_states(states: Any, sequences: Sequences, n_states: int) -> Ints:
    if isinstance(states, list | tuple) and any(np.ndim(part) for part in states):
        lengths = np.diff(sequences.bounds).tolist()
        if [n if part is None else len(part) for part, n in zip(states, lengths, strict=False)] != lengths:
            raise ValueError("states must have one entry for each frame of each sequence.")
        parts = [np.full(n, -1) if part is None else part for part, n in zip(states, lengths, strict=True)]
        states = np.concatenate([_numbers(part, "states").ravel() for part in parts])
    known = _numbers(states, "states").ravel()
    if len(known) != len(sequences.frames):
        raise ValueError(f"states has {len(known)} entries, but X has {len(sequences.frames)} frames.")
    known = np.where(np.isnan(known), -1, known)
    if (wrong := (known < -1) | (known >= n_states) | (known != np.floor(known))).any():
        raise ValueError(
            f"{place('states', wrong)} is {known[wrong][0]:g}; a state is 0 to {n_states - 1}, or -1 if unknown."
        )
    return known.astype(np.int64)


def _is_list_of_sequences(X: Any, width: int | None) -> bool:
    if isinstance(X, np.ndarray):
        return X.ndim == 3 or (X.dtype == object and X.ndim == 1 and len(X) > 0 and np.ndim(X[0]) > 0)
    if not isinstance(X, list | tuple) or not X or np.ndim(X[0]) == 0:
        return False
    if np.ndim(X[0]) > 1:
        return True
    # Flat items are frames, as hmmlearn has it, unless they cannot be.
    sizes = {np.size(item) for item in X}
    if len(sizes) > 1 or width == 1:
        return width in (None, 1) and sizes != {1}
    if width is None and not isinstance(X[0], list | tuple) and len(X[0]) > len(X):
        raise ValueError(
            f"X could be {len(X)} sequences of {len(X[0])} frames, or {len(X)} frames of {len(X[0])} features. "
            "Give each sequence the shape (frames, 1), or pass one 2-D array of frames."
        )
    return False


def _each_checked(items: Iterable[Any], width: int | None) -> Iterator[Array]:
    for number, item in enumerate(items):
        yield (frames := _frames(_numbers(item, f"X[{number}]"), width, f"X[{number}]"))
        width = frames.shape[1]


def _listed(X: Any, width: int | None) -> Sequences:
    parts = list(_each_checked(X, width))
    if sum(part.size for part in parts) <= _COPY_UP_TO:
        return Sequences.join(parts)
    return Sequences(Joined(parts, bounds := bounds_of([len(part) for part in parts])), bounds)


def _streamed(X: Any, lengths: ArrayLike | None, width: int | None) -> Sequences:
    """From a source of sequences that can be read again and again: an iterable, or a function that returns one."""
    if isinstance(X, Iterator):
        raise ValueError("X is an iterator, which can be read only once. Pass a list, or a function that returns it.")
    if lengths is not None:
        raise ValueError("lengths goes with one array. A source of sequences gives its own.")

    def read() -> Iterator[Array]:
        return _each_checked(X() if callable(X) else X, width)

    if len(bounds := bounds_of([len(part) for part in read()])) == 1:
        raise ValueError("X is empty.")
    return Sequences(Streamed(read, bounds), bounds)


def _numbers(values: Any, name: str) -> Array:
    """An array of numbers in which NaN stands for whatever was missing."""
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        array = np.asarray(values)
        if array.dtype.kind in "iuf":
            return array
        if array.dtype.kind not in "bO":
            raise TypeError(f"it holds {array.dtype}")
        if hasattr(values, "to_numpy"):  # pandas, whose own missing value is not a float
            return np.asarray(values.to_numpy(np.float64, na_value=np.nan))
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from error


def _frames(array: Array, width: int | None, name: str) -> Array:
    if not array.size:
        raise ValueError(f"{name} is empty.")
    frames = array[:, None] if array.ndim == 1 else array
    if frames.ndim != 2 or width not in (None, frames.shape[1]):
        raise ValueError(f"{name} must have shape (frames, {width or 'features'}), not {array.shape}.")
    return frames


@lru_cache(maxsize=1024)
def _whole(frames: int) -> Ints:
    return np.array([0, frames], np.int64)


def _bounds(lengths: ArrayLike | None, frames: int) -> Ints:
    if lengths is None:
        return _whole(frames)
    given = np.atleast_1d(lengths)
    if given.ndim != 1 or given.dtype.kind not in "iuf" or not given.size:
        raise ValueError("lengths must be a flat list of whole numbers.")
    if given.dtype.kind == "f" or given.min() < 1 or given.max() > frames:
        if (wrong := ~((given >= 1) & (given == np.floor(given)))).any():
            raise ValueError(f"{place('lengths', wrong)} is {given[wrong][0]:g}; it must be a whole number from 1 up.")
        if given.max() > frames:
            raise ValueError(f"lengths add up to {given.sum(dtype=float):g}, but X has {frames} frames.")
    bounds = bounds_of(given.astype(np.int64, copy=False))
    if bounds[-1] != frames:
        raise ValueError(f"lengths add up to {bounds[-1]}, but X has {frames} frames.")
    return bounds
