"""Starting a program for an event."""

import logging
import os
import shlex
import shutil
import subprocess
import threading
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.speech.decoding.events import Event

_log = logging.getLogger("earmark")
_MOST_RUNNING = 20  # of one program


class Program:
    """No shell is involved, so a word is never more than an argument. It replaces "{word}" there.

    With `appends_word`, it is the last argument if it has no other place. The program runs in the `folder`.
    """

    def __init__(self, command: str | list[str], appends_word: bool, folder: Path | None = None) -> None:
        try:
            name, *self._arguments = _split(command) if isinstance(command, str) else command
        except ValueError as error:
            raise EarmarkError(f"{command!r} is not a command ({error}).") from error
        found = shutil.which(folder / name if folder and Path(name).name != name else name)
        if not found or Path(found).suffix.lower() in (".bat", ".cmd"):  # Windows gives those to a shell
            raise EarmarkError(f"{name}: is not a program that can be started without a shell.")
        self._program, self._folder, self._watchers = Path(found).absolute(), folder, list[threading.Thread]()
        if appends_word and not any("{word}" in argument for argument in self._arguments):
            self._arguments.append("{word}")

    def __call__(self, event: Event) -> None:
        self._watchers = [watcher for watcher in self._watchers if watcher.is_alive()]
        if len(self._watchers) >= _MOST_RUNNING:
            _log.warning("%s: is not started for '%s', as %d still run.", self._program, event.word, _MOST_RUNNING)
            return
        self._watchers.append(threading.Thread(target=self._run, args=[event], daemon=True))
        self._watchers[-1].start()

    def _run(self, event: Event) -> None:
        command = [str(self._program), *(argument.replace("{word}", event.word) for argument in self._arguments)]
        details = {
            f"EARMARK_{name.upper()}": str(getattr(event, name))
            for name in ("word", "start", "end", "confidence", "kind")
        }
        try:
            # Its output goes to standard error, which keeps ours fit to parse.
            status = subprocess.call(
                command, stdin=subprocess.DEVNULL, stdout=2, cwd=self._folder, env=os.environ | details
            )
        except (OSError, ValueError) as error:
            _log.warning("%s: could not be started (%s).", self._program, error)
        else:
            if status:
                _log.warning("%s: failed for '%s', with status %d.", self._program, event.word, status)

    def wait(self) -> None:
        for watcher in self._watchers:
            watcher.join()


def _split(command: str) -> list[str]:
    return [part.strip('"') for part in shlex.split(command, posix=False)] if os.name == "nt" else shlex.split(command)
