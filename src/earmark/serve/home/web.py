"""Making an HTTP request for an event."""

import http.client
import json
import logging
import queue
import threading
from typing import Any
from urllib.parse import quote, urlsplit

from earmark.errors import EarmarkError
from earmark.serve.home.settings import Action
from earmark.speech.decoding.events import Event

_log = logging.getLogger("earmark")
_PATIENCE_SECONDS, _MOST_WAITING = 10, 5
_CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}


def host_of(url: str) -> tuple[str, str]:
    """Its scheme, and its host and port."""
    try:
        is_sound = (parts := urlsplit(url)).scheme in _CONNECTIONS and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or {"@", "{"} & set(parts.netloc):
        raise EarmarkError("its url must be as http://HOST/PATH or https://HOST/PATH. Put any password in its headers.")
    return parts.scheme, parts.netloc


class Host:
    """Its requests go in order, so that "off" never overtakes "on". No redirect is followed, and no proxy is used."""

    def __init__(self, scheme: str, address: str) -> None:
        self._scheme, self._address, self._waiting = scheme, address, queue.Queue[tuple[Action, Event]](_MOST_WAITING)
        threading.Thread(target=self._serve, daemon=True).start()

    def request(self, action: Action, event: Event) -> None:
        try:
            self._waiting.put_nowait((action, event))
        except queue.Full:
            _log.warning("%s: is too slow, so the request for '%s' is dropped.", self._address, event.word)

    def wait(self) -> None:
        self._waiting.join()

    def _serve(self) -> None:
        while True:
            action, event = self._waiting.get()
            try:
                if not 200 <= (status := self._send(action, event.word)) < 300:
                    raise ValueError(f"status {status}")
            except (OSError, ValueError, TypeError, http.client.HTTPException) as error:
                _log.warning("%s: the request for '%s' failed (%s).", self._address, event.word, error)
            finally:
                self._waiting.task_done()

    def _send(self, action: Action, word: str) -> int:
        parts = urlsplit(action.url.replace("{word}", quote(word, safe="").replace(".", "%2E")))
        target = quote(parts._replace(scheme="", netloc="", fragment="").geturl() or "/", safe="%/?=&+,:;@!$'()*~[]")
        body = None if action.json is None else json.dumps(_filled(action.json, word)).encode()
        headers = ({"Content-Type": "application/json"} if body else {}) | action.headers
        connection = _CONNECTIONS[self._scheme](self._address, timeout=_PATIENCE_SECONDS)
        try:
            connection.request(action.method.upper(), target, body, headers)
            return int(connection.getresponse().status)
        finally:
            connection.close()


def _filled(value: Any, word: str) -> Any:
    if isinstance(value, dict):
        return {key: _filled(each, word) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, word) for each in value]
    return value.replace("{word}", word) if isinstance(value, str) else value
