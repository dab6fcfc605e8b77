"""What the studio does with a stream from a microphone: making a take, and trying the model."""

import secrets
from dataclasses import dataclass, replace

import numpy as np

from earmark.arrays import Singles
from earmark.audio.sound import Sound, check_extent
from earmark.audio.utterances import Utterance, UtteranceFinder
from earmark.errors import EarmarkError
from earmark.serve.studio.workspace import Gone
from earmark.speech.corpus import NOISE, OTHER
from earmark.speech.decoding.events import Event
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

    @staticmethod
    def new(start: float, sound: Sound, word: str | None) -> "Attempt":
        return Attempt(secrets.token_hex(8), start, sound, word)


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

    def __init__(self, model: Recognizer, rate: float) -> None:
        self._listener, self._finder, self._rate = model.listener(rate), UtteranceFinder(rate, _HUSH), rate
        self._recent, self._samples = np.empty(0, np.float32), 0
        self._fired, self._waiting = list[tuple[Event, Attempt]](), list[Utterance]()
        encoder = model.acoustic.encoder
        self._patience = (encoder.delay + encoder.block) * encoder.frame_seconds + _MARGIN

    def push(self, block: Singles, last: bool) -> list[Attempt]:
        events = self._listener.push(block) + (self._listener.finish() if last else [])
        self._recent = np.concatenate([self._recent[-int(_KEPT_SECONDS * self._rate) :], block])
        self._samples += len(block)
        attempts, now = list(map(self._around, events)), self._samples / self._rate
        self._fired = [pair for pair in self._fired if pair[0].end > now - _KEPT_SECONDS]
        self._fired += zip(events, attempts, strict=True)
        self._waiting += filter(None, [self._finder.push(block, last)])
        # The listener may still be deciding about an utterance that has only just ended.
        while self._waiting and (last or self._waiting[0].end + self._patience < now):
            attempts += self._whole(self._waiting.pop(0))
        return attempts

    def _around(self, event: Event) -> Attempt:
        origin = self._samples - len(self._recent)
        first, stop = (max(int(time * self._rate) - origin, 0) for time in (event.start - _MARGIN, event.end + _MARGIN))
        return Attempt.new(
            (origin + first) / self._rate, Sound(self._recent[first:stop].copy(), self._rate), event.word
        )

    def _whole(self, said: Utterance) -> list[Attempt]:
        inside = [attempt for event, attempt in self._fired if event.start < said.end and event.end > said.start]
        if not inside:
            return [Attempt.new(said.start, said.sound, None)]
        return [replace(inside[0], start=said.start, sound=said.sound)] if len(inside) == 1 else []
