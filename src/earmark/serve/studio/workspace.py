"""The corpus folder as the studio sees it. The folder is the only record, so commands may change it too."""

import hashlib
import json
import os
import secrets
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from earmark.audio.sound import Sound
from earmark.errors import EarmarkError
from earmark.saving import replace_file
from earmark.speech.corpus import NOISE, OTHER, Take, word_key
from earmark.speech.corpus.folders import survey
from earmark.speech.corpus.listing import is_system_file
from earmark.speech.corpus.writing import add_take, checked_name, move_take, put_back, remove_if_empty
from earmark.speech.limits import MOST_WORDS
from earmark.text import from_system, some_of, to_system

_ORIGIN = ".origin.json"  # in a bin of the trash: a take's word, where it was, and where it is


class Gone(EarmarkError):
    """Whatever a request named is not there."""


def take_id(take: Take) -> str:
    """Requests name a take by this, never by a path. A new recording under an old name gets a new one."""
    status = take.path.stat()
    identity = os.fspath(take.path), take.span, status.st_size, status.st_mtime_ns
    return hashlib.blake2b(ascii(identity).encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Listing:
    """`words` maps each word, `NOISE` and `OTHER` to its takes by their ids."""

    words: dict[str, dict[str, Take]]
    problems: list[str]

    def takes_of(self, word: str) -> dict[str, Take]:
        return next((takes for own, takes in self.words.items() if word_key(own) == word_key(word)), {})

    @property
    def fingerprint(self) -> str:
        return hashlib.blake2b(
            "".join(sorted(id for takes in self.words.values() for id in takes)).encode()
        ).hexdigest()


class Workspace:
    """`own` is a hidden folder for deleted takes, for the list of words as they were typed, and for drafts."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.own, self.model_path = folder, folder / ".earmark", folder / "words.earmark"
        self._changing, self._seen = threading.RLock(), dict[str, Take]()
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self.own.mkdir(0o700, exist_ok=True)
        except OSError as error:
            raise EarmarkError(f"{folder}: is not a folder that you may write to ({error.strerror}).") from error

    def listing(self) -> Listing:
        with self._changing:
            found, by_key = survey(self.folder), defaultdict[str, dict[str, Take]](dict)
            for take in found.takes:
                with suppress(FileNotFoundError):  # a broken link, which training will name
                    by_key[word_key(take.word)][take_id(take)] = take
            self._seen = {id: take for takes in by_key.values() for id, take in takes.items()}
            spellings = dict[str, str]()
            for word in *self._typed(), *(t.word for t in found.takes), *(p.name for p in found.empty), NOISE, OTHER:
                spellings.setdefault(word_key(word), word)
            return Listing({word: by_key[key] for key, word in spellings.items()}, found.problems + found.warnings)

    def find(self, id: str) -> Take:
        if id not in self._seen:
            self.listing()
        if (take := self._seen.get(id)) is None or not take.path.exists() or take_id(take) != id:
            raise Gone("That take is no longer there.")
        return take

    def add_word(self, word: str) -> str:
        with self._changing:
            word, words = checked_name(word), self.listing().words
            if same := [own for own in words if word_key(own) == word_key(word)]:
                return same[0]
            if len(words) - 2 >= MOST_WORDS:
                raise EarmarkError(f"A model can have at most {MOST_WORDS:,} words.")
            self._store_typed([*words, word])
            return word

    def remove_word(self, word: str) -> None:
        with self._changing:
            if self.listing().takes_of(word):
                raise EarmarkError(f"'{word}' has takes. Delete or move them first.")
            folders = [own for own in survey(self.folder).empty if word_key(from_system(own.name)) == word_key(word)]
            for folder in folders:
                if others := sorted(path.name for path in folder.iterdir() if not is_system_file(path.name)):
                    raise EarmarkError(f"{folder}: holds {some_of(others)}, so it stays. Move it away yourself.")
            self._store_typed([own for own in self._typed() if word_key(own) != word_key(word)])
            for folder in folders:
                folder.rename(self._new_bin() / folder.name)

    def add(self, word: str, speaker: str, sound: Sound) -> Take:
        with self._changing:
            return Take(add_take(self.folder, word, speaker, sound), word)

    def move(self, id: str, word: str) -> tuple[Take, str]:
        """The take as it now is, and what `restore` needs."""
        with self._changing:
            moved = take = self._whole_file(id)
            if word_key(word) != word_key(take.word):
                moved = Take(move_take(self.folder, take.path, word, self._own_name(take)), word)
                self._after_leaving(take)
            return moved, self._note_origin(self._new_bin(), take, moved.path)

    def delete(self, id: str) -> str:
        """Put a take in the trash, and return what `restore` needs."""
        with self._changing:
            take, bin = self._whole_file(id), self._new_bin()
            (place := bin / to_system(take.word) / self._own_name(take)).parent.mkdir()
            ticket = self._note_origin(bin, take, place)
            take.path.rename(place)
            self._after_leaving(take)
            return ticket

    def restore(self, ticket: str) -> Take:
        """Undo a deletion or a move. If a newer take has the old name, this one gets a number."""
        with self._changing:
            if not ticket.isalnum() or not (note := self.own / "trash" / ticket / _ORIGIN).exists():
                raise Gone("That can no longer be undone.")
            word, *paths = json.loads(note.read_bytes())
            origin, place = (self.folder / path for path in paths)
            if not place.exists():
                raise Gone("That take is no longer there.")
            take = Take(place if place == origin else put_back(self.folder, place, origin), word)
            note.unlink()
            remove_if_empty(self.own if place.is_relative_to(self.own) else self.folder, place.parent)
            remove_if_empty(self.own, note.parent)
            return take

    def _note_origin(self, bin: Path, take: Take, place: Path) -> str:
        paths = (os.fspath(path.relative_to(self.folder)) for path in (take.path, place))
        replace_file(bin / _ORIGIN, json.dumps([take.word, *paths]).encode())
        return bin.name

    def _whole_file(self, id: str) -> Take:
        if (take := self.find(id)).span:
            raise EarmarkError(f"{take.path.name}: holds several takes. Edit its labels to change them.")
        return take

    def _own_name(self, take: Take) -> str:
        """Without the word, which starts the name in a flat corpus."""
        name = take.path.name.partition("_")[2] if take.path.parent == self.folder else take.path.name
        return f"take{name}" if name.startswith(".") else name

    def _after_leaving(self, take: Take) -> None:
        remove_if_empty(self.folder, take.path.parent)
        # The word stays listed, in its place, when its last take goes.
        if take.word not in (NOISE, OTHER, *self._typed()):
            self._store_typed([*self._typed(), *(each.word for each in self._seen.values())])

    def _new_bin(self) -> Path:
        (bin := self.own / "trash" / secrets.token_hex(8)).mkdir(parents=True)
        return bin

    def _typed(self) -> list[str]:
        try:
            return [word for word in json.loads((self.own / "words.json").read_bytes()) if isinstance(word, str)]
        except (FileNotFoundError, ValueError, TypeError):
            return []

    def _store_typed(self, words: list[str]) -> None:
        own = [word for word in dict.fromkeys(words) if word not in (NOISE, OTHER)]
        replace_file(self.own / "words.json", json.dumps(own).encode())
