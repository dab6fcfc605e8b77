"""Spotting words in an endless stream, as a step from a state of fixed size and some samples to the next state."""

from collections.abc import Callable, Container
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints, Singles
from earmark.speech.acoustic.model import AcousticModel, Match
from earmark.speech.decoding.context import BEFORE, BESIDE, Usable, matches_of
from earmark.speech.decoding.frames import FrameState, encode_blocks
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.search import Found, Search, Tokens
from earmark.traceable import both, branch, choose, either, look_up

# In seconds:
_MAY_GO_ON = 0.5  # the pause that ends a sentence which need not end there
_SHARED = 0.08  # of a pause, that two words may both claim
_LONGEST_SENTENCE = 30.0
_SLOWEST = 3  # times its typical length, for a word


class Pending(NamedTuple):
    """The best sentence that has ended and has not been judged. Its `score` is minus infinity if there is none.

    A sentence that starts from `edge` on does not overlap it.
    """

    score: float = -np.inf
    origin: int = 0
    edge: int = 0
    stop: int = 0


class State(NamedTuple):
    """`frames`, `loudness` and `arrivals` are rings, with frame `t` of the stream in row `t % len(ring)`.

    `time` counts the frames so far, `ending` is the score of the best sentence that ended with the latest of them, and
    `settled` is the edge of the latest accepted one. `refused` is the latest that was judged, if it was not accepted.
    """

    front: FrameState
    tokens: Tokens
    frames: Singles
    loudness: Singles
    arrivals: Ints
    pending: Pending = Pending()
    refused: Pending = Pending()
    time: int = 0
    ending: float = -np.inf
    settled: int = 0


class Candidate(NamedTuple):
    """A sentence, and how each of its words matches. The first `earlier` words are a sentence just before it."""

    words: list[Found]
    matches: list[Match]
    earlier: int = 0


