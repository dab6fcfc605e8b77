"""Spotting words in an endless stream."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Singles
from earmark.audio.endpoints import contrast_of
from earmark.audio.spectrum import FRAME_SECONDS
from earmark.audio.stream import PowerStream
from earmark.errors import EarmarkError
from earmark.parallel import one_blas_thread
from earmark.speech.calibration import Calibration
from earmark.speech.decoding.frames import ScoreStream, seconds_at
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.graph import REST, Found, Graph
from earmark.speech.evidence import Evidence
from earmark.speech.lexicon import OTHER, PAUSE
from earmark.speech.recipe import Judgement, Scorer

_WORD_COST = 1.0
_LENIENCY = 0.03  # talk is already marked down by the talk before it
# In seconds:
_BEFORE = 0.6  # of sound before a word that counts against it, if it is speech
_STEP = 0.06  # between decisions
_SETTLE, _MAY_GO_ON = 0.04, 0.5  # of pause that ends a sentence: one that must end there, and one that need not
_MEMORY, _LONGEST_SENTENCE = 2.0, 30.0
_PIECE = 1 << 18  # samples worked on at once


@dataclass(frozen=True)
class Event:
    """A word or, under a grammar, a sentence of `words` joined by spaces. Times are seconds into the stream."""

    word: str
    start: float
    end: float
    confidence: float
    words: tuple[str, ...]
    strength: float


class Listener:
    """`push` samples as they come, and `finish` at the end. However they are cut up, the events are the same."""

    def __init__(
        self,
        words: tuple[str, ...],
        scorer: Scorer,
        calibration: Calibration,
        threshold: float,
        front: PowerStream,
        grammar: str | None,
    ) -> None:
        self._words, self._scorer, self._calibration, self._threshold = words, scorer, calibration, threshold
        allowed = Grammar.of_any(len(words), repeated=False) if grammar is None else Grammar.parse(grammar, words)
        self._graph, self._stride = Graph.of(allowed, scorer.lexicon, _WORD_COST, endless=True), scorer.pace.stride
        self._front, self._scoring = front, ScoreStream(scorer)
        self._scores, self._powers = (
            np.empty((0, scorer.lexicon.width), np.float32),
            np.empty((0, len(scorer.bank.centres_hz)), np.float32),
        )
        # In scored frames: where the kept scores start in the stream and, within them, where the undecided ones
        # start, where the last event ended, and how far decisions have looked.
        self._origin = self._open = self._last_event = self._seen = 0
        self._is_finished = self._is_in_sentence = False

    def push(self, samples: ArrayLike) -> list[Event]:
        """`samples` is (frames,) or (frames, channels), as floats or as integers that use their type's range."""
        if self._is_finished:
            raise EarmarkError("This listener has finished. Make a new one.")
        given, events = np.atleast_1d(samples), []
        with one_blas_thread:
            for start in range(0, len(given), _PIECE):
                events += self._advance(self._front.push(given[start : start + _PIECE]), last=False)
        return events

    def events(self, blocks: Iterable[ArrayLike]) -> Iterator[Event]:
        """Push each block, and finish."""
        for block in blocks:
            yield from self.push(block)
        yield from self.finish()

    def finish(self) -> list[Event]:
        """The events that were still waiting for more sound."""
        was_finished, self._is_finished = self._is_finished, True
        return [] if was_finished else self._advance(self._front.push([], last=True), last=True)

    def _frames(self, seconds: float) -> int:
        return round(seconds / FRAME_SECONDS / self._stride)

    def _advance(self, powers: Singles, last: bool) -> list[Event]:
        scores, powers = self._scoring.push(powers, last)
        if not len(scores):
            return []
        self._scores, self._powers = np.concatenate([self._scores, scores]), np.concatenate([self._powers, powers])
        filled, step, events = self._scores.copy(), self._frames(_STEP), []
        filled[:, PAUSE] = filled[:, OTHER].clip(0)
        # Unless some word's state has just beaten the filler, nothing can have begun.
        stirs = filled[:, OTHER + 1 :].max(axis=1) > filled[:, PAUSE]
        while self._seen + step <= len(filled) or (last and self._seen < len(filled)):
            before, self._seen = self._seen, min(self._seen + step, len(filled))
            if self._is_in_sentence or stirs[before : self._seen].any():
                events += self._decide(filled, last and self._seen == len(filled))
            memory = self._frames(_LONGEST_SENTENCE if self._is_in_sentence else _MEMORY)
            self._open = max(self._open, self._seen - memory)
        self._forget(max(self._open - self._frames(_BEFORE), 0))
        return events

    def _forget(self, frames: int) -> None:
        self._scores, self._powers = self._scores[frames:], self._powers[frames * self._stride :]
        self._origin += frames
        self._open, self._last_event, self._seen = self._open - frames, self._last_event - frames, self._seen - frames

    def _decide(self, filled: Singles, last: bool) -> list[Event]:
        """Close each sentence on the best path that has been followed by enough pause."""
        start, events = self._open, []
        path = self._graph.best_path(filled[start : self._seen])
        resting, sentence = np.flatnonzero(path == REST), []
        for found in self._graph.words_on(path) if len(resting) < len(path) else ():
            sentence.append(Found(found.word, found.slot, start + found.start, start + found.stop))
            if found.stop < len(path) and path[found.stop] == REST:
                wait = _MAY_GO_ON if self._graph.grammar.follows[found.slot] else _SETTLE
                if not last and len(path) - found.stop < self._frames(wait):
                    break
                events += self._event(sentence)
                self._open, sentence = start + found.stop, []
        self._is_in_sentence = bool(sentence)
        return events

    def _event(self, sentence: list[Found]) -> list[Event]:
        """Judge each word as `recognize` would, with the sound just before it, so that part of a longer word fails."""
        starts = [
            max(sentence[0].start - self._frames(_BEFORE), self._last_event, 0),
            *(each.start for each in sentence[1:]),
        ]
        stops = [*(each.stop for each in sentence[:-1]), min(sentence[-1].stop + self._frames(_SETTLE), self._seen)]
        judged = [
            self._scorer.judge_span(self._scores[a:b], self._powers[a * self._stride : b * self._stride], each.word)
            for a, b, each in zip(starts, stops, sentence, strict=True)
        ]
        contrast = contrast_of(self._powers[starts[0] * self._stride : stops[-1] * self._stride])
        evidence = Evidence.about(Judgement.join(judged), self._calibration.norms, [contrast] * len(sentence))
        # Words that are run together are weaker one by one, and a whole sentence is seldom an accident.
        strength = float(evidence.strength.sum() / np.sqrt(len(sentence)))
        if strength < self._threshold - _LENIENCY or evidence.strength.min() < 0 < self._threshold:
            return []
        self._last_event, words = sentence[-1].stop, tuple(self._words[each.word] for each in sentence)
        start, end = (
            seconds_at(self._origin + at, self._stride, self._front.seconds)
            for at in (sentence[0].start, sentence[-1].stop)
        )
        confidence = float(self._calibration.confidence(evidence).prod())
        return [Event(" ".join(words), start, end, round(confidence, 3), words, round(strength, 3))]
