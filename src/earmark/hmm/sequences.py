"""Observed sequences, held end to end, and how they are cut into pieces of work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.frames import Joined, Streamed


def bounds_of(lengths: Ints | list[int]) -> Ints:
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def spans(length: int, size: int) -> list[slice]:
    """Equal slices of `range(length)`, none longer than `size`."""
    count = -(-length // size)
    return [slice(length * n // count, length * (n + 1) // count) for n in range(count)]


@dataclass(slots=True)
class Sequences:
    """Sequence `s` is `frames[bounds[s]:bounds[s + 1]]`.

    `weights` has one number for each sequence, and `states` one for each frame: its state, or -1 if unknown.
    If these were cut from more, `origin` is the number of sequences and of frames that came before.
    """

    frames: Array | Joined
    bounds: Ints
    weights: Floats | None = None
    states: Ints | None = None
    origin: tuple[int, int] | None = None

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

    def chunks(self, size: int) -> Sequence["Chunk"]:
        """Runs of whole sequences, of about `size` frames each. A longer sequence is a chunk by itself."""
        if (frames := len(self.frames)) <= size:
            return [Chunk(self, 0, len(self.bounds) - 1, 0, frames)]
        # An even number of chunks keeps two threads equally busy.
        marks = np.linspace(0, frames, 2 * -(-frames // (2 * size)) + 1)
        long = np.flatnonzero(np.diff(self.bounds) > size)
        cuts = np.unique(np.concatenate([np.searchsorted(self.bounds, marks), long, long + 1]))
        pairs = zip(pairwise(cuts.tolist()), pairwise(self.bounds[cuts].tolist()), strict=True)
        chunks = [Chunk(self, *sequences, *frames) for sequences, frames in pairs]
        return _Loading(chunks) if isinstance(self.frames, Streamed) else chunks

    def locate(self, frame: int) -> str:
        if len(self) == 1 and not self.origin:
            return f"X[{frame}]"
        sequence, (sequences, frames) = int(np.searchsorted(self.bounds, frame, "right")) - 1, self.origin or (0, 0)
        return f"X[{frames + frame}] (sequence {sequences + sequence}, frame {frame - self.bounds[sequence]})"


@dataclass(slots=True)
class Chunk:
    """The sequences `first` to `last` of `whole`, which are its frames `start` to `stop` (ends excluded)."""

    whole: Sequences
    first: int
    last: int
    start: int
    stop: int

    @property
    def sequences(self) -> slice:
        """Its place among all the sequences that were given, and `span` among their frames."""
        before = self.whole.origin[0] if self.whole.origin else 0
        return slice(before + self.first, before + self.last)

    @property
    def span(self) -> slice:
        before = self.whole.origin[1] if self.whole.origin else 0
        return slice(before + self.start, before + self.stop)

    def weights(self) -> Floats | None:
        return None if self.whole.weights is None else self.whole.weights[self.first : self.last]

    def loaded(self) -> "Chunk":
        """The same, holding its own data and no more."""
        states = None if self.whole.states is None else self.whole.states[self.start : self.stop]
        own = Sequences(self.frames(), self.bounds(), self.weights(), states, (self.sequences.start, self.span.start))
        return Chunk(own, 0, len(own), 0, self.stop - self.start)

    def extended(self) -> "Chunk":
        """A window with one more frame."""
        return replace(self, stop=self.stop + 1)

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


class _Loading(Sequence[Chunk]):
    """Loads each chunk as it is handed out, so that a stream is read in order whatever the threads do."""

    def __init__(self, chunks: list[Chunk]) -> None:
        self._chunks = chunks

    def __len__(self) -> int:
        return len(self._chunks)

    def __iter__(self) -> Iterator[Chunk]:
        return map(Chunk.loaded, self._chunks)

    def __getitem__(self, number: int) -> Chunk:  # type: ignore[override]
        return self._chunks[number].loaded()
