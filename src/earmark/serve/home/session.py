"""One long stretch of listening, over which the model's file may change and the microphone may come and go."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from earmark.arrays import Array
from earmark.audio.sound import RATE
from earmark.errors import EarmarkError
from earmark.saving import version_of
from earmark.speech.decoding.events import Event
from earmark.speech.decoding.listener import Listener
from earmark.speech.recognizer import Recognizer

_log = logging.getLogger("earmark")
_CHECK_SECONDS = 1.0


class Session:
    """`load` reads the model at `path`, and `listen` makes a listener from one, for a rate.

    `on_words` is told each later model's words, and `on_block` of each block, with its rate and its start in seconds.
    """

    def __init__(
        self, path: Path, load: Callable[[], Recognizer], listen: Callable[[Recognizer, int], Listener]
    ) -> None:
        self._path, self._load, self._listen = path, load, listen
        self._version, self._checked, self.model = version_of(path), time.monotonic(), load()
        listen(self.model, RATE)  # so that a wrong option shows before anything is opened
        self.on_words: Callable[[Sequence[str]], None] = lambda _: None
        self.on_block: Callable[[Array, float, float], None] = lambda *_: None

    def events(self, blocks: Iterable[tuple[int, Array]]) -> Iterator[Event]:
        """For blocks with their rates. Times run on from one listener to the next."""
        listener, form, offset = None, None, 0.0
        for rate, block in blocks:
            changed = self._changed_model(rate)
            if listener is None or changed or form != (rate, block.shape[1:]):
                if listener:
                    yield from _shifted(listener.finish(), offset)
                    offset += listener.seconds
                if changed:
                    self.model = changed
                    self.on_words(changed.words)
                listener, form = self._listen(self.model, rate), (rate, block.shape[1:])
            self.on_block(block, rate, offset + listener.seconds)
            yield from _shifted(listener.push(block), offset)
        yield from _shifted(listener.finish() if listener else [], offset)

    def _changed_model(self, rate: int) -> Recognizer | None:
        if time.monotonic() < self._checked + _CHECK_SECONDS:
            return None
        self._checked = time.monotonic()
        if (version := version_of(self._path)) in (None, self._version):
            return None
        self._version = version
        try:
            self._listen(model := self._load(), rate)
        except EarmarkError as error:
            _log.warning("%s The earlier model stays in use.", error)
            return None
        _log.warning("%s: has changed, and is now in use.", self._path)
        return model


def _shifted(events: list[Event], offset: float) -> list[Event]:
    return [event.shifted(offset) for event in events]
