"""Spotting words in an endless stream."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Singles
from earmark.audio.endpoints import find_speech
from earmark.audio.stream import PowerStream
from earmark.errors import EarmarkError
from earmark.parallel import one_blas_thread
from earmark.speech.decoding.frames import ScoreStream, seconds_at
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.graph import REST, Found, Graph
from earmark.speech.decoding.recent import Recent
from earmark.speech.lexicon import OTHER, PAUSE
from earmark.speech.recipe import Judgement, Scorer
from earmark.speech.rejection.calibration import Calibration
from earmark.speech.rejection.evidence import Evidence

_WORD_COST = 1.0
_FILLER_COST = 0.25  # a frame, so that a word in noise is at least proposed
_LENIENCY = (30, 42), (0.21, 0.03)  # decibels of contrast, and what they take off the threshold
_TALK_BEFORE, _TALK_AFTER = 0.8, 0.4  # the strength that unbroken talk costs, on each side of a sentence
# In seconds:
_BEFORE, _AFTER = 0.6, 0.3
_STEP = 0.08  # between decisions
_SETTLE, _MAY_GO_ON = 0.02, 0.5  # of pause that ends a sentence: one that must end there, and one that need not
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
        self._graph = Graph.of(allowed, scorer.lexicon, _WORD_COST, endless=True)
        self._front, self._scoring, self._recent = front, ScoreStream(scorer), Recent(scorer)
        self._frames = scorer.pace.frames
        # In scored frames of the stream: where the undecided ones start, where the last event ended, and how far
        # decisions have looked.
        self._open = self._last_event = self._seen = 0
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

    def _advance(self, powers: Singles, last: bool) -> list[Event]:
        scores, powers = self._scoring.push(powers, last)
        if not len(scores):
            return []
        self._recent.extend(scores, powers)
        step, stop, events = self._frames(_STEP), self._recent.stop, []
        while self._seen + step <= stop or (last and self._seen < stop):
            before, self._seen = self._seen, min(self._seen + step, stop)
            # Unless some word's state has just beaten the filler, nothing can have begun.
            if self._is_in_sentence or _filled(self._recent.scores(before, self._seen)).argmax(axis=1).any():
                events += self._decide(last and self._seen == stop)
            memory = self._frames(_LONGEST_SENTENCE if self._is_in_sentence else _MEMORY)
            self._open = max(self._open, self._seen - memory)
        self._recent.forget(self._open - self._frames(_BEFORE))
        return events

    def _decide(self, last: bool) -> list[Event]:
        """Close each sentence on the best path that has been followed by enough pause."""
        start, events = self._open, []
        path = self._graph.best_path(_filled(self._recent.scores(start, self._seen)))
        sentence = []
        for found in self._graph.words_on(path) if (path != REST).any() else ():
            sentence.append(Found(found.word, found.slot, start + found.start, start + found.stop))
            if found.stop < len(path) and path[found.stop] == REST:
                wait = _MAY_GO_ON if self._graph.grammar.follows[found.slot] else _SETTLE
                has_ended = last or len(path) - found.stop >= self._frames(wait)
                if not has_ended or (verdict := self._verdict(sentence, last)) is None:
                    break
                events += verdict
                self._open, sentence = start + found.stop, []
        self._is_in_sentence = bool(sentence)
        return events

    def _verdict(self, sentence: list[Found], last: bool) -> list[Event] | None:
        """The sentence's event, or no event, or None while that depends on whether talk follows."""
        start, stop = sentence[0].start, sentence[-1].stop
        earliest, latest = max(start - self._frames(_BEFORE), self._last_event), stop + self._frames(_AFTER)
        evidence, contrast = self._evidence(sentence, earliest)
        # Words that are run together are weaker one by one, and a whole sentence is seldom an accident.
        strength = float(evidence.strength.sum() / np.sqrt(len(sentence)))
        spare = strength - self._threshold + float(np.interp(contrast, *_LENIENCY))
        spare -= _TALK_BEFORE * self._recent.talk(earliest, start, (start, stop)) / self._frames(_BEFORE)
        after = self._recent.talk(stop, min(latest, self._seen), (start, stop))
        least, most = (_TALK_AFTER * talk / (latest - stop) for talk in (after, after + max(latest - self._seen, 0)))
        if spare < least or evidence.strength.min() < 0 < self._threshold:
            return []
        if spare < most and not last:
            return None
        self._last_event, words = stop, tuple(self._words[each.word] for each in sentence)
        times = (seconds_at(frame, self._scorer.pace.stride, self._front.seconds) for frame in (start, stop))
        confidence = float(self._calibration.confidence(evidence).prod())
        return [Event(" ".join(words), next(times), next(times), round(confidence, 3), words, round(strength, 3))]

    def _evidence(self, sentence: list[Found], earliest: int) -> tuple[Evidence, float]:
        """Judge each word as `recognize` would, with the sound just before it, so that part of a longer word fails."""
        starts = [earliest, *(each.start for each in sentence[1:])]
        stops = [*(each.stop for each in sentence[:-1]), min(sentence[-1].stop + self._frames(_SETTLE), self._seen)]
        judged = [
            self._scorer.judge_span(self._recent.scores(*span), self._recent.powers(*span), each.word)
            for each, *span in zip(sentence, starts, stops, strict=True)
        ]
        contrast = find_speech(self._recent.powers(earliest, stops[-1]))[1]
        return Evidence.about(Judgement.join(judged), self._calibration.norms, [contrast] * len(sentence)), contrast


def _filled(scores: Singles) -> Singles:
    """With the pause's column standing for anything that is not a word."""
    filled = scores.copy()
    filled[:, PAUSE] = filled[:, OTHER] = np.maximum(scores[:, OTHER] - _FILLER_COST, 0)
    return filled
