"""Observed sequences, held end to end, and how they are cut into pieces of work."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Floats, Ints, bounds_of, spans
from earmark.checks import place
from earmark.hmm.engine.frames import Joined, Streamed


class FrameError(ValueError):
    """A frame that cannot be scored. `frame` counts from the start of what the scorer was given."""

    def __init__(self, frame: int, problem: str) -> None:
        super().__init__(frame, problem)
        self.frame, self.problem = frame, problem


@dataclass(slots=True)
class Sequences:
    """Sequence `s` is `frames[bounds[s]:bounds[s + 1]]`.

    `weights` has one number for each sequence, and `states` one for each frame: its state, or -1 if unknown.
    `covariates` has a row for each frame, for a chain whose moves depend on them.
    If these were cut from more, `origin` is the number of sequences and of frames that came before.
    Errors call them by their `name`.
    """

    frames: Array | Joined
    bounds: Ints
    weights: Floats | None = None
    states: Ints | None = None
    covariates: Floats | None = None
    origin: tuple[int, int] | None = None
    name: str = "X"

    @staticmethod
    def of(frames: Array, lengths: ArrayLike | None = None, name: str = "X") -> Sequences:
        """From frames that lie end to end. With no `lengths`, they are one sequence."""
        return Sequences(
            frames, _whole(len(frames)) if lengths is None else _bounds(lengths, len(frames), name), name=name
        )

    @staticmethod
    def join(parts: list[Array], name: str = "X") -> Sequences:
        """From one array for each sequence."""
        return Sequences(np.concatenate(parts), bounds_of([len(part) for part in parts]), name=name)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def split(self, values: Array) -> list[Array]:
        """Cut an array with one row for each frame into one array for each sequence."""
        return [values[start:stop] for start, stop in pairwise(self.bounds)]

    def chunks(self, size: int) -> Sequence[Chunk]:
        """Runs of whole sequences, of about `size` frames each. A longer sequence is a chunk by itself."""
        if (frames := len(self.frames)) <= size:
            return [Chunk(self, 0, len(self.bounds) - 1, 0, frames)]
        if len(self.bounds) == 2:
            cuts = np.arange(2)
        else:
            count, long = _even_count(frames, size), np.flatnonzero(np.diff(self.bounds) > size)
            marks = np.searchsorted(self.bounds, np.arange(count + 1) * frames // count)
            cuts = np.array(sorted({*marks.tolist(), *long.tolist(), *(long + 1).tolist()}))
        pairs = zip(pairwise(cuts.tolist()), pairwise(self.bounds[cuts].tolist()), strict=True)
        chunks = [Chunk(self, *sequences, *frames, size) for sequences, frames in pairs]
        return _Loading(chunks) if isinstance(self.frames, Streamed) else chunks

    def windows(self, size: int = 1 << 16) -> list[Chunk]:
        """All the frames, in stretches of at most `size` that pay no heed to where sequences end."""
        return Chunk(self, 0, len(self), 0, len(self.frames)).windows(size)

    def locate(self, frame: int) -> str:
        """How a message names a frame."""
        if len(self) == 1 and not self.origin:
            return f"{self.name}[{frame}]"
        sequence, (sequences, frames) = int(np.searchsorted(self.bounds, frame, "right")) - 1, self.origin or (0, 0)
        return f"{self.name}[{frames + frame}] (sequence {sequences + sequence}, frame {frame - self.bounds[sequence]})"


@dataclass(slots=True)
class Chunk:
    """The sequences `first` to `last` of `whole`, which are its frames `start` to `stop` (ends excluded).

    A lone sequence of more than `size` frames is worked on in windows.
    """

    whole: Sequences
    first: int
    last: int
    start: int
    stop: int
    size: int = sys.maxsize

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

    def covariates(self) -> Floats:
        if self.whole.covariates is None:
            raise ValueError("The transitions depend on covariates, and there are none.")
        return self.whole.covariates[self.start : self.stop]

    def loaded(self) -> Chunk:
        """The same, holding its own data and no more."""
        states = None if self.whole.states is None else self.whole.states[self.start : self.stop]
        own = Sequences(
            self.frames(),
            self.bounds(),
            self.weights(),
            states,
            None if self.whole.covariates is None else self.covariates(),
            (self.sequences.start, self.span.start),
            self.whole.name,
        )
        return Chunk(own, 0, len(own), 0, self.stop - self.start, self.size)

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        """Turn a `FrameError` about these frames into a ValueError that names the place."""
        try:
            yield
        except FrameError as error:
            raise self.located(error) from None

    def located(self, error: FrameError) -> ValueError:
        return ValueError(f"{self.whole.locate(self.start + error.frame)} {error.problem}.")

    def around(self, places: Sequence[int], margin: int) -> Chunk:
        """The frames within `margin` of each of these places in `whole`, as one sequence."""
        spans, states = [slice(place - margin, place + margin) for place in places], self.whole.states
        own = Sequences.of(np.concatenate([self.whole.frames[span] for span in spans]))
        own.states = None if states is None else np.concatenate([states[span] for span in spans])
        return Chunk(own, 0, 1, 0, len(own.frames))

    def frames(self) -> Array:
        return self.whole.frames[self.start : self.stop]

    def bounds(self) -> Ints:
        bounds = self.whole.bounds[self.first : self.last + 1]
        if self.last - self.first == 1 and bounds[1] - bounds[0] != self.stop - self.start:  # a window
            return np.array([0, self.stop - self.start])
        return bounds - self.start if self.start else bounds

    @property
    def is_long(self) -> bool:
        return self.stop - self.start > self.size and self.last - self.first == 1

    def windows(self, size: int | None = None) -> list[Chunk]:
        """Stretches of at most `size` frames. By default, an even number if it `is_long`, and otherwise itself."""
        if size is None and not self.is_long:
            return [self]
        frames = self.stop - self.start
        pieces = spans(frames, size or -(-frames // _even_count(frames, self.size)))
        return [
            Chunk(self.whole, self.first, self.last, self.start + own.start, self.start + own.stop) for own in pieces
        ]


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


def _even_count(frames: int, size: int) -> int:
    """An even number of parts keeps two threads equally busy."""
    return 2 * -(-frames // (2 * size))


@lru_cache(maxsize=1024)
def _whole(frames: int) -> Ints:
    return np.array([0, frames], np.int64)


def _bounds(lengths: ArrayLike, frames: int, name: str) -> Ints:
    given = np.atleast_1d(lengths)
    if given.ndim != 1 or given.dtype.kind not in "iuf" or not given.size:
        raise ValueError("lengths must be a flat list of whole numbers.")
    if given.dtype.kind == "f" or given.min() < 1 or given.max() > frames:
        if (wrong := ~((given >= 1) & (given == np.floor(given)))).any():
            raise ValueError(f"{place('lengths', wrong)} is {given[wrong][0]:g}; it must be a whole number from 1 up.")
        if given.max() > frames:
            raise ValueError(f"lengths add up to {given.sum(dtype=float):g}, but {name} has {frames} frames.")
    bounds = bounds_of(given.astype(np.int64, copy=False))
    if bounds[-1] != frames:
        raise ValueError(f"lengths add up to {bounds[-1]}, but {name} has {frames} frames.")
    return bounds
