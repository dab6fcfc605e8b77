"""Observed sequences, held end to end, and how they are cut into pieces of work."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from earmark.arrays import Array, Floats, Ints


def bounds_of(lengths: Ints | list[int]) -> Ints:
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def spans(length: int, size: int) -> list[slice]:
    """Equal slices of `range(length)`, none longer than `size`."""
    count = -(-length // size)
    return [slice(length * n // count, length * (n + 1) // count) for n in range(count)]


class Joined:
    """Arrays that slice as if they had been concatenated, without the copy."""

    def __init__(self, parts: list[Array]) -> None:
        self._parts, self._bounds = parts, bounds_of([len(part) for part in parts])
        self.shape = (int(self._bounds[-1]), *parts[0].shape[1:])

    def __len__(self) -> int:
        return int(self._bounds[-1])

    def __getitem__(self, span: slice) -> Array:
        start, stop, _ = span.indices(len(self))
        first, last = np.searchsorted(self._bounds, [start, stop - 1], "right") - 1
        parts = self._parts[first : last + 1]
        parts[-1] = parts[-1][: stop - self._bounds[last]]
        parts[0] = parts[0][start - self._bounds[first] :]
        return np.concatenate(parts) if len(parts) > 1 else parts[0]


@dataclass(slots=True)
class Sequences:
    """Sequence `s` is `frames[bounds[s]:bounds[s + 1]]`.

    `weights` has one number for each sequence, and `states` one for each frame: its state, or -1 if unknown.
    """

    frames: Array | Joined
    bounds: Ints
    weights: Floats | None = None
    states: Ints | None = None

    @staticmethod
    def join(parts: list[Array]) -> "Sequences":
        return Sequences(np.concatenate(parts), bounds_of([len(part) for part in parts]))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def split(self, values: Array) -> list[Array]:
        """Cut an array with one row for each frame into one array for each sequence."""
        return [values[start:stop] for start, stop in pairwise(self.bounds)]

    def select(self, chosen: Ints) -> "Sequences":
        frames = [self.frames[self.bounds[s] : self.bounds[s + 1]] for s in chosen]
        return replace(Sequences.join(frames), weights=None if self.weights is None else self.weights[chosen])

    def chunks(self, size: int) -> list["Chunk"]:
        """Runs of whole sequences, of about `size` frames each. A longer sequence is a chunk by itself."""
        if (frames := len(self.frames)) <= size:
            return [Chunk(self, 0, len(self.bounds) - 1, 0, frames)]
        # An even number of chunks keeps two threads equally busy.
        marks = np.linspace(0, frames, 2 * -(-frames // (2 * size)) + 1)
        long = np.flatnonzero(np.diff(self.bounds) > size)
        cuts = np.unique(np.concatenate([np.searchsorted(self.bounds, marks), long, long + 1]))
        pairs = zip(pairwise(cuts.tolist()), pairwise(self.bounds[cuts].tolist()), strict=True)
        return [Chunk(self, *sequences, *frames) for sequences, frames in pairs]

    def locate(self, frame: int) -> str:
        if len(self) == 1:
            return f"X[{frame}]"
        sequence = int(np.searchsorted(self.bounds, frame, "right")) - 1
        return f"X[{frame}] (sequence {sequence}, frame {frame - self.bounds[sequence]})"


@dataclass(slots=True)
class Chunk:
    """The sequences `first` to `last` of `whole`, which are its frames `start` to `stop` (ends excluded)."""

    whole: Sequences
    first: int
    last: int
    start: int
    stop: int

    def frames(self) -> Array:
        return self.whole.frames[self.start : self.stop]

    def bounds(self) -> Ints:
        bounds = self.whole.bounds[self.first : self.last + 1]
        if self.last - self.first == 1 and bounds[1] - bounds[0] != self.stop - self.start:  # a window
            return np.array([0, self.stop - self.start])
        return bounds - self.start if self.start else bounds

    def windows(self, size: int) -> list["Chunk"]:
        """Stretches of at most `size` frames."""
        pieces = spans(self.stop - self.start, size)
        return [replace(self, start=self.start + span.start, stop=self.start + span.stop) for span in pieces]
