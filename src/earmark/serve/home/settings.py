"""The TOML file that says what happens when something is heard."""

import os
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, get_args, get_origin

from earmark.errors import EarmarkError
from earmark.text import read_text

PASSWORD_VARIABLE = "EARMARK_MQTT_PASSWORD"


@dataclass(frozen=True)
class Broker:
    """The `[mqtt]` table. Its files are relative to the TOML file."""

    host: str = "localhost"
    port: int = 0
    tls: bool = False
    ca_file: str = ""
    username: str = ""
    password_file: str = ""
    name: str = "earmark"
    discovery: bool = True

    def password(self, folder: Path) -> str | None:
        if self.password_file:
            return read_text(folder / self.password_file).strip("\r\n")
        return os.environ.get(PASSWORD_VARIABLE)


@dataclass(frozen=True)
class Action:
    """An `[[action]]` table: what it answers to, and one or more things to do."""

    say: str = ""  # a grammar; empty for any command
    on: str = "word"
    run: str | list[str] = ""
    topic: str = ""
    payload: str = "{word}"
    retain: bool = False
    url: str = ""
    method: str = "POST"
    json: dict[str, Any] | None = None
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    path: Path
    broker: Broker | None
    actions: list[Action]

    @staticmethod
    def read(path: Path) -> Settings:
        try:
            given = tomllib.loads(read_text(path))
        except tomllib.TOMLDecodeError as error:
            raise EarmarkError(f"{path}: is not TOML ({error}).") from error
        if unknown := given.keys() - {"mqtt", "action"}:
            raise EarmarkError(f"{path}: has '{min(unknown)}', and may have only [mqtt] and [[action]].")
        listed = own if isinstance(own := given.get("action", []), list) else [own]
        actions = [_table(Action, each, f"{path}, action {number}") for number, each in enumerate(listed, 1)]
        broker = _table(Broker, given["mqtt"], f"{path}, [mqtt]") if "mqtt" in given else None
        for number, action in enumerate(actions, 1):
            if action.on not in ("word", "wake", "timeout") or (action.say and action.on != "word"):
                raise EarmarkError(f"{path}, action {number}: give either 'say', or 'on' as \"wake\" or \"timeout\".")
            if not (action.run or action.topic or action.url):
                raise EarmarkError(f"{path}, action {number}: does nothing. Give it 'run', 'topic' or 'url'.")
            if action.topic and not broker:
                raise EarmarkError(f"{path}, action {number}: has a topic, so the file needs an [mqtt] table.")
        return Settings(path, broker, actions)


def _table[Table: ("Broker", "Action")](kind: type[Table], given: object, name: str) -> Table:
    types = {each.name: each.type for each in fields(kind)}
    if not isinstance(given, dict):
        raise EarmarkError(f"{name}: must be a table.")
    for key, value in given.items():
        if key not in types:
            raise EarmarkError(f"{name}: has '{key}', and may have only {', '.join(types)}.")
        if not _is_of(value, types[key]):
            raise EarmarkError(f"{name}: '{key}' cannot be {value!r}.")
    return kind(**given)


def _is_of(value: object, wanted: Any) -> bool:
    origin, arguments = get_origin(wanted), get_args(wanted)
    if origin in (list, dict):
        members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
        return isinstance(value, origin) and all(_is_of(each, arguments[-1]) for each in members)
    return any(_is_of(value, each) for each in arguments) if arguments else wanted is Any or type(value) is wanted
