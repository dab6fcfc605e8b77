"""The string of words in a recording of any length."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats, Singles
from earmark.audio import decoder
from earmark.audio.stream import BlockStream
from earmark.errors import EarmarkError
from earmark.speech.decoding.context import BESIDE, Usable, matches_of
from earmark.speech.decoding.frames import FrameState, block_samples, encode_blocks, seconds_at, trailing_samples
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.search import Found, Search
from earmark.speech.detection.vocabulary import Vocabulary


@dataclass(frozen=True)
class Transcript:
    """`times` has each word's start and end, in seconds."""

    words: list[str]
    times: list[tuple[float, float]]


class Transcriber:
    """Threads may share one."""

    def __init__(self, vocabulary: Vocabulary, thresholds: Floats, grammar: str | None) -> None:
        words, self._vocabulary, self._thresholds = vocabulary.words, vocabulary, thresholds
        allowed = Grammar.of_any(range(len(words)), repeated=True) if grammar is None else Grammar.parse(grammar, words)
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
        heard, loudness = [], [np.zeros(encoder.delay, np.float32)]
        for samples in filter(len, blocks()):
            front, frames, own = encode_blocks(encoder, front, samples)
            heard.append(frames)
            loudness.append(own)
            arrivals.append(np.empty((len(frames), *tokens.arrivals.shape), np.int64))
            self._search.advance(tokens, model.filled_scores(frames), time, arrivals[-1])
            time, best = time + len(frames), tokens.scores[-1]
        if not stream.seconds:
            raise EarmarkError(f"{name}: holds no sound. Record it again, or remove it.")
        if best <= 0:  # the filler does better
            return Transcript([], [])
        found = self._search.words(np.concatenate(arrivals), time - 1)
        found = self._verified(found, np.concatenate(heard), np.concatenate(loudness))
        times = [
            (seconds_at(encoder, each.start, stream.seconds), seconds_at(encoder, each.stop, stream.seconds))
            for each in found
        ]
        return Transcript([self._vocabulary.words[each.word] for each in found], times)

    def _verified(self, words: list[Found], frames: Singles, loudness: Singles) -> list[Found]:
        """Those that pass the detector. Words that run together fit worse, but other speech seldom makes two in a row.

        Dropping a word may leave its neighbours alone, or a sentence that the grammar does not allow.
        """
        model, kept = self._vocabulary.acoustic, np.arange(len(words))
        matches = list(matches_of(model, words, frames, loudness, Usable(0, len(frames), model.encoder.delay)))
        margins = self._vocabulary.judge(matches).odds - self._thresholds[[each.word for each in words]]
        starts, stops = np.array([(each.start, each.stop) for each in words]).reshape(-1, 2).T
        while len(kept):
            is_beside = (starts[kept[1:]] - stops[kept[:-1]] <= model.encoder.frames_in(BESIDE)) & (np.diff(kept) == 1)
            runs = np.cumsum(np.r_[0, ~is_beside])
            passes = margins[kept] + model.company * (np.r_[0, is_beside] + np.r_[is_beside, 0]) >= 0
            if passes.all():  # then each run as a whole, in which each gap counts once
                passes = (np.bincount(runs, margins[kept] + model.company * np.r_[0, is_beside]) >= 0)[runs]
            if passes.all():
                break
            kept = kept[passes]
        verified = [words[number] for number in kept]
        return verified if self._search.grammar.allows([each.word for each in verified]) else []
