"""Listening to samples at any rate, in pieces of any size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from numpy.typing import ArrayLike

from earmark.arrays import Singles
from earmark.audio.stream import BlockStream
from earmark.errors import EarmarkError
from earmark.parallel import one_blas_thread
from earmark.speech.decoding.frames import block_samples, seconds_at, trailing_samples
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.spotter import Candidate, Spotter
from earmark.speech.detection.detector import sigmoid
from earmark.speech.detection.vocabulary import Vocabulary


@dataclass(frozen=True)
class Event:
    """A word or, under a grammar, a sentence of `words` joined by spaces. Times are seconds into the stream.

    `confidence` and `strength` are as in `Recognition`. A sentence has its weakest word's strength.
    """

    word: str
    start: float
    end: float
    confidence: float
    words: tuple[str, ...]
    strength: float


class Listener:
    """`push` samples as they come, and `finish` at the end. However they are cut up, the events are the same."""

    def __init__(self, vocabulary: Vocabulary, threshold: float, rate: float, grammar: str | None) -> None:
        words, self._encoder = vocabulary.words, vocabulary.acoustic.encoder
        self._vocabulary, self._threshold = vocabulary, threshold
        allowed = Grammar.of_any(len(words), repeated=False) if grammar is None else Grammar.parse(grammar, words)
        self._blocks = BlockStream(rate, vocabulary.trained_on.rate, block_samples(self._encoder))
        self._spotter = Spotter(vocabulary.acoustic, allowed, min(threshold, 0), self._accepts)
        self._state, self._is_finished = self._spotter.start(), False

    def push(self, samples: ArrayLike) -> list[Event]:
        """`samples` is (frames,) or (frames, channels), as floats or as integers that use their type's range."""
        if self._is_finished:
            raise EarmarkError("This listener has finished. Make a new one.")
        return [event for blocks in self._blocks.push(samples) for event in self._step(blocks)]

    def events(self, blocks: Iterable[ArrayLike]) -> Iterator[Event]:
        """Push each block, and finish."""
        for block in blocks:
            yield from self.push(block)
        yield from self.finish()

    def finish(self) -> list[Event]:
        """The events that were still waiting for more sound."""
        if self._is_finished:
            return []
        self._is_finished = True
        events = self._step(self._blocks.finish(trailing_samples(self._encoder)))
        return events + list(map(self._event, self._spotter.finish(self._state)))

    def _step(self, samples: Singles) -> list[Event]:
        if not len(samples):
            return []
        with one_blas_thread:
            self._state, accepted = self._spotter.step(self._state, samples)
        return list(map(self._event, accepted))

    def _accepts(self, candidate: Candidate) -> bool:
        """Every word must pass, and must be speech."""
        is_speech = all(match.speech[match.start : match.stop, 0].max() > 0.5 for match in candidate.matches)
        return is_speech and self._vocabulary.judge(candidate.matches).odds.min() >= self._threshold

    def _event(self, candidate: Candidate) -> Event:
        words = tuple(self._vocabulary.words[found.word] for found in candidate.words)
        frames = candidate.words[0].start, candidate.words[-1].stop
        start, end = (seconds_at(self._encoder, frame, self._blocks.seconds) for frame in frames)
        odds, confidence = self._vocabulary.judge(candidate.matches)
        strength = float(sigmoid(odds).min())
        return Event(" ".join(words), start, end, round(float(confidence.prod()), 3), words, round(strength, 3))