class Spotter:
    """Proposes each sentence whose log-likelihood ratio over the filler peaks above `least`, for `accepts` to judge.

    A sentence waits a little if it could go on, or if its last word is one of the `prefixes` of other words.
    Commands that follow each other closely are not talk around each other, so a sentence that was refused is proposed
    again, together with the next.
    """

    def __init__(
        self,
        model: AcousticModel,
        grammar: Grammar,
        least: float,
        accepts: Callable[[Candidate], bool | np.bool_],
        prefixes: Container[int] = (),
    ) -> None:
        self._model, self._least, self._accepts = model, least, accepts
        self._may_continue = np.array(
            [bool(own) or word in prefixes for word, own in zip(grammar.words, grammar.follows, strict=True)]
        )
        self._search, frames_in = Search(grammar, model, endless=True), model.encoder.frames_in
        self._before, self._may_go_on = frames_in(BEFORE), frames_in(_MAY_GO_ON)
        self._shared, self._beside = frames_in(_SHARED), frames_in(_SHARED + BESIDE)
        longest_word = _SLOWEST * max(int(model.typical.frames.max()), int(model.lexicon.states.max()))
        self._longest = max(frames_in(_LONGEST_SENTENCE) * any(grammar.follows), longest_word, self._before)

    def start(self) -> State:
        encoder, tokens = self._model.encoder, self._search.start()
        size = self._before + self._beside + 2 * self._longest + 2
        rings = np.zeros((size, encoder.width), np.float32), np.zeros(size + encoder.delay, np.float32)
        return State(FrameState.start(encoder), tokens, *rings, np.zeros((size, *tokens.arrivals.shape), np.int64))

    def step(self, state: State, samples: Singles) -> State:
        """Take any whole number of blocks. The arrays of `state` are reused."""
        front, frames, loudness = encode_blocks(self._model.encoder, state.front, samples)
        return self.step_frames(state._replace(front=front), frames, loudness)

    def step_frames(self, state: State, frames: Singles, loudness: Singles) -> State:
        """As `step`, for sound that is already encoded. `loudness` runs ahead of `frames` by the encoder's delay."""
        filled = self._model.filled_scores(frames)
        for number in range(len(frames)):
            row = state.time % len(state.frames)
            state.frames[row] = frames[number]
            state.loudness[(state.time + self._model.encoder.delay) % len(state.loudness)] = loudness[number]
            self._search.advance(state.tokens, filled[number : number + 1], state.time, state.arrivals, row)
            state = self._decide(state._replace(time=state.time + 1))
        return state

    def finish(self, state: State) -> State:
        """Judge the sentence that was still waiting for what might follow it."""
        state.tokens.scores[:] = -np.inf
        return self._judge(state) if state.pending.score > -np.inf else state

    def undecided_from(self, state: State) -> int:
        """The frame at which the earliest sentence that may yet be proposed began."""
        earliest = int(state.tokens.origins.min(where=state.tokens.scores > 0, initial=state.time))
        return min(earliest, state.pending.origin) if state.pending.score > -np.inf else earliest

    def _decide(self, state: State) -> State:
        scores, origins = state.tokens.scores, state.tokens.origins
        scores[origins < state.time - self._longest] = -np.inf
        ending = scores[-1].item()
        is_peak = (ending > self._least) & (ending > state.ending)
        is_busy = is_peak | (state.pending.score > -np.inf)
        return branch(is_busy, lambda: self._follow(state, is_peak), lambda: state)._replace(ending=ending)

    def _follow(self, state: State, is_peak: bool) -> State:
        """Judge the pending sentence if it is due, and let one that peaks now take its place."""
        pending, ending, origin = state.pending, state.tokens.scores[-1].item(), state.tokens.origins[-1].item()
        is_better = is_peak & (origin < pending.edge) & (ending > pending.score)
        is_passed, is_waiting = (
            is_peak & (origin >= pending.edge),
            np.logical_not(is_better) & (pending.score > -np.inf),
        )
        is_due = both(is_waiting, lambda: is_passed | self._is_due(state))
        later = branch(is_due, lambda: self._judge(state), lambda: state)
        is_new = is_peak & (origin >= later.settled) & (later.pending.score == -np.inf)
        peak = Pending(ending, origin, np.maximum(state.time - self._shared, origin + 1).item(), state.time)
        return later._replace(pending=choose(is_better | is_new, peak, later.pending))

    def _is_due(self, state: State) -> np.bool_:
        """Whether no path that overlaps the pending sentence can still do better, as a longer word's might."""
        pending, tokens = state.pending, state.tokens
        last_slot = state.arrivals[(pending.stop - 1) % len(state.arrivals), -1, 0]
        may_go_on: np.bool_ = look_up(self._may_continue, last_slot) & (state.time < pending.stop + self._may_go_on)
        has_rival = ((tokens.origins < pending.edge) & (tokens.scores > pending.score)).any()
        return (pending.origin <= state.time - self._longest) | ~(may_go_on | has_rival)

    def _judge(self, state: State) -> State:
        pending, tokens = state.pending, state.tokens
        words = self._search.words(state.arrivals, pending.stop - 1)

        def accept() -> State:
            tokens.scores[tokens.origins < pending.edge] = -np.inf
            return state._replace(pending=Pending(), refused=Pending(), settled=pending.edge)

        def refuse() -> State:
            self._search.drop(tokens, words[-1].slot, pending.origin)  # or it would linger, and hide the next
            return state._replace(pending=Pending(), refused=pending)

        gap = pending.origin - state.refused.edge
        follows_refused = (state.refused.stop > 0) & (gap >= -self._shared) & (gap <= self._beside)
        passes_joined = both(follows_refused, lambda: self._accepts(self._after_refused(state, words)))
        return branch(either(passes_joined, lambda: self._accepts(self._alone(state, words))), accept, refuse)

    def _after_refused(self, state: State, words: list[Found]) -> Candidate:
        earlier = self._search.words(state.arrivals, state.refused.stop - 1)
        return self._candidate(state, earlier, words, Usable(state.refused.origin, state.pending.stop, 0))

    def _alone(self, state: State, words: list[Found]) -> Candidate:
        """In a run of commands, the sound after the latest is probably the next, and is left out."""
        is_in_run = (state.settled > 0) & (state.pending.origin - state.settled <= self._beside)
        stop, ahead = choose(is_in_run, (state.pending.stop, 0), (state.time, self._model.encoder.delay))
        return self._candidate(state, [], words, Usable(state.settled, stop, ahead))

    def _candidate(self, state: State, earlier: list[Found], words: list[Found], usable: Usable) -> Candidate:
        matches = matches_of(self._model, earlier + words, state.frames, state.loudness, usable)
        return Candidate(earlier + words, list(matches), len(earlier))
