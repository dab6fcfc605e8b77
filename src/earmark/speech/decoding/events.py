"""What a listener reports, and how a wake word lets commands through."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from earmark.errors import EarmarkError

Kind = Literal["word", "wake", "timeout", "near miss"]
USUAL_WAIT = 5.0  # seconds


@dataclass(frozen=True)
class Event:
    """A word or, under a grammar, a sentence of `words` joined by spaces. Times are seconds into the stream.

    `confidence` and `strength` are as in `Recognition`. A sentence has its weakest word's strength.
    The `kind` is "word", unless a wake word or near misses were asked for. A "timeout" repeats its "wake" event,
    at the time when the wait ran out.
    """

    word: str
    start: float
    end: float
    confidence: float
    words: tuple[str, ...]
    strength: float
    kind: Kind = "word"

    def shifted(self, seconds: float) -> Event:
        """As it would be in a stream that started that much earlier."""
        return replace(self, start=round(self.start + seconds, 3), end=round(self.end + seconds, 3))


class WakeGate:
    """After each waking, it lets through one command that starts within `wait` seconds."""

    def __init__(self, wait: float) -> None:
        if not 0 < wait < math.inf:
            raise EarmarkError(f"The wait must be a number of seconds above 0, not {wait}.")
        self._wait = wait
        self._timeout: Event | None = None

    def admit(self, event: Event) -> Iterator[Event]:
        yield from self.reach(event.start)
        if event.kind == "wake":
            deadline = round(event.end + self._wait, 3)
            self._timeout = replace(event, start=deadline, end=deadline, kind="timeout")
        elif event.kind == "word":
            if not self._timeout:
                return
            self._timeout = None
        yield event

    def reach(self, seconds: float) -> Iterator[Event]:
        """Nothing that started before this time is still to come."""
        if (timeout := self._timeout) and seconds > timeout.start:
            self._timeout = None
            yield timeout
