"""What the studio does with a stream from a microphone: making a take, and trying the model."""

import secrets
from dataclasses import dataclass, replace

import numpy as np

from earmark.arrays import Singles
from earmark.audio.sound import Sound, check_extent
from earmark.audio.utterances import Utterance, UtteranceFinder
from earmark.errors import EarmarkError
from earmark.serve.studio.trash import Gone
from earmark.speech.corpus import NOISE, OTHER
from earmark.speech.decoding.events import Event, Kind
from earmark.speech.recognizer import Recognizer

_LONGEST = {NOISE: 10, OTHER: 30}  # seconds; these have no end of their own
_KEPT_SECONDS, _MARGIN = 12, 0.3
_HUSH = 0.6  # seconds of pause between two attempts
_KEPT_ATTEMPTS = 100


class Recorder:
    """One take. A word's ends when the speaker stops."""

    def __init__(self, word: str, rate: float) -> None:
        check_extent("The stream", 0, rate)
        self._limit, self._rate = _LONGEST.get(word), rate
        self._finder, self._blocks, self._samples = UtteranceFinder(rate), list[Singles](), 0

    def push(self, block: Singles, last: bool) -> Sound | None:
        if self._limit:
            self._blocks.append(block)
            self._samples += len(block)
            is_over = last or self._samples >= self._limit * self._rate
            return Sound.of(np.concatenate(self._blocks), self._rate, "The recording") if is_over else None
        if found := self._finder.push(block, last):
            return found.sound
        if last or self._finder.has_waited_long:
            raise EarmarkError("Nothing was heard. Come closer to the microphone, and try again.")
        return None


@dataclass(frozen=True)
class Attempt:
    """Something that was said, from `start` seconds into its stream. `word` is None if it fired nothing."""

    id: str
    start: float
    sound: Sound
    word: str | None
    kind: Kind = "word"

    @staticmethod
    def new(start: float, sound: Sound, word: str | None, kind: Kind = "word") -> Attempt:
        return Attempt(secrets.token_hex(8), start, sound, word, kind)


class Attempts:
    """The latest ones, in memory only."""

    def __init__(self) -> None:
        self._by_id: dict[str, Attempt] = {}

    def keep(self, attempt: Attempt) -> Attempt:
        self._by_id = dict(list((self._by_id | {attempt.id: attempt}).items())[-_KEPT_ATTEMPTS:])
        return attempt

    def __getitem__(self, id: str) -> Attempt:
        if (attempt := self._by_id.get(id)) is None:
            raise Gone("That attempt is no longer kept. Say it again.")
        return attempt


class Trial:
    """Listens as `earmark listen` does, and also reports speech that fired nothing.

    A word is reported at once, and again under the same id when the whole utterance around it is known.
    """

    def __init__(self, model: Recognizer, wake: str | None, rate: float) -> None:
        self._finder, self._rate = UtteranceFinder(rate, _HUSH), rate
        self._recent, self._samples, self._settled = np.empty(0, np.float32), 0, 0.0
        self._fired, self._waiting = list[tuple[Event, Attempt]](), list[Utterance]()
        self.switch(model, wake)

    def switch(self, model: Recognizer, wake: str | None) -> None:
        """Go on with another model, which first hears again whatever the last one had not yet reported."""
        self._listener = model.listener(self._rate, wake=wake)
        self._first = self._given = max(round(self._settled * self._rate), self._samples - len(self._recent))

    def push(self, block: Singles, last: bool) -> list[Attempt]:
        self._recent = np.concatenate([self._recent, block])
        self._samples += len(block)
        events, now = self._events(last), self._samples / self._rate
        self._recent = self._recent[-int(_KEPT_SECONDS * self._rate) - len(block) :]
        attempts = list(map(self._around, events))
        self._fired = [pair for pair in self._fired if pair[0].end > now - _KEPT_SECONDS]
        self._fired += (pair for pair in zip(events, attempts, strict=True) if pair[0].kind != "timeout")
        self._waiting += filter(None, [self._finder.push(block, last)])
        # The listener may still be deciding about an utterance that has only just ended.
        while self._waiting and (last or self._waiting[0].end < self._first / self._rate + self._listener.settled):
            self._settled = max(self._settled, self._waiting[0].end)
            attempts += self._whole(self._waiting.pop(0))
        self._settled = max([self._settled, *(event.end for event in events)])
        return attempts

    def _events(self, last: bool) -> list[Event]:
        """With times from the start of the stream."""
        unheard, self._given = self._recent[len(self._recent) - (self._samples - self._given) :], self._samples
        events = self._listener.push(unheard) + (self._listener.finish() if last else [])
        return [event.shifted(self._first / self._rate) for event in events]

    def _around(self, event: Event) -> Attempt:
        origin = self._samples - len(self._recent)
        first, stop = (max(int(time * self._rate) - origin, 0) for time in (event.start - _MARGIN, event.end + _MARGIN))
        sound = Sound(self._recent[first:stop].copy(), self._rate)
        return Attempt.new((origin + first) / self._rate, sound, event.word, event.kind)

    def _whole(self, said: Utterance) -> list[Attempt]:
        inside = [attempt for event, attempt in self._fired if event.start < said.end and event.end > said.start]
        if not inside:
            return [Attempt.new(said.start, said.sound, None)]
        return [replace(inside[0], start=said.start, sound=said.sound)] if len(inside) == 1 else []
