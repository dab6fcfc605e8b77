"""Turns the forms in which people pass data into `Sequences`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Ints, bounds_of
from earmark.checks import checked_array, place
from earmark.hmm.engine import Joined, Sequences, Streamed
from earmark.hmm.estimators.labelled import ungrouped
from earmark.hmm.estimators.reading import Reader, numbers

_COPY_UP_TO = 1 << 18  # numbers; a larger list of sequences is joined a chunk at a time


def as_sequences(X: Any, lengths: ArrayLike | None, reader: Reader) -> Sequences:
    if reader.takes_as_it_is(X):
        return Sequences.of(X, lengths)
    if isinstance(X := ungrouped(X), Sequences):
        return Sequences(X.frames, X.bounds, covariates=X.covariates)
    if (
        not hasattr(X, "__array__")
        and not isinstance(X, Sequence | Mapping)
        and (callable(X) or isinstance(X, Iterable))
    ):
        return _streamed(X, lengths, reader)
    if lengths is None and _is_list_of_sequences(X, reader.width):
        return _listed(X, reader)
    return reader.sequences(X, lengths)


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
        states = np.concatenate([numbers(part, "states").ravel() for part in parts])
    known = numbers(states, "states").ravel()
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
    if not isinstance(X, list | tuple) or not X or (np.ndim(X[0]) == 0 and not isinstance(X[0], Mapping)):
        return False
    if np.ndim(X[0]) != 1:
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


def _each_checked(items: Iterable[Any], reader: Reader) -> Iterator[Array]:
    width = None
    for number, item in enumerate(items):
        if (frames := reader.frames(item, f"X[{number}]")).shape[1] != (width := width or frames.shape[1]):
            raise ValueError(f"X[{number}] must have shape (frames, {width}), not {frames.shape}.")
        yield frames


def _listed(X: Any, reader: Reader) -> Sequences:
    parts = list(_each_checked(X, reader))
    if sum(part.size for part in parts) <= _COPY_UP_TO:
        return Sequences.join(parts)
    return Sequences(Joined(parts, bounds := bounds_of([len(part) for part in parts])), bounds)


def _streamed(X: Any, lengths: ArrayLike | None, reader: Reader) -> Sequences:
    """From a source of sequences that can be read again and again: an iterable, or a function that returns one."""
    if isinstance(X, Iterator):
        raise ValueError("X is an iterator, which can be read only once. Pass a list, or a function that returns it.")
    if lengths is not None:
        raise ValueError("lengths goes with one array. A source of sequences gives its own.")

    def read() -> Iterator[Array]:
        return _each_checked(X() if callable(X) else X, reader)

    if len(bounds := bounds_of([len(part) for part in read()])) == 1:
        raise ValueError("X is empty.")
    return Sequences(Streamed(read, bounds), bounds)
