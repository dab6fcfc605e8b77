"""From an event to all that should happen. None of it makes the listener wait."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from earmark.errors import EarmarkError
from earmark.serve.home.mqtt import Mqtt, check_topic
from earmark.serve.home.programs import Program
from earmark.serve.home.settings import Action, Settings
from earmark.serve.home.web import Host, host_of
from earmark.speech.decoding.events import Event
from earmark.speech.decoding.grammar import Grammar

_log = logging.getLogger("earmark")
Effect = Callable[[Event], None]


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except EarmarkError as error:
        raise EarmarkError(f"{place}: {error}") from error


class Actions:
    """All of the `settings` are checked here, before anything is heard."""

    def __init__(self, settings: Settings, words: Sequence[str]) -> None:
        self._settings, self._programs, self._hosts = settings, list[Program](), dict[tuple[str, str], Host]()
        with _naming(f"{settings.path}, [mqtt]"):
            self._mqtt = Mqtt(settings.broker, settings.path.parent) if settings.broker else None
        self._words, self._grammars, self._effects = list(words), list[Grammar | None](), list[list[Effect]]()
        for number, action in enumerate(settings.actions, 1):
            with _naming(f"{settings.path}, action {number}"):
                self._grammars.append(Grammar.parse(action.say, words) if action.say else None)
                self._effects.append(list(self._effects_of(action)))
        if self._mqtt:
            self._mqtt.start(words)

    def _effects_of(self, action: Action) -> Iterator[Effect]:
        if action.run:
            self._programs.append(Program(action.run, appends_word=False, folder=self._settings.path.parent))
            yield self._programs[-1]
        if action.topic and self._mqtt:
            check_topic(action.topic)
            yield partial(self._mqtt.act, action)
        if action.url:
            if (key := host_of(action.url)) not in self._hosts:
                self._hosts[key] = Host(*key)
            yield partial(self._hosts[key].request, action)

    def follow(self, words: Sequence[str]) -> None:
        """The model has changed, and these are its words. An action that names one that has gone lies idle."""
        self._words = list(words)
        for number, action in enumerate(self._settings.actions):
            try:
                self._grammars[number] = Grammar.parse(action.say, words) if action.say else None
            except EarmarkError as error:
                self._grammars[number] = Grammar()
                _log.warning("%s, action %d: %s", self._settings.path, number + 1, error)
        if self._mqtt:
            self._mqtt.announce(words)

    def __call__(self, event: Event) -> None:
        said = [self._words.index(word) for word in event.words]
        if self._mqtt:
            self._mqtt.report(event)
        for action, grammar, effects in zip(self._settings.actions, self._grammars, self._effects, strict=True):
            if action.on == event.kind and (grammar is None or grammar.allows(said)):
                for effect in effects:
                    effect(event)

    def wait(self) -> None:
        """Until the programs have ended, and the requests have been answered."""
        for program in self._programs:
            program.wait()
        for host in self._hosts.values():
            host.wait()

    def close(self) -> None:
        if self._mqtt:
            self._mqtt.close()
