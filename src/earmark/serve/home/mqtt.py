"""Events as MQTT messages, and Home Assistant's discovery of them."""

import json
import logging
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from earmark.errors import EarmarkError
from earmark.serve.home.settings import Action, Broker
from earmark.speech.decoding.events import Event

_log = logging.getLogger("earmark")
_PATIENCE_SECONDS, _LONGEST_RETRY_SECONDS = 3, 15
_OTHER_EVENTS = "wake", "timeout", "sentence"


def check_topic(topic: str) -> None:
    if re.search(r"[+#\0]", topic):
        raise EarmarkError(f"its topic, {topic!r}, may not hold + or #.")


class Mqtt:
    """Keeps connecting until it is closed. What is heard meanwhile is reported, and is not sent late."""

    def __init__(self, broker: Broker, folder: Path) -> None:
        try:
            from paho.mqtt import client, enums
        except ImportError:
            raise EarmarkError("MQTT needs the 'mqtt' extra (pip install paho-mqtt).") from None
        if not re.fullmatch(r"[A-Za-z0-9_-]+", broker.name):
            raise EarmarkError("its name may hold only plain letters, digits, _ and -.")
        self._broker, self._words, self._has_complained, self._has_tried = broker, list[str](), False, threading.Event()
        self._client = client.Client(enums.CallbackAPIVersion.VERSION2)
        is_secure = broker.tls or bool(broker.ca_file)
        try:
            if is_secure:
                self._client.tls_set(str(folder / broker.ca_file) if broker.ca_file else None)
            self._client.connect_async(broker.host, broker.port or (8883 if is_secure else 1883))
        except (OSError, ValueError) as error:
            raise EarmarkError(f"its host, port or ca_file is wrong ({error}).") from error
        if broker.username:
            self._client.username_pw_set(broker.username, broker.password(folder))
        self._client.will_set(self._topic("status"), "offline", qos=1, retain=True)
        self._client.reconnect_delay_set(1, _LONGEST_RETRY_SECONDS)
        self._client.on_connect = self._on_connect
        self._client.on_connect_fail = lambda *_: self._complain("cannot be reached, or its certificate is not trusted")
        self._client.on_disconnect = lambda _, __, ___, reason, ____: (
            self._complain("has gone") if reason.is_failure else None
        )

    def start(self, words: Sequence[str]) -> None:
        """Waits a moment for the connection, so that the first command is not lost."""
        self._words = list(words)
        self._client.loop_start()
        self._has_tried.wait(_PATIENCE_SECONDS)

    def announce(self, words: Sequence[str]) -> None:
        """Home Assistant makes an event entity of this."""
        self._words, name = list(words), self._broker.name
        entity = {
            "name": "Heard",
            "unique_id": f"{name}_heard",
            "state_topic": self._topic("event"),
            "availability_topic": self._topic("status"),
            "event_types": list(dict.fromkeys([*words, *_OTHER_EVENTS])),
            "device": {"identifiers": [name], "name": name, "sw_version": metadata.version("earmark")},
        }
        if self._broker.discovery:
            self._client.publish(f"homeassistant/event/{name}/config", json.dumps(entity), retain=True)

    def report(self, event: Event) -> None:
        name = event.kind if event.kind != "word" else event.word if len(event.words) == 1 else "sentence"
        self._publish(self._topic("event"), json.dumps({"event_type": name, **vars(event)}), False, event)

    def act(self, action: Action, event: Event) -> None:
        level = re.sub(r"[/+#$]", "_", event.word)  # a word is one level of a topic, and no wildcard
        self._publish(
            action.topic.replace("{word}", level), action.payload.replace("{word}", event.word), action.retain, event
        )

    def close(self) -> None:
        with suppress(RuntimeError):  # it is not connected, and the will has said so
            self._client.publish(self._topic("status"), "offline", qos=1, retain=True).wait_for_publish(
                _PATIENCE_SECONDS
            )
        self._client.disconnect()

    def _topic(self, leaf: str) -> str:
        return f"{self._broker.name}/{leaf}"

    def _publish(self, topic: str, payload: str, retain: bool, event: Event) -> None:
        # At most once: a command that arrives when the broker is back, an hour later, is worse than none.
        if not self._client.is_connected() or self._client.publish(topic, payload, retain=retain).rc:
            _log.warning("%s: '%s' is not sent, as the broker is not connected.", topic, event.word)

    def _on_connect(self, _: Any, __: Any, ___: Any, reason: Any, ____: Any) -> None:
        if reason.is_failure:
            return self._complain(f"refuses the connection ({reason})")
        if self._has_complained:
            _log.warning("The MQTT broker at %s is connected.", self._broker.host)
        self._has_complained = False
        self.announce(self._words)
        self._client.publish(self._topic("status"), "online", qos=1, retain=True)
        return self._has_tried.set()

    def _complain(self, problem: str) -> None:
        if not self._has_complained:
            _log.warning("The MQTT broker at %s %s. earmark keeps trying.", self._broker.host, problem)
        self._has_complained = True
        self._has_tried.set()
