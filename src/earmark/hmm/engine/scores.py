"""What the frames say about the states: the only view of the data that the recursions get."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Floats, Ints, for_kernels
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.sequences import Chunk, FrameError, Sequences
from earmark.parallel import map_together, ordered_map

type Scores = ArrayLike | Sequences
CHUNK_NUMBERS = 1 << 20  # at most, so that a chunk's arrays stay in cache
_LEAST_CHUNK_NUMBERS = 1 << 17  # less is not worth handing to another thread
ROUND = 64  # chunks or windows whose results are held at once
_WINDOWS_TO_SHARE = 4
_NO_SYMBOLS = np.empty(0, np.int64)


class Evidence(NamedTuple):
    """Log densities as (frames, states) or, if there are `symbols`, a table of them and of their `likelihoods`."""

    logs: Floats
    symbols: Ints = _NO_SYMBOLS
    likelihoods: Floats | None = None

    @property
    def frames(self) -> int:
        return len(self.symbols) or len(self.logs)

    def by_frame(self) -> Floats:
        return self.logs[self.symbols] if len(self.symbols) else self.logs

    def require_valid(self, chunk: Chunk) -> None:
        """Raise a ValueError that names the first frame with a score of NaN or +inf."""
        if not (is_valid := (self.by_frame() < np.inf).all(axis=1)).all():
            raise chunk.located(FrameError(int(is_valid.argmin()), "has a score of NaN or +inf"))


class Scorer(ABC):
    """Scores frames when the engine needs them, a chunk at a time and on several threads."""

    is_table: ClassVar[bool] = False

    @abstractmethod
    def log_scores(self, frames: Array, states: int) -> Array:
        """As (frames, states). A frame that cannot be scored raises a `FrameError`."""

    def look_up(self, frames: Array) -> Evidence | None:
        """Evidence with no scoring, from a scorer that `is_table`. None sends the frames to `log_scores`.

        The table's last row is for missing frames, and the statistics are the other rows' occupancies, transposed.
        """
        return None

    def gather(self, frames: Array, occupancy: Floats) -> Floats:
        """Any statistics of the frames that `Counts` should add up, given each one's share in each state."""
        return np.zeros(0)

    def numbers_per_frame(self, states: int) -> int:
        """Roughly how many numbers a frame takes to work on, which sets the size of a chunk."""
        return 2 * states + 8

    def chunk_frames(self, states: int, frames: int) -> int:
        """How many of so many frames make a chunk. More data has both more chunks and larger ones."""
        per_frame = self.numbers_per_frame(states)
        numbers = min(math.isqrt(frames * per_frame * _LEAST_CHUNK_NUMBERS), CHUNK_NUMBERS)
        return max(numbers // per_frame, 16)


class _AsGiven(Scorer):
    def log_scores(self, frames: Array, states: int) -> Array:
        return frames


AS_GIVEN = _AsGiven()


def checked_sequences(chain: Chain, scores: Scores, lengths: ArrayLike | None) -> Sequences:
    if isinstance(scores, Sequences):
        return scores
    is_list = lengths is None and isinstance(scores, list | tuple) and len(scores) > 0 and np.ndim(scores[0]) == 2
    parts = [np.asarray(part) for part in scores] if is_list else [np.asarray(scores)]  # type: ignore[union-attr]
    if lengths is None and parts[0].ndim == 3 and len(parts[0]):
        parts = list(parts[0])
    states = chain.n_states ** (chain.memory + 1)
    for part in parts:
        if part.ndim != 2 or part.shape[1] != states or not len(part) or part.dtype.kind not in "iuf":
            wanted = f"real numbers of shape (frames, {states}), with at least one frame"
            raise ValueError(f"scores must be {wanted}, not {part.dtype} of shape {part.shape}.")
    return Sequences.join(parts, "scores") if len(parts) > 1 else Sequences.of(parts[0], lengths, "scores")


def require_possible(log_likelihoods: Floats, first: int = 0) -> None:
    """Raise a ValueError that names the first impossible sequence, counting from `first`."""
    if len(impossible := np.flatnonzero(log_likelihoods == -np.inf)):
        raise ValueError(
            f"The model gives sequence {first + impossible[0]} probability zero: no path that its zeros, "
            "end states and known states allow can emit it."
        )


def map_chunks[Result](function: Callable[[Chunk], Result], chunks: Iterable[Chunk]) -> Iterator[Result]:
    """Like `map` on `Sequences.chunks`, on all threads. They share a very long sequence by its windows."""

    def kind(numbered: tuple[int, Chunk]) -> tuple[int, bool]:
        number, chunk = numbered
        return number // ROUND, chunk.stop - chunk.start > _WINDOWS_TO_SHARE * chunk.size

    for (_, is_alone), run in groupby(enumerate(chunks), kind):
        yield from (map if is_alone else map_together)(function, (chunk for _, chunk in run))


class Scoring:
    """Cuts sequences into pieces of work for a chain, and makes their evidence."""

    __slots__ = "pasts", "scorer", "states"

    def __init__(self, chain: Chain, scorer: Scorer) -> None:
        self.scorer, self.pasts = scorer, chain.n_states**chain.memory
        self.states = chain.n_states * self.pasts  # with a memory, each history is scored as a state of its own

    def chunks(self, sequences: Sequences) -> Sequence[Chunk]:
        return sequences.chunks(self.scorer.chunk_frames(self.states, len(sequences.frames)))

    def for_each_chunk(self, sequences: Sequences, work: Callable[[Chunk], object]) -> None:
        if len(chunks := self.chunks(sequences)) == 1:
            work(chunks[0])
        else:
            list(map_chunks(work, chunks))

    def evidence(self, chunk: Chunk) -> Evidence:
        """Check a chunk's frames and score them."""
        if chunk.whole.states is None and (table := self.scorer.look_up(chunk.frames())) is not None:
            self._check_shape(table.logs.shape, len(table.logs))
            return table
        if chunk.is_long:
            return Evidence(np.concatenate(map_together(self._scores, chunk.windows())))
        return Evidence(self._scores(chunk))

    def evidences(self, windows: list[Chunk]) -> Iterator[Evidence]:
        return (map if self.scorer.is_table else ordered_map)(self.evidence, windows)

    def _scores(self, window: Chunk) -> Floats:
        """A known state rules the others out."""
        try:
            scores = for_kernels(self.scorer.log_scores(window.frames(), self.states))
        except FrameError as error:  # as `locating_errors`, which would slow every step of a small fit
            raise window.located(error) from None
        self._check_shape(scores.shape, window.stop - window.start)
        if window.whole.states is None:
            return scores
        known = window.whole.states[window.start : window.stop, None]
        return np.where((known < 0) | (known == np.arange(self.states) // self.pasts), scores, -np.inf)

    def _check_shape(self, shape: tuple[int, ...], rows: int) -> None:
        if shape != (rows, self.states):
            raise ValueError(
                f"The model has {self.states} states, so its scores must have shape {rows, self.states}, not {shape}."
            )
