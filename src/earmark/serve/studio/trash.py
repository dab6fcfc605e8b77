"""Deleting and moving files so that it can be undone, even after a restart."""

import json
import os
import secrets
import shutil
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.saving import replace_file
from earmark.speech.corpus import Take
from earmark.speech.corpus.writing import put_back, remove_if_empty
from earmark.text import to_system

_ORIGIN = ".origin.json"  # in a bin: a take's word, where it was, and where it is


class Gone(EarmarkError):
    """Whatever a request named is not there."""


class Trash:
    """Each change has a bin of its own, whose name is the ticket that undoes it."""

    def __init__(self, corpus: Path, own: Path) -> None:
        self._corpus, self._own, self._bins = corpus, own, own / "trash"

    def new_bin(self) -> Path:
        (bin := self._bins / secrets.token_hex(8)).mkdir(parents=True)
        return bin

    def put(self, take: Take, name: str) -> str:
        """Delete a take, which gets this `name` in its bin."""
        (place := (bin := self.new_bin()) / to_system(take.word) / name).parent.mkdir(exist_ok=True)
        ticket = self._note(bin, take, place)
        shutil.move(take.path, place)
        return ticket

    def note_move(self, take: Take, place: Path) -> str:
        return self._note(self.new_bin(), take, place)

    def undo(self, ticket: str) -> Take:
        """If a newer take has the old name, this one gets a number."""
        if not ticket.isalnum() or not (note := self._bins / ticket / _ORIGIN).exists():
            raise Gone("That can no longer be undone.")
        word, *paths = json.loads(note.read_bytes())
        origin, place = (self._corpus / path for path in paths)
        if not place.exists():
            raise Gone("That take is no longer there.")
        take = Take(place if place == origin else put_back(self._corpus, place, origin), word)
        note.unlink()
        remove_if_empty(self._own if place.is_relative_to(self._own) else self._corpus, place.parent)
        remove_if_empty(self._own, note.parent)
        return take

    def _note(self, bin: Path, take: Take, place: Path) -> str:
        """Paths within the corpus are relative, so that it can be moved."""
        paths = (
            os.fspath(path.relative_to(self._corpus) if path.is_relative_to(self._corpus) else path)
            for path in (take.path, place)
        )
        replace_file(bin / _ORIGIN, json.dumps([take.word, *paths]).encode())
        return bin.name
