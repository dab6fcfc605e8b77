"""The default listener as a function from a state and a block of samples to the next state and at most one event."""

from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from earmark.arrays import Ints, Singles
from earmark.audio.sound import RATE
from earmark.export.low_pass import LowPass
from earmark.export.tracer import scan
from earmark.speech.decoding.acceptance import spotter_for
from earmark.speech.decoding.frames import block_samples, encode_blocks, start_of
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.spotter import Candidate, State
from earmark.speech.detection.detector import Verdicts
from earmark.speech.recognizer import Recognizer
from earmark.traceable import branch, choose, vector

NO_WORD = -1
_FRAMES = 4  # in a step. Reading the weights takes most of the time, and they are read once for all its frames
_NOTHING = np.array([[NO_WORD, 0, 0]])
_LOUDEST = 1e6  # of a sample; beyond it, or not a number, it is a fault that must not get into the state


class Waiting(NamedTuple):
    """Words to be reported, one in each step, as two may be accepted at a frame. A row has a word, start and stop."""

    found: Ints
    confidences: Singles

    def add(self, candidate: Candidate, verdicts: Verdicts) -> None:
        for found, confidence in zip(candidate.words, verdicts.confidence, strict=True):
            row = (self.found[:-1, 0] > NO_WORD).sum()
            self.found[row], self.confidences[row] = vector(found.word, found.start, found.stop), confidence

    def rest(self) -> Waiting:
        """Without the first."""
        return Waiting(np.concatenate([self.found[1:], _NOTHING]), np.concatenate([self.confidences[1:], [0.0]]))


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
        self.block = _FRAMES * block_samples(self._encoder)
        any_word = Grammar.of_any(range(len(model.words)), repeated=False)
        self._low_pass = LowPass(rate, block_samples(self._encoder)) if rate < RATE else None
        self._spotter = partial(spotter_for, model, model.thresholds, any_word)

    def start(self) -> StepState:
        unfiltered = self._low_pass.start() if self._low_pass else np.zeros(0, np.float32)
        waiting = Waiting(_NOTHING.repeat(2 * _FRAMES, axis=0), np.zeros(2 * _FRAMES, np.float32))
        return StepState(unfiltered, self._spotter(lambda *_: None).start(), waiting)

    def __call__(self, state: StepState, samples: Any) -> tuple[StepState, Heard]:
        unfiltered, samples = state.unfiltered, np.where(abs(samples) < _LOUDEST, samples, 0)
        if self._low_pass:
            unfiltered, samples = self._low_pass.step(unfiltered, samples)
        front, *encoded = encode_blocks(self._encoder, state.spotter.front, samples[:, None])
        without_front = state.spotter._replace(front=cast(Any, None))
        # Unrolled, the loop over frames would put the whole detector in the graph once for each.
        (spotter, waiting), _ = scan(self._spot, (without_front, state.waiting), tuple(encoded))
        return StepState(unfiltered, spotter._replace(front=front), waiting.rest()), self._first(waiting, spotter.time)

    def _spot(self, state: tuple[State, Waiting], frame: tuple[Singles, Singles]) -> tuple[tuple[State, Waiting], None]:
        (spotter, waiting), (features, loudness) = state, frame

        def report(candidate: Candidate, verdicts: Verdicts, margin: float) -> None:
            branch(margin >= 0, lambda: waiting.add(candidate, verdicts), lambda: None)

        return (self._spotter(report).step_frames(spotter, features[None], loudness[None]), waiting), None

    def _first(self, waiting: Waiting, time: int) -> Heard:
        seconds, found = self._encoder.frame_seconds, waiting.found[0]
        ago = np.minimum(bool(self._low_pass) * seconds - start_of(self._encoder, found[1:] - time), time * seconds)
        return Heard(found[0], *choose(found[0] > NO_WORD, (ago[0], ago[1], waiting.confidences[0]), (0.0, 0.0, 0.0)))
