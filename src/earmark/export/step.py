"""The default listener as a function from a state and a block of samples to the next state and at most one event."""

from functools import partial
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints, Singles
from earmark.audio.sound import RATE
from earmark.export.low_pass import LowPass
from earmark.speech.decoding.acceptance import spotter_for
from earmark.speech.decoding.frames import block_samples, start_of
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.spotter import Candidate, State
from earmark.speech.detection.detector import Verdicts
from earmark.speech.recognizer import Recognizer
from earmark.traceable import branch, choose, vector

NO_WORD = -1
_LOUDEST = 1e6  # of a sample; beyond it, or not a number, it is a fault that must not get into the state


class Waiting(NamedTuple):
    """Two words may be accepted at once, so one waits. A row of `found` has a word, its start and its stop."""

    found: Ints
    confidences: Singles

    def add(self, candidate: Candidate, verdicts: Verdicts) -> None:
        for found, confidence in zip(candidate.words, verdicts.confidence, strict=True):
            row = (self.found[:, 0] > NO_WORD).sum()
            self.found[row], self.confidences[row] = vector(found.word, found.start, found.stop), confidence

    def rest(self) -> Waiting:
        """Without the first."""
        return Waiting(np.concatenate([self.found[1:], [[NO_WORD, 0, 0]]]), self.confidences[np.array([1, 0])])


class StepState(NamedTuple):
    unfiltered: Singles
    spotter: State
    waiting: Waiting


class Heard(NamedTuple):
    """`start` and `end` are in seconds before the end of the block. With `NO_WORD`, the rest are zero."""

    word: int
    start: float
    end: float
    confidence: float


class Step:
    def __init__(self, model: Recognizer) -> None:
        self._encoder, rate = model.acoustic.encoder, model.trained_on.rate
        self.block, any_word = block_samples(self._encoder), Grammar.of_any(range(len(model.words)), repeated=False)
        self._low_pass = LowPass(rate, self.block) if rate < RATE else None
        self._spotter = partial(spotter_for, model, model.thresholds, any_word)

    def start(self) -> StepState:
        unfiltered = self._low_pass.start() if self._low_pass else np.zeros(0, np.float32)
        waiting = Waiting(np.array([[NO_WORD, 0, 0]] * 2), np.zeros(2, np.float32))
        return StepState(unfiltered, self._spotter(lambda *_: None).start(), waiting)

    def __call__(self, state: StepState, samples: Singles) -> tuple[StepState, Heard]:
        def report(candidate: Candidate, verdicts: Verdicts, margin: np.float64) -> None:
            branch(margin >= 0, lambda: state.waiting.add(candidate, verdicts), lambda: None)

        unfiltered, samples = state.unfiltered, np.where(abs(samples) < _LOUDEST, samples, 0)
        if self._low_pass:
            unfiltered, samples = self._low_pass.step(unfiltered, samples)
        later, first = self._spotter(report).step(state.spotter, samples[:, None]), state.waiting.found[0]
        ago = bool(self._low_pass) * self._encoder.frame_seconds - start_of(self._encoder, first[1:] - later.time)
        times = np.minimum(ago, later.time * self._encoder.frame_seconds)
        details = choose(first[0] > NO_WORD, (times[0], times[1], state.waiting.confidences[0]), (0.0, 0.0, 0.0))
        return StepState(unfiltered, later, state.waiting.rest()), Heard(first[0], *details)
