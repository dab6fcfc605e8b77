"""The string of words in a recording of any length."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Singles
from earmark.audio import decoder
from earmark.audio.stream import BlockStream
from earmark.errors import EarmarkError
from earmark.speech.decoding.frames import FrameState, block_samples, encode_blocks, seconds_at, trailing_samples
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.search import Search
from earmark.speech.detection.vocabulary import Vocabulary


@dataclass(frozen=True)
class Transcript:
    """`times` has each word's start and end, in seconds."""

    words: list[str]
    times: list[tuple[float, float]]


class Transcriber:
    """Threads may share one."""

    def __init__(self, vocabulary: Vocabulary, grammar: str | None) -> None:
        words, self._vocabulary = vocabulary.words, vocabulary
        allowed = Grammar.of_any(len(words), repeated=True) if grammar is None else Grammar.parse(grammar, words)
        self._search = Search(allowed, vocabulary.acoustic, endless=False)

    def transcribe_file(self, path: str | PathLike[str]) -> Transcript:
        with decoder.blocks(path) as (rate, blocks):
            return self.transcribe(blocks, rate, str(path))

    def transcribe(self, pieces: Iterable[ArrayLike], rate: float, name: str = "samples") -> Transcript:
        model, encoder = self._vocabulary.acoustic, self._vocabulary.acoustic.encoder
        stream = BlockStream(rate, self._vocabulary.trained_on.rate, block_samples(encoder), name)

        def blocks() -> Iterator[Singles]:
            for piece in pieces:
                yield from stream.push(piece)
            yield stream.finish(trailing_samples(encoder))

        front, tokens, arrivals, time, best = FrameState.start(encoder), self._search.start(), [], 0, -np.inf
        for samples in filter(len, blocks()):
            front, frames, _ = encode_blocks(encoder, front, samples)
            arrivals.append(np.empty((len(frames), *tokens.arrivals.shape), np.int64))
            self._search.advance(tokens, model.filled_scores(frames), time, arrivals[-1])
            time, best = time + len(frames), tokens.scores[-1]
        if not stream.seconds:
            raise EarmarkError(f"{name}: holds no sound. Record it again, or remove it.")
        found = self._search.words(np.concatenate(arrivals), time - 1) if best > 0 else []  # or the filler does better
        times = [
            (seconds_at(encoder, each.start, stream.seconds), seconds_at(encoder, each.stop, stream.seconds))
            for each in found
        ]
        return Transcript([self._vocabulary.words[each.word] for each in found], times)
