"""A hidden Markov model as a value: a chain of states and what they emit."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.arrays import Array
from earmark.hmm.chain import Chain
from earmark.hmm.emissions import Emission
from earmark.hmm.evidence import Evidence, FrameError
from earmark.hmm.sequences import Chunk
from earmark.parallel import ordered_map

CHUNK_NUMBERS = 1 << 18  # a chunk's arrays stay in cache, and its work dwarfs the cost of handing it to a thread


@contextmanager
def locating_errors(chunk: Chunk) -> Iterator[None]:
    try:
        yield
    except FrameError as error:
        raise ValueError(f"{chunk.whole.locate(chunk.start + error.frame)} {error.problem}.") from None


@dataclass(frozen=True, eq=False)
class Model:
    chain: Chain
    emission: Emission
    learn_emission: bool = True

    @cached_property
    def chunk_frames(self) -> int:
        return max(CHUNK_NUMBERS // self.emission.numbers_per_frame(len(self.chain.start)), 16)

    def log_prior(self) -> float:
        return self.chain.log_prior() + self.emission.log_prior()

    def n_parameters(self) -> int:
        return self.chain.n_parameters() + self.learn_emission * self.emission.n_parameters()

    def evidence(self, chunk: Chunk, linear: bool = True) -> Evidence:
        """Check a chunk's frames and score them. Known states rule the others out."""
        known = chunk.whole.states
        if known is None and (table := self.emission.look_up(chunk.frames())) is not None:
            return table
        evidence = Evidence.blank(chunk.stop - chunk.start, len(self.chain.start), linear)

        def fill(window: Chunk) -> None:
            with locating_errors(window):
                scores = self.emission.checked_scores(window.frames(), len(self.chain.start))
                if known is not None:
                    scores = np.where(self._allowed(known[window.start : window.stop]), scores, -np.inf)
                evidence.fill(slice(window.start - chunk.start, window.stop - chunk.start), scores)

        list(ordered_map(fill, self.windows(chunk)))
        return evidence

    def evidences(self, windows: list[Chunk]) -> Iterator[Evidence]:
        return (map if self.emission.is_table else ordered_map)(self.evidence, windows)

    def windows(self, chunk: Chunk) -> list[Chunk]:
        """A very long sequence in stretches; any other chunk as it is."""
        is_long = chunk.last - chunk.first == 1 and chunk.stop - chunk.start > self.chunk_frames
        return chunk.windows(self.chunk_frames) if is_long else [chunk]

    def _allowed(self, known: Array) -> Array:
        allowed: Array = (known[:, None] < 0) | (known[:, None] == np.arange(len(self.chain.start)))
        return allowed
