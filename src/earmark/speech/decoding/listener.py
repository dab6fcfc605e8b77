"""Listening to samples at any rate, in pieces of any size."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from numpy.typing import ArrayLike

from earmark.arrays import Floats, Singles
from earmark.audio.stream import BlockStream
from earmark.errors import EarmarkError
from earmark.parallel import one_blas_thread
from earmark.speech.decoding.acceptance import spotter_for
from earmark.speech.decoding.events import USUAL_WAIT, Event, Kind, WakeGate
from earmark.speech.decoding.frames import block_samples, seconds_at, trailing_samples
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.search import Found
from earmark.speech.decoding.spotter import Candidate
from earmark.speech.detection.detector import Verdicts, sigmoid
from earmark.speech.detection.vocabulary import Vocabulary

_NEAR = 2.5  # log odds below the threshold, within which a rejected sentence is a near miss


class Listener:
    """`push` samples as they come, and `finish` at the end. However they are cut up, the events are the same.

    `Recognizer.listener` makes one.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        thresholds: Floats,
        rate: float,
        grammar: str | None = None,
        wake: str | None = None,
        wait: float = USUAL_WAIT,
        near_misses: bool = False,
    ) -> None:
        self._vocabulary, self._encoder = vocabulary, vocabulary.acoustic.encoder
        self._wake = None if wake is None else vocabulary.number_of(wake)
        commands = [word for word in range(len(vocabulary.words)) if word != self._wake]
        allowed = (
            Grammar.of_any(commands, repeated=False) if grammar is None else Grammar.parse(grammar, vocabulary.words)
        )
        if self._wake is not None:
            if self._wake in (allowed.words[slot] for slot in allowed.first):
                raise EarmarkError(f"The grammar starts with '{wake}', which is the wake word. Leave it out there.")
            allowed = allowed.woken_by(self._wake)
        self._gate, self._wants_near_misses = None if wake is None else WakeGate(wait), near_misses
        self._blocks = BlockStream(rate, vocabulary.trained_on.rate, block_samples(self._encoder))
        self._spotter = spotter_for(vocabulary, thresholds, allowed, self._report)
        self._state, self._heard, self._is_finished = self._spotter.start(), list[Event](), False

    @property
    def seconds(self) -> float:
        """Of all that has been pushed."""
        return self._blocks.seconds

    @property
    def settled(self) -> float:
        """The seconds before which no event is still to come."""
        return self._seconds_at(self._spotter.undecided_from(self._state))

    def push(self, samples: ArrayLike) -> list[Event]:
        """`samples` is (frames,) or (frames, channels), as floats or as integers that use their type's range."""
        if self._is_finished:
            raise EarmarkError("This listener has finished. Make a new one.")
        for blocks in self._blocks.push(samples):
            self._step(blocks)
        return self._reported()

    def events(self, blocks: Iterable[ArrayLike]) -> Iterator[Event]:
        """Push each block, and finish."""
        for block in blocks:
            yield from self.push(block)
        yield from self.finish()

    def finish(self) -> list[Event]:
        """The events that were still waiting for more sound."""
        if not self._is_finished:
            self._is_finished = True
            if len(rest := self._blocks.finish(trailing_samples(self._encoder))):
                self._step(rest)
            self._state = self._spotter.finish(self._state)
        return self._reported()

    def _step(self, samples: Singles) -> None:
        with one_blas_thread:
            self._state = self._spotter.step(self._state, samples)

    def _reported(self) -> list[Event]:
        heard, self._heard = self._heard, []
        if not self._gate:
            return heard
        admitted = [own for event in heard for own in self._gate.admit(event)]
        return [*admitted, *self._gate.reach(self.settled)]

    def _report(self, candidate: Candidate, verdicts: Verdicts, margin: float) -> None:
        if margin >= 0:
            for first, stop in pairwise(dict.fromkeys([0, candidate.earlier, len(candidate.words)])):
                command = first + (candidate.words[first].word == self._wake)
                self._note(candidate.words, verdicts, slice(first, command), "wake")
                self._note(candidate.words, verdicts, slice(command, stop), "word")
        elif margin > -_NEAR and self._wants_near_misses and not candidate.earlier:
            self._note(candidate.words, verdicts, slice(None), "near miss")

    def _note(self, sentence: list[Found], verdicts: Verdicts, part: slice, kind: Kind) -> None:
        if found := sentence[part]:
            words = tuple(self._vocabulary.words[each.word] for each in found)
            start, end = self._seconds_at(found[0].start), self._seconds_at(found[-1].stop)
            confidence, strength = float(verdicts.confidence[part].prod()), float(sigmoid(verdicts.odds[part]).min())
            self._heard.append(
                Event(" ".join(words), start, end, round(confidence, 3), words, round(strength, 3), kind)
            )

    def _seconds_at(self, frame: int) -> float:
        return seconds_at(self._encoder, frame, self._blocks.seconds)
