"""Spotting words in an endless stream, as a step from a state of fixed size and some samples to the next state."""

from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints, Singles
from earmark.speech.acoustic.model import AcousticModel, Match
from earmark.speech.decoding.context import BEFORE, BESIDE, matches_of
from earmark.speech.decoding.frames import FrameState, encode_blocks
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.search import Found, Search, Tokens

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
        accepts: Callable[[Candidate], bool],
        prefixes: Container[int] = (),
    ) -> None:
        self._model, self._least, self._accepts = model, least, accepts
        self._may_continue = [
            bool(own) or word in prefixes for word, own in zip(grammar.words, grammar.follows, strict=True)
        ]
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
            self._search.advance(state.tokens, filled[number : number + 1], state.time, state.arrivals[row : row + 1])
            state = self._decide(state._replace(time=state.time + 1))
        return state

    def finish(self, state: State) -> State:
        """Judge the sentence that was still waiting for what might follow it."""
        state.tokens.scores[:] = -np.inf
        return self._judge(state)

    def undecided_from(self, state: State) -> int:
        """The frame at which the earliest sentence that may yet be proposed began."""
        earliest = int(state.tokens.origins.min(where=state.tokens.scores > 0, initial=state.time))
        return min(earliest, state.pending.origin) if state.pending.score > -np.inf else earliest

    def _decide(self, state: State) -> State:
        scores, origins, pending = state.tokens.scores, state.tokens.origins, state.pending
        scores[origins < state.time - self._longest] = -np.inf
        ending, origin = float(scores[-1]), int(origins[-1])
        is_peak = ending > max(self._least, state.ending)
        is_better = is_peak and origin < pending.edge and ending > pending.score
        if pending.score > -np.inf and not is_better and (self._is_due(state) or (is_peak and origin >= pending.edge)):
            state = self._judge(state)
        if is_better or (is_peak and state.pending.score == -np.inf and origin >= state.settled):
            state = state._replace(
                pending=Pending(ending, origin, max(state.time - self._shared, origin + 1), state.time)
            )
        return state._replace(ending=ending)

    def _is_due(self, state: State) -> bool:
        """Whether no path that overlaps the pending sentence can still do better, as a longer word's might."""
        pending, tokens = state.pending, state.tokens
        if pending.origin <= state.time - self._longest:
            return True
        last_slot = state.arrivals[(pending.stop - 1) % len(state.arrivals), -1, 0]
        if self._may_continue[last_slot] and state.time < pending.stop + self._may_go_on:
            return False
        return not (tokens.scores[tokens.origins < pending.edge] > pending.score).any()

    def _judge(self, state: State) -> State:
        if (pending := state.pending).score == -np.inf:
            return state
        words = self._search.words(state.arrivals, pending.stop - 1)
        if not any(map(self._accepts, self._candidates(state, words))):
            self._search.drop(state.tokens, words[-1].slot, pending.origin)  # or it would linger, and hide the next
            return state._replace(pending=Pending(), refused=pending)
        state.tokens.scores[state.tokens.origins < pending.edge] = -np.inf
        return state._replace(pending=Pending(), refused=Pending(), settled=pending.edge)

    def _candidates(self, state: State, words: list[Found]) -> Iterator[Candidate]:
        """In a run of commands, the sound after the latest is probably the next, and is left out."""
        pending, refused = state.pending, state.refused

        def candidate(earlier: list[Found], within: range, ahead: int) -> Candidate:
            matches = matches_of(self._model, earlier + words, state.frames, state.loudness, within, ahead)
            return Candidate(earlier + words, list(matches), len(earlier))

        if refused.stop and -self._shared <= pending.origin - refused.edge <= self._beside:
            earlier = self._search.words(state.arrivals, refused.stop - 1)
            yield candidate(earlier, range(refused.origin, pending.stop), 0)
        if state.settled and pending.origin - state.settled <= self._beside:
            yield candidate([], range(state.settled, pending.stop), 0)
        else:
            yield candidate([], range(state.settled, state.time), self._model.encoder.delay)
